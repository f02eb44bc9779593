"""Reading a source on a thread of its own, so that frames never queue up behind a slow reader."""

import time
from collections import deque
from contextlib import closing
from threading import Condition, Event, Thread

from roadwitness.drivers.camera.shots import OPENING_S, Request, Shot
from roadwitness.drivers.camera.sources import open_source, shown
from roadwitness.drivers.driver import SILENT_S, DeviceError

KEPT_SHOTS = 4
CLOSING_S = 0.15


class Capture:
    def __init__(self, source: str, request: Request) -> None:
        self.name = shown(source)
        self.ended = False
        """A file has played to its end."""
        self._shots: deque[Shot] = deque(maxlen=KEPT_SHOTS)
        self._error: Exception | None = None
        self._changed, self._closing = Condition(), Event()
        self._deadline_s = time.monotonic() + OPENING_S
        self._thread = Thread(target=self._run, args=(source, request), name="capture", daemon=True)
        self._thread.start()

    def _run(self, source: str, request: Request) -> None:
        try:
            with closing(open_source(source, request, self._closing)) as shots:
                for shot in shots:
                    with self._changed:
                        self._shots.append(shot)
                        self._deadline_s = time.monotonic() + SILENT_S
                        self._changed.notify()
            self.ended = True
        except Exception as error:  # Raised again on the driver's thread.
            self._error = error
        with self._changed:
            self._changed.notify()

    def recent(self, stamp_ns: int, wait_s: float) -> list[Shot]:
        """The last few shots, after waiting up to `wait_s` for one at `stamp_ns` or later."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._error or (self._shots and self._shots[-1].stamp_ns >= stamp_ns), wait_s
            )
            if self._error:
                raise self._error
            if not self.ended and time.monotonic() > self._deadline_s:
                raise DeviceError(f"{self.name} is silent.")
            return list(self._shots)

    def close(self) -> None:
        """A thread that is stuck in the device ends by itself, when the read times out."""
        self._closing.set()
        self._thread.join(CLOSING_S)
