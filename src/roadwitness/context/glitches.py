"""Keeping one wrong GPS fix from becoming a maneuver."""

import math
from dataclasses import replace

from roadwitness.values import nanoseconds
from roadwitness.values.driving import Motion

GAP_NS = nanoseconds(2.5)


def _undone(first: float, second: float) -> float:
    """How much of the first acceleration the second takes straight back."""
    return math.copysign(min(abs(first), abs(second)), first) if first * second < 0 else 0.0


def _less(motion: Motion, forward: float, left: float) -> Motion:
    return replace(
        motion, forward_accel_m_s2=motion.forward_accel_m_s2 - forward, left_accel_m_s2=motion.left_accel_m_s2 - left
    )


class GpsGlitches:
    """Holds motion from GPS alone for one fix. A wrong speed, heading or position gives an acceleration that the
    next fix undoes; one with no fix on either side to show that is unknown."""

    def __init__(self) -> None:
        self._held: Motion | None = None
        self._preceded = False

    def filter(self, motion: Motion) -> list[Motion]:
        held, self._held, ready = self._held, None, []
        if held:
            next_to = motion.source == "gps" and motion.stamp_ns - held.stamp_ns <= GAP_NS
            followed = next_to and math.isfinite(motion.forward_accel_m_s2)
            forward = _undone(held.forward_accel_m_s2, motion.forward_accel_m_s2) if followed else 0.0
            left = _undone(held.left_accel_m_s2, motion.left_accel_m_s2) if followed else 0.0
            ready.append(_less(held, forward, left) if followed and self._preceded else _less(held, math.nan, math.nan))
            self._preceded = followed and math.isfinite(held.forward_accel_m_s2)
            motion = _less(motion, -forward, -left)
        if motion.source == "gps":
            self._held = motion
            return ready
        return [*ready, motion]
