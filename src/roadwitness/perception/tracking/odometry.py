"""How far the vehicle moved between two frames."""

import math
from typing import NamedTuple

from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.driving import Motion

STALE_NS = nanoseconds(2.5)
SEEN_TURN_TIME_S = 0.2


class EgoStep(NamedTuple):
    """A move, in the vehicle's axes before it. What is unknown counts as zero, and is flagged."""

    elapsed_s: float
    forward_m: float
    left_m: float
    turn_rad: float
    speed_known: bool
    turn_known: bool
    speed_jump_m_s: float
    """How much the speed assumed for the vehicle changed because it became known or unknown."""


class Odometry:
    def __init__(self) -> None:
        self._motion: Motion | None = None
        self._frame_ns: int | None = None
        self._yaw_rad, self._seen_rate = math.nan, 0.0
        self.speed_m_s = self.accel_m_s2 = self.yaw_rate_rad_s = math.nan

    def add(self, motion: Motion) -> None:
        self._motion = motion

    def advance(self, stamp_ns: int, seen_turn_rad: float) -> EgoStep:
        """Move on to a frame's stamp, by carrying the newest motion forward, or else by the turn in the image."""
        earlier_speed, earlier_yaw, motion = self.speed_m_s, self._yaw_rad, self._motion
        self.speed_m_s = self.accel_m_s2 = self.yaw_rate_rad_s = self._yaw_rad = math.nan
        if motion and stamp_ns - motion.stamp_ns <= STALE_NS:
            ahead_s = (stamp_ns - motion.stamp_ns) / SECOND_NS
            self.speed_m_s, self.accel_m_s2 = motion.speed_m_s, motion.forward_accel_m_s2
            if math.isfinite(self.speed_m_s + self.accel_m_s2):
                self.speed_m_s = max(self.speed_m_s + self.accel_m_s2 * ahead_s, 0.0)
            self.yaw_rate_rad_s = motion.yaw_rate_rad_s
            self._yaw_rad = motion.yaw_rad + motion.yaw_rate_rad_s * ahead_s
        elapsed_s = 0.0 if self._frame_ns is None else (stamp_ns - self._frame_ns) / SECOND_NS
        self._frame_ns = stamp_ns

        turn_rad = self._yaw_rad - earlier_yaw
        if motion and not motion.source.startswith(
            "imu"
        ):  # Its heading moves in steps a second apart; its rate is smoother.
            turn_rad = self.yaw_rate_rad_s * elapsed_s
        turn_known, speed_known = math.isfinite(turn_rad), math.isfinite(self.speed_m_s)
        if not turn_known:
            turn_rad = seen_turn_rad if math.isfinite(seen_turn_rad) else 0.0
        if math.isnan(self.yaw_rate_rad_s) and elapsed_s:
            self._seen_rate += (turn_rad / elapsed_s - self._seen_rate) * -math.expm1(-elapsed_s / SEEN_TURN_TIME_S)
            self.yaw_rate_rad_s = self._seen_rate if math.isfinite(seen_turn_rad) else math.nan
        speed = self.speed_m_s if speed_known else 0.0
        jump_m_s = 0.0
        if speed_known != math.isfinite(earlier_speed):
            jump_m_s, earlier_speed = speed if speed_known else -earlier_speed, speed
        distance_m = (speed + earlier_speed) / 2 * elapsed_s if speed_known else 0.0
        forward_m, left_m = distance_m * math.cos(turn_rad / 2), distance_m * math.sin(turn_rad / 2)
        return EgoStep(elapsed_s, forward_m, left_m, turn_rad, speed_known, turn_known, jump_m_s)
