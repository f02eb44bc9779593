"""Speed, acceleration and rate of turn from GPS alone."""

import math
from collections import deque

from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.sensors import EARTH_RADIUS_M, Fix, Velocity

STALE_NS = nanoseconds(2.5)
BASELINE_NS = nanoseconds(0.7)  # Differences over less time than this are mostly noise.
MAX_SPEED_M_S = 110.0
MAX_ACCEL_M_S2 = 11.0
SPEED_NOISE_M_S = 0.5
STANDSTILL_M_S = 0.3
MIN_HEADING_SPEED_M_S = 2.5


def rates(earlier: Velocity, later: Velocity) -> tuple[float, float]:
    """Mean acceleration and rate of turn between two velocities. A slow receiver's heading is noise."""
    elapsed_s = (later.stamp_ns - earlier.stamp_ns) / SECOND_NS
    slower, faster = sorted((earlier.speed_m_s, later.speed_m_s))
    turn_rad_s = 0.0 if faster < STANDSTILL_M_S else math.nan
    if slower > MIN_HEADING_SPEED_M_S:
        turn_rad_s = math.remainder(later.heading_rad - earlier.heading_rad, math.tau) / elapsed_s
        if abs(turn_rad_s) * slower > MAX_ACCEL_M_S2:
            turn_rad_s = math.nan
    return (later.speed_m_s - earlier.speed_m_s) / elapsed_s, turn_rad_s


class GpsMotion:
    """Takes the receiver's velocities, or differences its positions when it gives none."""

    def __init__(self) -> None:
        self.accel_m_s2 = self.yaw_rate_rad_s = math.nan
        self._recent: deque[Velocity] = deque()
        self._anchor: Fix | None = None
        self._reported_ns: int | None = None

    def is_fresh(self, stamp_ns: int) -> bool:
        return bool(self._recent) and stamp_ns - self._recent[-1].stamp_ns <= STALE_NS

    def add_velocity(self, velocity: Velocity) -> Velocity | None:
        """The velocity, unless no vehicle could have reached it."""
        if math.isfinite(velocity.speed_m_s):
            self._reported_ns = velocity.stamp_ns
        return self._accept(velocity)

    def add_fix(self, fix: Fix) -> Velocity | None:
        anchor = self._anchor
        if not math.isfinite(fix.latitude_deg + fix.longitude_deg):
            return None
        if anchor and fix.stamp_ns - anchor.stamp_ns < BASELINE_NS:
            return None
        self._anchor = fix
        if anchor is None or fix.stamp_ns - anchor.stamp_ns > STALE_NS:
            return None
        if self._reported_ns is not None and fix.stamp_ns - self._reported_ns <= STALE_NS:
            return None
        north = math.radians(fix.latitude_deg - anchor.latitude_deg)
        east = math.radians(math.remainder(fix.longitude_deg - anchor.longitude_deg, 360))
        east *= math.cos(math.radians(fix.latitude_deg))
        speed_m_s = EARTH_RADIUS_M * math.hypot(east, north) * SECOND_NS / (fix.stamp_ns - anchor.stamp_ns)
        return self._accept(Velocity(fix.stamp_ns, speed_m_s, math.atan2(north, east)))

    def _accept(self, velocity: Velocity) -> Velocity | None:
        recent = self._recent
        if not abs(velocity.speed_m_s) <= MAX_SPEED_M_S:
            return None
        if self.is_fresh(velocity.stamp_ns):
            elapsed_s = (velocity.stamp_ns - recent[-1].stamp_ns) / SECOND_NS
            change_m_s = abs(velocity.speed_m_s - recent[-1].speed_m_s)
            if elapsed_s <= 0 or change_m_s > MAX_ACCEL_M_S2 * elapsed_s + SPEED_NOISE_M_S:
                return None
        else:
            recent.clear()
        recent.append(velocity)
        while len(recent) > 1 and velocity.stamp_ns - recent[1].stamp_ns >= BASELINE_NS:
            recent.popleft()
        spans_baseline = velocity.stamp_ns - recent[0].stamp_ns >= BASELINE_NS
        self.accel_m_s2, self.yaw_rate_rad_s = rates(recent[0], velocity) if spans_baseline else (math.nan, math.nan)
        return velocity
