"""Counting what went through the graph, for the summary."""

import math
from collections import Counter
from typing import Any

from roadwitness.graph import topics
from roadwitness.graph.source import Skipped
from roadwitness.graph.topics import Topic
from roadwitness.values import SECOND_NS

MAX_REASONS = 20
SENSORS: dict[str, tuple[Topic[Any], ...]] = {
    "camera": (topics.LEFT, topics.MEASUREMENTS),
    "right_camera": (topics.RIGHT,),
    "calibration": (topics.LEFT_INFO,),
    "imu": (topics.IMU,),
    "gps": (topics.FIX, topics.VELOCITY),
}


class Tally:
    def __init__(self, start_ns: int) -> None:
        self.skipped: Counter[str] = Counter()
        self._start_ns = self._end_ns = start_ns
        self._counts: Counter[Topic[Any]] = Counter()
        self._views: Counter[str] = Counter()
        self._ranges: Counter[str] = Counter()
        self._reasons: list[str] = []
        self._mount = "none"

    @property
    def frames(self) -> int:
        return self._counts[topics.TRACKS]

    def add(self, topic: Topic[Any], value: Any) -> None:
        if topic is topics.FIX and math.isnan(value.latitude_deg):
            return
        self._counts[topic] += 1
        self._end_ns = max(self._end_ns, value.stamp_ns)
        if topic is topics.MEASUREMENTS:
            self._views[value.view.state] += 1
            self._ranges.update(item.source for item in value.objects)
        elif topic is topics.MOTION:
            self._mount = value.mount

    def skip(self, topic: Topic[Any], sample: Skipped) -> bool:
        """Count it, and say whether it is among the first few, whose reasons are kept."""
        self.skipped[topic.name] += 1
        if keep := len(self._reasons) < MAX_REASONS:
            self._reasons.append(sample.reason)
        return keep

    def summary(self) -> dict[str, Any]:
        return {
            "frames": self.frames,
            "gps_fixes": self._counts[topics.FIX],
            "imu_samples": self._counts[topics.IMU],
            "start_unix_ns": self._start_ns,
            "duration_s": (self._end_ns - self._start_ns) / SECOND_NS,
            "missing": [name for name, given in SENSORS.items() if not any(self._counts[topic] for topic in given)],
            "skipped": dict(self.skipped),
            "skipped_reasons": self._reasons,
            "frames_by_view": dict(self._views),
            "ranges_by_source": dict(self._ranges),
            "imu_mount": self._mount,
        }
