"""What /diagnostics says of a node."""

import math
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from time import monotonic
from typing import Any

from roadwitness.graph import topics
from roadwitness.graph.meter import Meter, Problem, is_steady
from roadwitness.graph.topics import Topic
from roadwitness.values.health import Diagnostics, Level, Status

STALE_S = 1.3
WORKING, PROCESS = "working", "process_id"
SILENCE, FIRST_STAGES = re.compile("silent: [^;]*"), ("/detector", "/ego")
# A rig may lack these for good, so their silence is a problem only once they have spoken.
OPTIONAL = (topics.WHEEL, topics.VELOCITY, topics.LEFT_INFO, topics.RIGHT_INFO, topics.DISPARITY)


def status_of(
    name: str,
    meter: Meter,
    awaited: Mapping[Topic[Any], str],
    problems: Iterable[Problem],
    details: Mapping[str, str],
    *,
    shed: int,
    min_rate_hz: float,
) -> Status:
    """`awaited` gives the full name of each input that the node is listening to."""
    found = [*problems, *meter.problems()]
    silent = [topic for topic, pace in meter.inputs.items() if topic in awaited and pace.silent]
    if missed := [awaited[topic] for topic in silent if topic not in OPTIONAL or meter.inputs[topic].heard]:
        found.append((Level.WARN, f"silent: {', '.join(missed)}"))
    if awaited and (apart := meter.out_of_step()):
        behind, ahead, apart_s = apart
        found.append((Level.WARN, f"{awaited[behind]} is stamped {apart_s:.0f} s behind {awaited[ahead]}"))
    rates = [pace.rate_hz for topic, pace in meter.outputs.items() if is_steady(topic) and pace.heard]
    rate_hz = rates[0] if rates else 0.0
    if 0 < rate_hz < 0.95 * min_rate_hz and {topics.DETECTIONS, topics.RISKS} & set(meter.outputs):
        found.append((Level.WARN, f"degraded: {rate_hz:.1f} results a second, and {min_rate_hz:g} are needed"))
    found.sort(key=lambda problem: -problem[0])
    values = {
        "rate_hz": f"{rate_hz:.1f}" if math.isfinite(rate_hz) else "unknown",
        "latency_ms": meter.latency,
        "dropped": str(shed + sum(meter.dropped.copy().values())),
        "time_resets": str(meter.resets),
        "silent_inputs": ", ".join(awaited[topic] for topic in silent),
        PROCESS: str(os.getpid()),
        **details,
    }
    message = "; ".join(text.rstrip(".") for _, text in found) or WORKING
    return Status(name, found[0][0] if found else Level.OK, message, tuple(values.items()))


class Watch:
    """A node that has died cannot say so. This says it of every node of one graph that has reported before."""

    def __init__(self, namespace: str, own: Collection[str]) -> None:
        self._prefix, self._own = namespace.rstrip("/") + "/", own
        self._heard: dict[str, tuple[float, str | None]] = {}
        self._replaced_s: dict[str, float] = {}

    def hear(self, diagnostics: Diagnostics) -> None:
        for status in diagnostics.statuses:
            name, process = status.name, dict(status.details).get(PROCESS)
            if status.level is not Level.STALE and name.startswith(self._prefix) and name not in self._own:
                heard_s, before = self._heard.get(name, (0.0, process))
                if process != before and monotonic() - heard_s < 2 * STALE_S:  # Back too soon to have been missed.
                    self._replaced_s[name] = monotonic()
                self._heard[name] = monotonic(), process

    def stale(self) -> Iterator[Status]:
        for name, (heard_s, _) in list(self._heard.items()):
            if monotonic() - heard_s > STALE_S:
                yield Status(name, Level.STALE, "has stopped reporting")
            elif monotonic() - self._replaced_s.get(name, -math.inf) < STALE_S:
                yield Status(name, Level.STALE, "had stopped reporting, and was started again")


class Repeats:
    """Tells what is new in a report. A changing figure is no news."""

    def __init__(self) -> None:
        self._said: dict[str, str] = {}
        self._logged: dict[str, str] = {}

    def news(self, statuses: Iterable[Status]) -> list[Status]:
        return [status for status in statuses if _changes(self._said, status.name, status.message)]

    def worth_logging(self, news: Iterable[Status]) -> list[Status]:
        """A silent sensor is logged by the first stage that misses it, and not again by each that follows."""
        return [
            status
            for status in news
            for text in [status.message if status.name.endswith(FIRST_STAGES) else SILENCE.sub("", status.message)]
            if _changes(self._logged, status.name, text.strip("; ") or WORKING)
        ]


def _changes(said: dict[str, str], name: str, message: str) -> bool:
    gist, before = re.sub(r"[\d.]+", "", message), said.get(name, WORKING)
    said[name] = gist
    return gist != before
