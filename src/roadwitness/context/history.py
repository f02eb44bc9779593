"""What was observed over the last eight windows."""

from collections import Counter, deque
from collections.abc import Iterator
from itertools import pairwise, takewhile
from statistics import median

import numpy as np

from roadwitness.values import Array, nanoseconds
from roadwitness.values.driving import FACTORS, MANEUVERS, Factor, Maneuver, Scene
from roadwitness.values.objects import SEEING

WINDOWS = 8
FELT = np.array([name in (*MANEUVERS, "road_bump") for name in FACTORS])
COLUMN = {name: column for column, name in enumerate(FACTORS)}
LONGEST_FRAME_NS = nanoseconds(1.0)
MIN_COVERAGE = 0.6


def as_factor(maneuver: Maneuver) -> Factor:
    return Factor(
        maneuver.name,
        min(0.4 + 0.35 * maneuver.severity, 1.0),
        maneuver.start_ns,
        maneuver.source,
        detail=maneuver.direction,
        speed_m_s=maneuver.speed_before_m_s,
        accel_m_s2=maneuver.peak if maneuver.unit == "m/s²" else np.nan,
    )


class History:
    def __init__(self, window_s: float) -> None:
        self.window_ns = nanoseconds(window_s)
        self.start_ns: int | None = None
        self._scenes: deque[Scene] = deque()
        self._felt: deque[Maneuver] = deque()
        self._had_camera = False

    def add_scene(self, scene: Scene) -> None:
        self._had_camera = True
        self._scenes.append(scene)
        while self._scenes[0].stamp_ns < scene.stamp_ns - (WINDOWS + 1) * self.window_ns:
            self._scenes.popleft()

    def add_felt(self, event: Maneuver) -> None:
        """A maneuver or a road bump."""
        self._felt.append(event)
        while self._felt[0].stamp_ns < event.stamp_ns - (WINDOWS + 1) * self.window_ns:
            self._felt.popleft()

    def scenes(self, from_ns: int, to_ns: int) -> list[Scene]:
        recent = takewhile(lambda scene: scene.stamp_ns >= from_ns, reversed(self._scenes))
        return [scene for scene in recent if scene.stamp_ns <= to_ns][::-1]

    def factors(self, from_ns: int, to_ns: int) -> Iterator[Factor]:
        """Every observation in that time, seen or felt."""
        for scene in self.scenes(from_ns, to_ns):
            yield from scene.factors
        yield from (as_factor(event) for event in self._felt if event.end_ns >= from_ns and event.start_ns <= to_ns)

    def camera(self, from_ns: int, to_ns: int) -> str:
        """The camera's state in that time: clear or hazy only if it could see for most of it."""
        scenes = self.scenes(from_ns - LONGEST_FRAME_NS, to_ns)
        if not scenes:
            return "stale" if self._had_camera else "absent"
        time_ns: Counter[str] = Counter()
        steps_ns = [later.stamp_ns - scene.stamp_ns for scene, later in pairwise(scenes)]
        covers_ns = min(2 * int(median(steps_ns or [LONGEST_FRAME_NS // 4])), LONGEST_FRAME_NS)
        for scene, next_ns in zip(scenes, [*(scene.stamp_ns for scene in scenes[1:]), to_ns], strict=True):
            time_ns[scene.view.state] += max(min(next_ns, scene.stamp_ns + covers_ns) - max(scene.stamp_ns, from_ns), 0)
        time_ns["stale"] += to_ns - from_ns - time_ns.total()
        seeing = time_ns["clear"] + time_ns["hazy"] >= MIN_COVERAGE * (to_ns - from_ns)
        return max(SEEING if seeing else ("stale", "dark", "blocked"), key=time_ns.__getitem__)

    def grid(self, end_ns: int) -> Array:
        """(windows, factors): each factor's peak in the windows that end at `end_ns`, oldest first.

        NaN marks what could not be observed: the time before the drive, and the camera's factors when it was blind.
        """
        grid = np.zeros((WINDOWS, len(FACTORS)))
        for row in range(WINDOWS):
            to_ns = end_ns - (WINDOWS - 1 - row) * self.window_ns
            if self.start_ns is None or to_ns <= self.start_ns:
                grid[row] = np.nan
                continue
            from_ns = max(to_ns - self.window_ns, self.start_ns)
            for factor in self.factors(from_ns, to_ns):
                grid[row, COLUMN[factor.name]] = max(grid[row, COLUMN[factor.name]], factor.strength)
            if self.camera(from_ns, to_ns) not in SEEING:
                grid[row, ~FELT] = np.nan
        return grid

    def grid_at(self, maneuver: Maneuver) -> Array:
        """The grid whose present window holds the maneuver's start and what led up to it, however long it lasted."""
        return self.grid(min(maneuver.end_ns, maneuver.start_ns + self.window_ns // 2))
