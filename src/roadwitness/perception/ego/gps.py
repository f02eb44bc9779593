"""Speed, acceleration and rate of turn from GPS alone."""

import cmath
import math
from collections import deque
from statistics import median

from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.geodesy import MAX_ACCEL_M_S2, MAX_SPEED_M_S, displacement_m, is_reachable
from roadwitness.values.sensors import Fix, Velocity

STALE_NS = nanoseconds(2.5)
BASELINE_NS = nanoseconds(0.7)  # Differences over less time than this are mostly noise.
TRAVEL_NS, SPARSE_NS = nanoseconds(0.9), nanoseconds(30.0)  # The least and most time between two positions.
MAX_TRAVEL_ACCEL_M_S2 = 8.0  # More than this between positions is far more often a jump than a skid.
STANDSTILL_M_S, FROZEN_SPEED_M_S = 0.3, 3.5
MIN_HEADING_SPEED_M_S = 2.5
# Jitter is the median size of the positions' third difference, in which driving itself hardly shows.
JITTER_STEPS, JITTER_PER_STEP_M_S, MAX_SMOOTHED_STEPS = 25, 0.8, 4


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


def _vector(velocity: Velocity) -> complex:
    return cmath.rect(velocity.speed_m_s, velocity.heading_rad)


class _Smoother:
    """Averages the velocities between positions over as many steps as their jitter calls for."""

    def __init__(self) -> None:
        self.steps = 1
        self._vectors: deque[complex] = deque(maxlen=MAX_SMOOTHED_STEPS)
        self._jitters_m_s: deque[float] = deque(maxlen=JITTER_STEPS)

    def interrupt(self) -> None:
        self._vectors.clear()

    def add(self, travel: Velocity) -> Velocity:
        vectors = self._vectors
        vectors.append(_vector(travel))
        if len(vectors) > 2:
            self._jitters_m_s.append(abs(vectors[-1] - 2 * vectors[-2] + vectors[-3]))
            self.steps = min(max(round(median(self._jitters_m_s) / JITTER_PER_STEP_M_S), 1), MAX_SMOOTHED_STEPS)
        last = list(vectors)[-self.steps :]
        return Velocity(travel.stamp_ns, *cmath.polar(sum(last) / len(last)))


class GpsMotion:
    """Takes the receiver's speed and heading, or differences its positions for whichever it does not give."""

    def __init__(self) -> None:
        self.accel_m_s2 = self.left_accel_m_s2 = self.yaw_rate_rad_s = math.nan
        self._smoother = _Smoother()
        self._recent: deque[Velocity] = deque()
        self._anchor: Fix | None = None
        self._travel: Velocity | None = None
        self._travel_turn_rad_s = self._travel_speed_m_s = math.nan
        self._reported_ns = -(2**62)

    def is_fresh(self, stamp_ns: int) -> bool:
        return bool(self._recent) and stamp_ns - self._recent[-1].stamp_ns <= STALE_NS

    def add_velocity(self, velocity: Velocity) -> Velocity | None:
        """The velocity, unless no vehicle could have reached it."""
        travel = self._travel
        if (
            travel
            and velocity.speed_m_s == 0
            and travel.speed_m_s > FROZEN_SPEED_M_S
            and velocity.stamp_ns - travel.stamp_ns <= STALE_NS
        ):
            self._recent.clear()  # With a weak signal, some receivers hold the speed at zero while the position moves.
            self._reported_ns = velocity.stamp_ns
            return None
        if self._reported_ns < 0:
            self._recent.clear()  # Speeds from positions lag, so the two kinds must not be differenced.
        self._reported_ns = velocity.stamp_ns
        return self._accept(velocity)

    def add_fix(self, fix: Fix) -> Velocity | None:
        anchor, earlier = self._anchor, self._travel
        if not math.isfinite(fix.latitude_deg + fix.longitude_deg) or (
            anchor and fix.stamp_ns - anchor.stamp_ns < TRAVEL_NS
        ):
            return None
        self._anchor, self._travel, self._travel_turn_rad_s = fix, None, math.nan
        if anchor is None or (elapsed_ns := fix.stamp_ns - anchor.stamp_ns) > SPARSE_NS:
            return None
        travel = Velocity(fix.stamp_ns, *cmath.polar(displacement_m(anchor, fix) * SECOND_NS / elapsed_ns))
        if elapsed_ns <= STALE_NS:
            self._travel, self._travel_turn_rad_s = travel, rates(earlier, travel)[1] if earlier else math.nan
            self._travel_speed_m_s = (travel.speed_m_s + (earlier or travel).speed_m_s) / 2
        if anchor.stamp_ns <= self._reported_ns:
            return None
        if earlier is None:
            self._smoother.interrupt()
        if elapsed_ns <= STALE_NS:
            change_m_s = abs(_vector(travel) - _vector(earlier or travel))
            if change_m_s <= MAX_TRAVEL_ACCEL_M_S2 * elapsed_ns / SECOND_NS:
                smoothed = self._smoother.add(travel)
                return self._accept(smoothed, BASELINE_NS + (self._smoother.steps - 1) * elapsed_ns)
            self._smoother.interrupt()
            self._recent.clear()
            return None
        # The mean over a long gap is a speed, but none that an acceleration could be taken from.
        self.accel_m_s2 = self.left_accel_m_s2 = self.yaw_rate_rad_s = math.nan
        return travel if travel.speed_m_s <= MAX_SPEED_M_S else None

    def _accept(self, velocity: Velocity, baseline_ns: int = BASELINE_NS) -> Velocity | None:
        recent = self._recent
        if not abs(velocity.speed_m_s) <= MAX_SPEED_M_S:
            return None
        if not self.is_fresh(velocity.stamp_ns):
            recent.clear()
        elif velocity.stamp_ns <= recent[-1].stamp_ns or not is_reachable(recent[-1], velocity):
            return None
        recent.append(velocity)
        while len(recent) > 1 and velocity.stamp_ns - recent[1].stamp_ns >= baseline_ns:
            recent.popleft()
        spans_baseline = velocity.stamp_ns - recent[0].stamp_ns >= baseline_ns
        self.accel_m_s2, self.yaw_rate_rad_s = rates(recent[0], velocity) if spans_baseline else (math.nan, math.nan)
        turning_m_s = (recent[0].speed_m_s + velocity.speed_m_s) / 2
        if (
            math.isnan(self.yaw_rate_rad_s + velocity.heading_rad)
            and self._travel
            and velocity.speed_m_s > MIN_HEADING_SPEED_M_S
        ):
            fresh = math.isnan(velocity.heading_rad) and velocity.stamp_ns - self._travel.stamp_ns <= STALE_NS
            self.yaw_rate_rad_s = self._travel_turn_rad_s if fresh else math.nan
            turning_m_s = min(turning_m_s, self._travel_speed_m_s)  # Positions may lag the speed.
        self.left_accel_m_s2 = turning_m_s * self.yaw_rate_rad_s
        return velocity
