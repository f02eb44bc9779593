"""One MCAP file of a split bag."""

import os
from collections.abc import Iterator
from contextlib import closing
from enum import Enum
from pathlib import Path
from typing import Any

import yaml
from mcap import records
from mcap.writer import CompressionType, Writer
from rosbags.interfaces import QosTime

from roadwitness.graph.topics import Topic
from roadwitness.messages.codec import definition
from roadwitness.messages.typestore import STORE
from roadwitness.recordings.bags.metadata import offered_qos
from roadwitness.recordings.bags.scanning import MCAP_DAMAGE, mcap_records
from roadwitness.stored import sync_folder

QOS_KEY, HASH_KEY = "offered_qos_profiles", "topic_type_hash"


def _qos_text(topic: Topic[Any]) -> str:
    """As rosbags writes it. Importing that part of it would cost a vehicle 5 MB."""
    profile = {
        name: value.value if isinstance(value, Enum) else value._asdict() if isinstance(value, QosTime) else value
        for name, value in offered_qos(topic)._asdict().items()
    }
    return yaml.safe_dump([profile], default_flow_style=None).strip()


class Part:
    """Each sync ends a chunk, and a reader can use every whole chunk of a file that lacks its end.

    rosbags' writer, which the results' bag is written with, offers no way to end a chunk or to sync its file.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("xb")
        self._writer: Any = Writer(self._file, compression=CompressionType.NONE)  # Nearly all of it is JPEG.
        self._writer.start("ros2")
        self._channels: dict[object, int] = {}
        self._schemas: dict[str, int] = {}
        sync_folder(path.parent)

    def add_channel(self, key: object, name: str, message_type: str, text: bytes, metadata: dict[str, str]) -> None:
        if message_type not in self._schemas:
            self._schemas[message_type] = self._writer.register_schema(message_type, "ros2msg", text)
        self._channels[key] = self._writer.register_channel(name, "cdr", self._schemas[message_type], metadata)

    def write(self, key: object, stamp_ns: int, data: bytes) -> None:
        """`key` is a topic, or what was given to `add_channel`."""
        if isinstance(key, Topic) and key not in self._channels:
            metadata = {QOS_KEY: _qos_text(key), HASH_KEY: STORE.hash_rihs01(key.message_type)}
            self.add_channel(key, key.full_name, key.message_type, definition(key.message_type).encode(), metadata)
        self._writer.add_message(self._channels[key], stamp_ns, data, stamp_ns)

    @property
    def size(self) -> int:
        return self._file.tell()

    def sync(self) -> None:
        self._writer.flush()
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self._writer.finish()
            self._file.flush()
            os.fsync(self._file.fileno())


def repair(path: Path) -> None:
    """Give a file that was cut off its index and end, which ROS's own tools need. One without a message is removed."""
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        with closing(Part(draft)) as part:
            count = _copy(_whole_records(path), part)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if not count:
        path.unlink()


def _whole_records(path: Path) -> Iterator[records.McapRecord]:
    try:
        yield from mcap_records(path)
    except OSError:  # The file may be whole, and readable another time.
        raise
    except MCAP_DAMAGE:
        return


def _copy(found: Iterator[records.McapRecord], part: Part) -> int:
    schemas: dict[int, records.Schema] = {}
    known: set[int] = set()
    count = 0
    for record in found:
        if isinstance(record, records.Message):
            part.write(record.channel_id, record.log_time, record.data)
            count += 1
        elif isinstance(record, records.Schema):
            schemas[record.id] = record
        elif isinstance(record, records.Channel) and record.id not in known:
            known.add(record.id)
            schema = schemas[record.schema_id]
            part.add_channel(record.id, record.topic, schema.name, schema.data, record.metadata)
    return count
