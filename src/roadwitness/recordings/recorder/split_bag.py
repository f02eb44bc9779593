"""A ROS 2 bag of numbered parts, any of which may be added or removed."""

import json
import logging
import os
import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from mcap.reader import make_reader

from roadwitness.recordings.bags.metadata import FORMAT_VERSION, METADATA_VERSION, VERSION_KEY
from roadwitness.recordings.bags.scanning import MCAP_DAMAGE
from roadwitness.recordings.recorder.part import HASH_KEY, QOS_KEY, repair
from roadwitness.stored import write_text

PART = re.compile(r"part_\d{6,}\.mcap")
log = logging.getLogger(__name__)
Key = tuple[str, str, str, str]


class Contents(NamedTuple):
    start_ns: int
    end_ns: int
    size: int
    counts: dict[Key, int]
    """By topic, type, QoS and type hash."""


@lru_cache(maxsize=256)
def _shared(key: Key) -> Key:
    """One copy for the thousands of parts that have it."""
    return key


def _contents(path: Path) -> Contents:
    with path.open("rb") as file:
        summary = make_reader(file).get_summary()
    if not (summary and (statistics := summary.statistics) and statistics.message_count):
        raise ValueError(f"{path} has no index")
    counts = {
        _shared((c.topic, summary.schemas[c.schema_id].name, c.metadata[QOS_KEY], c.metadata[HASH_KEY])): count
        for key, count in statistics.channel_message_counts.items()
        for c in [summary.channels[key]]
    }
    return Contents(statistics.message_start_time, statistics.message_end_time, path.stat().st_size, counts)


def _repaired_contents(path: Path) -> Contents | None:
    try:
        return _contents(path)
    except (*MCAP_DAMAGE, OverflowError, MemoryError):  # The end of a cut-off file is read as lengths and offsets.
        repair(path)
        return _contents(path) if path.exists() else None


def _span(parts: list[Contents]) -> dict[str, Any]:
    start_ns, end_ns = min(part.start_ns for part in parts), max(part.end_ns for part in parts)
    return {
        "starting_time": {"nanoseconds_since_epoch": start_ns},
        "duration": {"nanoseconds": end_ns - start_ns},
        "message_count": sum(sum(part.counts.values()) for part in parts),
    }


class SplitBag:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.parts: dict[Path, Contents] = {}
        self._listed: set[str] | None = None
        self._unreadable: set[str] = set()

    def path_of(self, number: int) -> Path:
        return self.folder / f"part_{number:06}.mcap"

    def refresh(self) -> None:
        """Match the folder, in which no part may be open. One that was cut off is repaired, now or when it can be."""
        names = set(filter(PART.fullmatch, os.listdir(self.folder)))  # noqa: PTH208  Paths would cost ten times more.
        if names == self._listed:
            return
        known, self.parts = self.parts, {}
        for path in (self.folder / name for name in sorted(names)):
            try:
                if contents := known.get(path) or _repaired_contents(path):
                    self.parts[path] = contents
            except MCAP_DAMAGE as error:
                if path.name not in self._unreadable:
                    self._unreadable.add(path.name)
                    log.warning("%s is left as it is: %s", path, error)
        with suppress(OSError):  # On a full disk, room has to be made first.
            if self._listed is None:
                self._listed = self._in_metadata()
            if self._listed != {path.name for path in self.parts}:
                self.write_metadata()

    def _in_metadata(self) -> set[str]:
        path = self.folder / "metadata.yaml"
        return set(PART.findall(path.read_text(errors="replace"))) if path.exists() else set()

    def remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        del self.parts[path]

    def write_metadata(self) -> None:
        path = self.folder / "metadata.yaml"
        if not self.parts:
            path.unlink(missing_ok=True)
            self._listed = set()
            return
        counts: Counter[Key] = Counter()
        for part in self.parts.values():
            counts.update(part.counts)
        keys = ("name", "type", QOS_KEY, "type_description_hash")
        information = {
            "version": METADATA_VERSION,
            "storage_identifier": "mcap",
            **_span(list(self.parts.values())),
            "topics_with_message_count": [
                {
                    "topic_metadata": {**dict(zip(keys, topic, strict=True)), "serialization_format": "cdr"},
                    "message_count": count,
                }
                for topic, count in counts.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "custom_data": {VERSION_KEY: str(FORMAT_VERSION)},
            "ros_distro": "roadwitness",
        }
        names = [file.name for file in self.parts]
        files = [{"path": file.name, **_span([part])} for file, part in self.parts.items()]
        text = yaml.dump({"rosbag2_bagfile_information": information}, Dumper=yaml.CSafeDumper)
        # JSON is YAML too, and much quicker to write. These two lists grow all through a drive.
        text += f"  relative_file_paths: {json.dumps(names)}\n  files: {json.dumps(files)}\n"
        write_text(path, text, durable=True)
        self._listed = set(names)
