"""Processes that decode for worker threads. The decoder keeps the interpreter's lock, which would stall the graph."""

import atexit
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress

import numpy as np

from roadwitness.graph.offline import core_count
from roadwitness.recordings.png import decoder
from roadwitness.values import Array

MAX_PROCESSES = 3  # Together they outrun the stages that work in order.


class _Process:
    def __init__(self) -> None:
        self._line, theirs = socket.socketpair()
        with theirs:
            for end in (self._line, theirs):
                end.settimeout(None)  # With a default timeout, MSG_WAITALL would not wait.
            # In a session of its own, Ctrl-C leaves it to finish the frames that were read.
            self._child = subprocess.Popen(
                [sys.executable, decoder.__file__], stdin=theirs.fileno(), start_new_session=True
            )

    def pixels(self, encoded: bytes, height: int, width: int) -> Array | None:
        """After None, the process is of no more use."""
        image = np.empty((height, width, 3), np.uint8)
        with suppress(OSError):
            self._line.sendall(decoder.REQUEST.pack(len(encoded), height, width))
            self._line.sendall(encoded)
            return image if self._line.recv_into(image.data, 0, socket.MSG_WAITALL) == image.size else None
        return None

    def close(self) -> None:
        self._line.close()
        self._child.kill()
        self._child.wait()


_idle: list[_Process] = []
_places = threading.Semaphore(MAX_PROCESSES)
os.register_at_fork(after_in_child=_idle.clear)


@atexit.register
def _close_all() -> None:
    while _idle:
        _idle.pop().close()


def pixels(encoded: bytes, height: int, width: int) -> Array | None:
    """RGB, or None for a damaged file."""
    if threading.current_thread() is threading.main_thread() or core_count() == 1:
        return decoder.pixels(encoded, height, width)
    with _places:
        try:
            process = _idle.pop()
        except IndexError:
            process = _Process()
        if (image := process.pixels(encoded, height, width)) is None:
            process.close()
        else:
            _idle.append(process)
        return image
