"""Writing topics to a ROS 2 bag."""

import json
import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer

from roadwitness.graph.laps import Laps
from roadwitness.graph.source import Source
from roadwitness.graph.topics import LEFT, TOPICS, Qos, Stamped, Topic
from roadwitness.messages.codec import encode, wire_form
from roadwitness.messages.typestore import STORE
from roadwitness.recordings.bags.metadata import ABOUT_KEY, FORMAT_VERSION, METADATA_VERSION, VERSION_KEY, offered_qos
from roadwitness.values import SECOND_NS
from roadwitness.values.sensors import Frame

BATCH_BYTES = 4_000_000
Entry = tuple[interfaces.Connection, int, bytes | memoryview]


class BagWriter:
    """An MCAP bag that holds each topic written to it, logged at the values' own stamps.

    Where the stamps start again, the times of logging carry on, so that a reader keeps the two stretches apart.
    """

    def __init__(self, path: Path, source: Source) -> None:
        self._writer = Writer(path, version=METADATA_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        (self._file,) = path.glob("*.mcap")
        self._connections: dict[Topic[Any], interfaces.Connection] = {}
        self._about = {"start_ns": source.start_ns, "simulated": source.simulated, "settings": source.settings}
        self._renumbered: dict[int, int] = {}
        self._frames, self._number = 0, -1
        self._sensors = {topic for topic in TOPICS if topic.qos is Qos.SENSOR}
        self._laps, self._lap, self._shift_ns = Laps(), 0, 0
        self._latest_ns = self._batch_bytes = 0
        self._batch: list[Entry] = []
        self._disk = ThreadPoolExecutor(1)
        self._writing: Future[None] = self._disk.submit(lambda: None)

    def write(self, topic: Topic[Any], value: Stamped) -> None:
        if topic in self._sensors and self._laps.of(topic, value.stamp_ns) > self._lap:
            self._lap, self._shift_ns = self._lap + 1, self._latest_ns + SECOND_NS - value.stamp_ns
        if isinstance(value, Frame):
            if topic is LEFT:
                if value.number != self._number + 1:
                    self._renumbered[self._frames] = value.number
                self._frames, self._number = self._frames + 1, value.number
            topic = wire_form(topic, value)
        if topic not in self._connections:
            self._writing.result()
            self._connections[topic] = self._writer.add_connection(
                topic.full_name, topic.message_type, typestore=STORE, offered_qos_profiles=[offered_qos(topic)]
            )
        logged_ns, data = value.stamp_ns + self._shift_ns, encode(topic, value)
        if logged_ns > self._latest_ns:
            self._latest_ns = logged_ns
        self._batch.append((self._connections[topic], logged_ns, data))
        self._batch_bytes += len(data)
        if self._batch_bytes > BATCH_BYTES:
            self._hand_over()

    def _hand_over(self) -> None:
        """The graph goes on while one batch is written. A failure to write shows at the next."""
        batch, self._batch, self._batch_bytes = self._batch, [], 0
        self._writing.result()
        self._writing = self._disk.submit(self._write_batch, batch)

    def _write_batch(self, batch: list[Entry]) -> None:
        for entry in batch:
            self._writer.write(*entry)
        # Gigabytes of images would push all else out of the system's cache, and fresh pages cost more than the copy.
        if hasattr(os, "posix_fadvise"):
            with self._file.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def logged_ns(self, stamp_ns: int) -> int:
        """Where a stamp of the present stretch lies in the bag."""
        return stamp_ns + self._shift_ns

    def close(self) -> None:
        with self._disk:
            self._hand_over()
            self._writing.result()
        self._writer.set_custom_data(VERSION_KEY, str(FORMAT_VERSION))
        self._writer.set_custom_data(ABOUT_KEY, json.dumps(self._about | {"renumbered": self._renumbered}))
        self._writer.close()
