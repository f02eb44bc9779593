"""A ROS 2 bag of numbered parts, any of which may be added or removed."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from mcap.reader import make_reader

from roadwitness.recordings.bags.storage import DAMAGE
from roadwitness.recordings.bags.writer import FORMAT_VERSION, METADATA_VERSION, VERSION_KEY
from roadwitness.recordings.recorder.part import HASH_KEY, QOS_KEY, repair
from roadwitness.stored import write_text

PARTS = "part_[0-9]*.mcap"


class Contents(NamedTuple):
    start_ns: int
    end_ns: int
    size: int
    counts: dict[tuple[str, str, str, str], int]
    """By topic, type, QoS and type hash."""


def _contents(path: Path) -> Contents:
    with path.open("rb") as file:
        summary = make_reader(file).get_summary()
    if not (summary and (statistics := summary.statistics) and statistics.message_count):
        raise ValueError(f"{path} has no index")
    counts = {
        (c.topic, summary.schemas[c.schema_id].name, c.metadata[QOS_KEY], c.metadata[HASH_KEY]): count
        for key, count in statistics.channel_message_counts.items()
        for c in [summary.channels[key]]
    }
    return Contents(statistics.message_start_time, statistics.message_end_time, path.stat().st_size, counts)


def _span(parts: list[Contents]) -> dict[str, Any]:
    start_ns, end_ns = min(part.start_ns for part in parts), max(part.end_ns for part in parts)
    return {
        "starting_time": {"nanoseconds_since_epoch": start_ns},
        "duration": {"nanoseconds": end_ns - start_ns},
        "message_count": sum(sum(part.counts.values()) for part in parts),
    }


class SplitBag:
    """Opening one repairs the parts that were cut off."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.parts: dict[Path, Contents] = {}
        repaired = [self.add(path) for path in sorted(folder.glob(PARTS))]
        if self.parts and (any(repaired) or not self._lists(len(self.parts))):
            self.write_metadata()

    def _lists(self, count: int) -> bool:
        metadata = self.folder / "metadata.yaml"
        return metadata.exists() and metadata.read_bytes().count(b".mcap") == 2 * count

    def path_of(self, number: int) -> Path:
        return self.folder / f"part_{number:06}.mcap"

    def add(self, path: Path) -> bool:
        """Take in a closed part, and say whether it had to be repaired."""
        try:
            self.parts[path] = _contents(path)
        except (*DAMAGE, OverflowError, MemoryError):  # The end of a cut-off file is read as lengths and offsets.
            repair(path)
            if path.exists():
                self.parts[path] = _contents(path)
            return True
        return False

    def remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        del self.parts[path]

    def write_metadata(self) -> None:
        path = self.folder / "metadata.yaml"
        if not self.parts:
            path.unlink(missing_ok=True)
            return
        counts: Counter[tuple[str, str, str, str]] = Counter()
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
            "relative_file_paths": [file.name for file in self.parts],
            "files": [{"path": file.name, **_span([part])} for file, part in self.parts.items()],
            "custom_data": {VERSION_KEY: str(FORMAT_VERSION)},
            "ros_distro": "roadwitness",
        }
        write_text(path, yaml.dump({"rosbag2_bagfile_information": information}, Dumper=yaml.CSafeDumper), durable=True)
