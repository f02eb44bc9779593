"""What the report keeps of a drive while it runs. However long the drive, this stays small."""

import heapq
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from roadwitness.graph import topics
from roadwitness.graph.bus import Bus
from roadwitness.graph.topics import Topic
from roadwitness.values import nanoseconds
from roadwitness.values.driving import Explanation, Maneuver, Motion, Scene, Window
from roadwitness.values.sensors import Fix
from roadwitness.views.html.drive.clock import Clock
from roadwitness.views.html.drive.kinds import KINDS
from roadwitness.views.html.drive.traces import Trace

SPEED, FORWARD, SIDEWAYS, HORIZONTAL = range(4)
MAX_LISTED, MAX_CALM_SENTENCES = 200, 60
MOTION_GAP_S, CAMERA_GAP_S, GPS_GAP_S = 2.5, 0.75, 5.0
EDGE_S = 0.001
BELIEVED_UNSEEN = 0.5  # From a dark or blocked picture, a low probability says nothing.


@dataclass
class Entry:
    event: dict[str, Any]
    """As in events.jsonl."""
    start_place_s: float
    end_place_s: float
    logged_ns: int
    """Its start in the bag."""
    maneuver: Maneuver | None = None
    number: int = field(default=0, init=False)
    """Of its card, if it has one."""


class Journal:
    def __init__(self, clock: Clock, bus: Bus) -> None:
        self.clock = clock
        self.motion, self.risk = Trace(clock, 4, MOTION_GAP_S), Trace(clock, 1, CAMERA_GAP_S)
        self.route, self.score = Trace(clock, 2, GPS_GAP_S), Trace(clock, 1)
        self.marks: dict[str, Trace] = defaultdict(lambda: Trace(clock, 1))
        """When each kind of event began, also for those that are not listed."""
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        """By kind and name."""
        self.attributions: Counter[str] = Counter()
        self.minutes: Counter[str] = Counter()
        self.root_causes: Counter[str] = Counter()
        self.som_cells: Counter[tuple[int, ...]] = Counter()
        self.calm: list[Entry] = []
        self._worst: dict[str, list[tuple[float, int, Entry]]] = {kind: [] for kind in KINDS}
        self._riskiest: tuple[tuple[float, int], Entry] | None = None
        self._window_end_s = 0.0
        bus.listen(self._on_motion, topics.MOTION)
        bus.listen(self._on_scene, topics.SCENE)
        bus.listen(self._on_fix, topics.FIX)
        bus.listen(self._on_window, topics.WINDOWS)

    def _on_motion(self, _: Topic[Any], motion: Motion) -> None:
        self.motion.add(
            self.clock.place_s(motion.stamp_ns),
            motion.speed_m_s,
            motion.forward_accel_m_s2,
            motion.left_accel_m_s2,
            motion.horizontal_accel_m_s2,
        )

    def _on_fix(self, _: Topic[Any], fix: Fix) -> None:
        self.route.add(self.clock.place_s(fix.stamp_ns), fix.latitude_deg, fix.longitude_deg)

    def _on_scene(self, _: Topic[Any], scene: Scene) -> None:
        place_s, probability = self.clock.place_s(scene.stamp_ns), scene.collision_probability
        known = scene.view.usable or probability >= BELIEVED_UNSEEN
        self.risk.add(place_s, probability if known else math.nan)
        rank = (round(probability, 2) if known else -1.0, len(scene.neighbours))
        if self._riskiest is None or rank > self._riskiest[0]:
            event = {"kind": "view", "start_s": self.clock.own_s(place_s), "view": scene.view.state}
            event["probability"] = probability if known else None
            self._riskiest = rank, Entry(event, place_s, place_s, self.clock.logged_ns(scene.stamp_ns))

    def _on_window(self, _: Topic[Any], window: Window) -> None:
        start_s, end_s = self.clock.place_s(window.start_ns), self.clock.place_s(window.stamp_ns)
        if start_s > self._window_end_s + EDGE_S:
            self.score.add(self._window_end_s, math.nan)
        self.score.add(start_s + EDGE_S, window.score)
        self.score.add(max(end_s, start_s + EDGE_S), window.score)
        self._window_end_s = end_s

    def add(self, event: dict[str, Any], value: Any) -> None:
        """An object of events.jsonl, and the value that it describes."""
        kind = event["kind"]
        if kind == "narration" and len(self.calm) < MAX_CALM_SENTENCES:
            self.calm.append(self._entry(event, value))
        if kind == "minute":
            self.minutes[event["name"]] += 1
        if kind not in KINDS or (kind == "minute" and event["name"] != "abnormal"):
            return
        entry = self._entry(event, value)
        self.counts[kind][event["name"]] += 1
        self.marks[kind].add(entry.start_place_s, 0.0)
        if kind == "explanation":
            self.attributions[event["attribution"]] += 1
            if event["attribution"] != "unknown":  # A cell also stands for surroundings, which were then not seen.
                self.som_cells[tuple(event["som_cell"])] += 1
            if event["attribution"] == "surroundings":
                self.root_causes[event["factors"][0]["name"]] += 1
        severity = entry.maneuver.severity if entry.maneuver else event.get(KINDS[kind].severity) or 0.0
        worst = self._worst[kind]
        push = heapq.heappush if len(worst) < MAX_LISTED else heapq.heappushpop
        push(worst, (severity, -self.counts[kind].total(), entry))

    def _entry(self, event: dict[str, Any], value: Any) -> Entry:
        start_ns, end_ns = (self.clock.start_ns + nanoseconds(event[key]) for key in ("start_s", "end_s"))
        maneuver = value.cause.maneuver if isinstance(value, Explanation) else value
        return Entry(
            event,
            self.clock.place_s(start_ns),
            self.clock.place_s(end_ns),
            self.clock.logged_ns(start_ns),
            maneuver if isinstance(maneuver, Maneuver) else None,
        )

    def settle(self) -> None:
        for trace in (self.motion, self.risk, self.route, self.score, *self.marks.values()):
            trace.settle()

    def total(self, kind: str) -> int:
        return self.counts[kind].total()

    @property
    def riskiest(self) -> Entry | None:
        """The frame with the highest collision probability; among equals, that with the most road users."""
        return self._riskiest[1] if self._riskiest else None

    def worst_first(self) -> list[Entry]:
        """The worst of each kind in turn, so that a flood of one kind does not hide another."""
        ranked = ([item[2] for item in sorted(worst, reverse=True)] for worst in self._worst.values())
        return [entry for turn in zip_longest(*ranked) for entry in turn if entry][:MAX_LISTED]
