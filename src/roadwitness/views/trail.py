"""The stage that draws where GPS says the vehicle has been."""

from collections import deque
from collections.abc import Iterator

from roadwitness.graph import topics
from roadwitness.graph.params import Params
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Published
from roadwitness.values.drawings import Trail
from roadwitness.values.driving import Motion
from roadwitness.values.geodesy import displacement_m
from roadwitness.values.sensors import Fix

POINTS = 400
SPACING_M = 3.0
ALIGNING_POINTS = 5


class TrailStage(Stage[Params]):
    """odom drifts and knows no north, so the fixes are turned to lie along its last metres, up to the vehicle."""

    name = "trail"
    inputs = (Input(topics.MOTION, "on_motion", Timing.UNAWAITED), Input(topics.FIX, "on_fix", Timing.UNAWAITED))
    outputs = (topics.TRAIL,)
    live_only = True

    def reset(self) -> None:
        self._at_m: complex | None = None
        self._passed: deque[tuple[Fix, complex]] = deque(maxlen=POINTS)

    def on_motion(self, motion: Motion) -> None:
        self._at_m = complex(motion.x_m, motion.y_m)

    def on_fix(self, fix: Fix) -> Iterator[Published]:
        moved_m = abs(displacement_m(self._passed[-1][0] if self._passed else fix, fix))
        if self._at_m is None or not (moved_m >= SPACING_M or (moved_m == 0 and not self._passed)):
            return
        self._passed.append((fix, self._at_m))
        earlier, was_at_m = self._passed[-min(ALIGNING_POINTS, len(self._passed))]
        turn = (self._at_m - was_at_m) * displacement_m(earlier, fix).conjugate()
        if topics.TRAIL in self.wanted and abs(turn) > 0:
            points_m = (self._at_m - displacement_m(passed, fix) * turn / abs(turn) for passed, _ in self._passed)
            yield topics.TRAIL, Trail(fix.stamp_ns, tuple((point.real, point.imag) for point in points_m))
