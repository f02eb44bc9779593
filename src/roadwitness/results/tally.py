"""Counting what went through the graph, for the summary."""

import logging
from collections import Counter
from typing import Any

from roadwitness.graph import topics
from roadwitness.graph.source import UNREADABLE, Skipped
from roadwitness.graph.topics import Topic
from roadwitness.values import SECOND_NS

MAX_REASONS = 20
GAP_NS, GAP_STEPS = SECOND_NS // 2, 4
SENSORS: dict[str, tuple[Topic[Any], ...]] = {
    "camera": (topics.LEFT, topics.MEASUREMENTS),
    "right_camera": (topics.RIGHT,),
    "calibration": (topics.LEFT_INFO,),
    "imu": (topics.IMU,),
    "gps": (topics.FIX, topics.VELOCITY),
}
log = logging.getLogger(__name__)


class _Pace:
    __slots__ = ("count", "first_ns", "gaps", "last_ns", "step_ns")

    def __init__(self, stamp_ns: int) -> None:
        self.first_ns = self.last_ns = stamp_ns
        self.count = self.gaps = 0
        self.step_ns = 2**62


class Tally:
    def __init__(self, start_ns: int) -> None:
        self._start_ns = self._end_ns = start_ns
        self._paces: dict[Topic[Any], _Pace] = {}
        self._skipped: Counter[str] = Counter()
        self._causes: Counter[str] = Counter()
        self._views: Counter[str] = Counter()
        self._ranges: Counter[str] = Counter()
        self._reasons: list[str] = []
        self._mount, self._approximate = "none", False

    def _count(self, topic: Topic[Any]) -> int:
        return self._paces[topic].count if topic in self._paces else 0

    def add(self, topic: Topic[Any], value: Any) -> None:
        stamp_ns = value.stamp_ns
        pace = self._paces.get(topic) or self._paces.setdefault(topic, _Pace(stamp_ns))
        if pace.count:
            step_ns = stamp_ns - pace.last_ns
            pace.gaps += step_ns > GAP_NS and step_ns > GAP_STEPS * pace.step_ns > 0
            pace.step_ns, pace.last_ns = step_ns, stamp_ns
        pace.count += 1
        if stamp_ns > self._end_ns:
            self._end_ns = stamp_ns
        if topic is topics.MEASUREMENTS:
            self._views[value.view.state] += 1
            self._ranges.update(item.source for item in value.objects)
            self._approximate |= not value.viewpoint.calibrated
        elif topic is topics.MOTION:
            self._mount = value.mount

    def skip(self, topic: Topic[Any], sample: Skipped) -> None:
        """The first few that could not be read are also named. A receiver without a fix is too common for that."""
        self._skipped[topic.name] += 1
        self._causes[sample.cause] += 1
        if sample.cause == UNREADABLE and len(self._reasons) < MAX_REASONS and sample.reason not in self._reasons:
            self._reasons.append(sample.reason)
            log.warning("%s Skipped it.", sample.reason)

    def summary(self) -> dict[str, Any]:
        camera = self._paces.get(topics.LEFT)
        inputs = (topics.LEFT, topics.RIGHT, topics.IMU, topics.FIX)
        return {
            "frames": self._count(topics.TRACKS) or self._count(topics.LEFT),
            "gps_fixes": self._count(topics.FIX),
            "imu_samples": self._count(topics.IMU),
            "start_unix_ns": self._start_ns,
            "duration_s": (self._end_ns - self._start_ns) / SECOND_NS,
            "first_frame_s": (camera.first_ns - self._start_ns) / SECOND_NS if camera else None,
            "missing": [name for name, given in SENSORS.items() if not any(map(self._count, given))],
            "skipped": dict(self._skipped),
            "skipped_by_cause": dict(self._causes),
            "skipped_reasons": self._reasons,
            "gaps": {topic.name: pace.gaps for topic in inputs if (pace := self._paces.get(topic)) and pace.gaps},
            "frames_by_view": dict(self._views),
            "ranges_by_source": dict(self._ranges),
            "ranges_approximate": self._approximate,
            "imu_mount": self._mount,
        }
