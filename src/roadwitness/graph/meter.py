"""Measuring a live node: its rates, its latency, and what has gone wrong with it."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable
from time import monotonic
from typing import Any

from roadwitness.graph.topics import IMU_MOUNT, TRAIL, Qos, Topic
from roadwitness.values import SECOND_NS
from roadwitness.values.health import Level
from roadwitness.values.sensors import CameraInfo

SAMPLES = 30
# A topic is silent after one and a half of its recent gaps, within these bounds. A 1 Hz GPS shows in under 2 s.
MIN_SILENCE_S, MAX_SILENCE_S = 1.0, 1.6
NEWS_S, STARTING_S = 3.0, 4.0
OTHER_CLOCK_S, APART_S = 60.0, 5.0
Problem = tuple[Level, str]


def is_steady(topic: Topic[Any]) -> bool:
    """Whether the topic has a rate, so that its silence means something."""
    return topic.qos in (Qos.SENSOR, Qos.STATE) and topic not in (IMU_MOUNT, TRAIL)


class Pace:
    """When the values of one topic came."""

    def __init__(self) -> None:
        self._times_s: deque[float] = deque(maxlen=SAMPLES)
        self._since_s, self._gap_s = monotonic(), math.inf

    @property
    def heard(self) -> bool:
        return bool(self._times_s)

    def add(self) -> None:
        now_s = monotonic()
        if self._times_s:
            gap_s = now_s - self._since_s
            self._gap_s = max(gap_s, min(self._gap_s, MAX_SILENCE_S) * 0.9)
        self._times_s.append(now_s)
        self._since_s = now_s

    @property
    def silent(self) -> bool:
        patience_s = min(max(1.5 * self._gap_s, MIN_SILENCE_S), MAX_SILENCE_S) if self.heard else STARTING_S
        return monotonic() - self._since_s > patience_s

    @property
    def rate_hz(self) -> float:
        """Over the last three seconds. NaN until there are two values."""
        times_s = list(self._times_s)
        times_s = [time_s for time_s in times_s[:-2] if time_s > times_s[-1] - NEWS_S] + times_s[-2:]
        if self.silent:
            return 0.0
        return (len(times_s) - 1) / max(times_s[-1] - times_s[0], 1e-6) if len(times_s) > 1 else math.nan


class Meter:
    """Written by the threads that move values, and read by the one that reports."""

    def __init__(self, inputs: Iterable[Topic[Any]], outputs: Iterable[Topic[Any]], now_ns: Callable[[], int]) -> None:
        self.inputs = {topic: Pace() for topic in inputs if is_steady(topic)}
        self.outputs = {topic: Pace() for topic in outputs}
        self.dropped: Counter[str] = Counter()
        self.resets = 0
        self._now_ns = now_ns
        self._newest_ns: dict[Topic[Any], int] = {}
        self._in_step_s = monotonic()
        self._latencies_s: deque[float] = deque(maxlen=SAMPLES)
        self._news: dict[str, tuple[float, Problem]] = {}

    def heard(self, topic: Topic[Any], stamp_ns: int) -> None:
        if pace := self.inputs.get(topic):
            pace.add()
            if topic.value_type is not CameraInfo:  # Its stamp may be anything.
                self._newest_ns[topic] = stamp_ns

    def out_of_step(self) -> tuple[Topic[Any], Topic[Any], float] | None:
        """The input whose stamps have for a while been far behind another's, that other, and the seconds between."""
        stamps_ns = {topic: ns for topic, ns in self._newest_ns.copy().items() if not self.inputs[topic].silent}
        order = sorted(stamps_ns, key=stamps_ns.__getitem__)
        apart_s = (stamps_ns[order[-1]] - stamps_ns[order[0]]) / SECOND_NS if order else 0.0
        if apart_s < APART_S:
            self._in_step_s = monotonic()
        return (order[0], order[-1], apart_s) if monotonic() - self._in_step_s > NEWS_S else None

    def produced(self, topic: Topic[Any], stamp_ns: int) -> None:
        self.outputs[topic].add()
        if is_steady(topic):
            self._latencies_s.append((self._now_ns() - stamp_ns) / SECOND_NS)

    def tell(self, about: str, level: Level, text: str) -> None:
        """Something that happened once. It stays in the reports for long enough to be seen."""
        self._news[about] = monotonic(), (level, text)

    def problems(self) -> list[Problem]:
        return [problem for time_s, problem in list(self._news.values()) if monotonic() - time_s < NEWS_S]

    @property
    def latency(self) -> str:
        """The median age, in ms, of recent outputs as they left."""
        latencies_s = sorted(self._latencies_s.copy())
        if not latencies_s:
            return "unknown"
        median_s = latencies_s[len(latencies_s) // 2]
        if abs(median_s) > OTHER_CLOCK_S:
            return "unknown: the stamps are from another clock; for a bag, set use_sim_time"
        return f"{max(1000 * median_s, 0):.0f}"
