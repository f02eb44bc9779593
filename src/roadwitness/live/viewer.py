"""Playing a result's bag to Foxglove."""

from collections.abc import Iterator
from pathlib import Path
from threading import Event

from roadwitness.errors import InputError
from roadwitness.graph.pacing import Pacer
from roadwitness.graph.topics import TF_STATIC
from roadwitness.recordings.bags.bag import Bag
from roadwitness.recordings.bags.storage import Message
from roadwitness.recordings.files import children, suffix
from roadwitness.values import nanoseconds
from roadwitness.views.foxglove import FoxgloveParams, Socket

POLL_S, SUBSCRIBING_S = 0.1, 0.5


class Viewer:
    """It plays only while somebody is watching, each time from the start."""

    def __init__(self, result: Path, params: FoxgloveParams, start_s: float) -> None:
        folder = result / "bag" if (result / "bag").is_dir() else result
        parts = [folder / file.name for file in children(folder) if suffix(file) == ".mcap"]
        files = parts if folder.is_dir() else [folder]
        if not files:
            raise InputError(f"{result} holds no MCAP bag. `roadwitness run` makes a result from any recording.")
        self._bag = Bag(folder, files)
        channels = [
            channel for channel in self._bag.channels.values() if channel.encoding == "cdr" and channel.definition
        ]
        self._names = [channel.topic for channel in channels]
        if not (first := next(self._bag.raw_messages(self._names), None)):
            raise InputError(f"{result} holds no ROS 2 message with its definition, which Foxglove needs.")
        self._start_ns = first[1] + nanoseconds(start_s)
        if not any(logged_ns >= self._start_ns for _, logged_ns, _ in self._bag.raw_messages(self._names)):
            raise InputError(f"--start {start_s:g} is past the end of {result}.")
        self._socket = Socket(params, {c.topic: (c.message_type, c.definition) for c in channels}, timed=True)

    def _is_watched(self) -> bool:
        return any(map(self._socket.is_watched, self._names))

    def _messages(self) -> Iterator[Message]:
        for name, logged_ns, data in self._bag.raw_messages(self._names):
            if logged_ns >= self._start_ns or name == TF_STATIC.name:
                yield name, max(logged_ns, self._start_ns), data

    def serve(self, rate: float, stopping: Event) -> None:
        try:
            while not stopping.wait(POLL_S):
                if self._is_watched() and not stopping.wait(SUBSCRIBING_S):
                    self._play(Pacer(rate, stopping), stopping)
        finally:
            self._socket.server.stop()

    def _play(self, pacer: Pacer, stopping: Event) -> None:
        for name, logged_ns, data in self._messages():
            for now_ns in pacer.wait(logged_ns):
                self._socket.server.broadcast_time(now_ns)
                self._socket.greet()
                if not self._is_watched():
                    return
            if stopping.is_set():
                return
            self._socket.send(name, bytes(data), logged_ns, latched=name == TF_STATIC.name)
