"""The files of a bag, whole or cut off, as topics and raw messages."""

import os
import shutil
import sqlite3
import struct
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import zstandard
from mcap import records
from rosbags import rosbag1, rosbag2

from roadwitness.errors import InputError
from roadwitness.recordings.bags.scanning import MCAP_DAMAGE, mcap_records
from roadwitness.recordings.files import check_unpacked_size, opened, read_head

ZSTD_SIGNATURE = b"\x28\xb5\x2f\xfd"
DAMAGE = (*MCAP_DAMAGE, rosbag1.ReaderError, rosbag2.ReaderError, sqlite3.Error)
Message = tuple[str, int, bytes]
"""Topic, the time of its logging, and its bytes."""


@dataclass(frozen=True)
class Channel:
    topic: str
    message_type: str
    encoding: str
    """`cdr`, `ros1`, or something that is not read."""
    definition: str
    count: int


@dataclass(frozen=True)
class BagFile:
    path: Path
    channels: list[Channel]
    messages: Callable[[Collection[str]], Iterator[Message]]
    """Of the given topics. May raise one of DAMAGE part of the way through."""
    cut_off: bool = False


def open_file(path: Path, scratch: Path) -> BagFile:
    """A compressed file is unpacked into `scratch`."""
    head = read_head(path, 16)
    try:
        if head.startswith(ZSTD_SIGNATURE):
            return replace(open_file(_unpacked(path, scratch), scratch), path=path)
        if head.startswith(b"#ROSBAG"):
            return _indexed(path, rosbag1.Reader, "ros1")
        if head.startswith(b"SQLite"):
            return _sqlite(path, scratch)
        if head.startswith(b"\x89MCAP"):
            with suppress(*DAMAGE):
                return _indexed(path, rosbag2.Reader, "cdr")
            return _scanned_mcap(path)
    except DAMAGE as error:
        raise InputError(f"{path} cannot be read as a bag: {str(error).rstrip('.')}.") from error
    raise InputError(f"{path} is {'not a ROS 1, MCAP or sqlite3 bag' if head else 'empty'}.")


def _unpacked(path: Path, scratch: Path) -> Path:
    target = scratch / path.stem
    with opened(path) as packed, target.open("wb") as file, suppress(zstandard.ZstdError):  # It may be cut off.
        reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        while block := reader.read(1 << 20):
            check_unpacked_size(path, file.tell() + len(block))
            file.write(block)
    return target


def _indexed(path: Path, reader_type: type[rosbag1.Reader] | type[rosbag2.Reader], encoding: str) -> BagFile:
    def messages(wanted: Collection[str]) -> Iterator[Message]:
        with reader_type(path) as reader:
            if connections := [connection for connection in reader.connections if connection.topic in wanted]:
                yield from (
                    (connection.topic, logged_ns, data) for connection, logged_ns, data in reader.messages(connections)
                )

    with reader_type(path) as reader:
        channels = [
            Channel(c.topic, c.msgtype, getattr(c.ext, "serialization_format", encoding), c.msgdef.data, c.msgcount)
            for c in reader.connections
        ]
        if encoding == "cdr" and not reader.storage.chunks:  # type: ignore[union-attr]
            raise ValueError("it has no index")
    return BagFile(path, channels, messages)


def _scanned_mcap(path: Path) -> BagFile:
    """An MCAP without a usable index, read from its start for as far as it is whole."""
    schemas: dict[int, records.Schema] = {}
    found: dict[int, records.Channel] = {}
    counts: Counter[int] = Counter()
    whole = False
    with suppress(*DAMAGE):
        for record in mcap_records(path):
            if isinstance(record, records.Message):
                counts[record.channel_id] += 1
            elif isinstance(record, records.Schema):
                schemas[record.id] = record
            elif isinstance(record, records.Channel):
                found[record.id] = record
        whole = True

    def messages(wanted: Collection[str]) -> Iterator[Message]:
        with suppress(*DAMAGE):
            for record in mcap_records(path):
                if isinstance(record, records.Message) and (topic := found[record.channel_id].topic) in wanted:
                    yield topic, record.log_time, record.data

    channels = []
    for key, channel in found.items():
        name, definition = (schema.name, schema.data) if (schema := schemas.get(channel.schema_id)) else ("", b"")
        name = name if "/msg/" in name else name.replace("/", "/msg/")
        channels.append(
            Channel(channel.topic, name, channel.message_encoding, definition.decode(errors="replace"), counts[key])
        )
    return BagFile(path, channels, messages, cut_off=not whole)


def _sqlite_rows(path: Path, query: str) -> Iterator[Any]:
    # A write-ahead log beside the file holds the last messages before a power cut, and `immutable` would ignore it.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # Lets SQLite read a file that is shorter than it says.
        yield from database.execute(query)


def _sqlite(path: Path, scratch: Path) -> BagFile:
    page_bytes, pages = struct.unpack(">16xH10xI", read_head(path, 32))
    page_bytes, size, whole = 65_536 if page_bytes == 1 else page_bytes, path.stat().st_size, path
    cut_off = size < pages * page_bytes
    if cut_off and size % page_bytes:  # SQLite would fill the torn page with zeros, and give them out as data.
        os.truncate(whole := shutil.copyfile(path, scratch / f"whole-{path.name}"), size - size % page_bytes)
    rows = partial(_sqlite_rows, whole)
    definitions, counts = {}, Counter[int]()
    with suppress(sqlite3.Error):  # Bags from before Iron have no such table.
        definitions = dict(rows("SELECT topic_type, encoded_message_definition FROM message_definitions"))
    with suppress(*([sqlite3.Error] if cut_off else [])):
        for (key,) in rows("SELECT topic_id FROM messages NOT INDEXED"):
            counts[key] += 1
    found = {key: rest for key, *rest in rows("SELECT id, name, type, serialization_format FROM topics")}

    def messages(wanted: Collection[str]) -> Iterator[Message]:
        keys = ", ".join(str(int(key)) for key, (topic, *_) in found.items() if topic in wanted)
        query = f"SELECT topic_id, timestamp, data FROM messages {{}} WHERE topic_id IN ({keys}) ORDER BY {{}}"
        with suppress(*([sqlite3.Error] if cut_off else [])):
            for key, logged_ns, data in rows(query.format(*(("NOT INDEXED", "id") if cut_off else ("", "timestamp")))):
                yield found[key][0], logged_ns, data

    channels = [
        Channel(topic, kind, encoding, definitions.get(kind, ""), counts[key])
        for key, (topic, kind, encoding) in found.items()
    ]
    return BagFile(path, channels, messages, cut_off)
