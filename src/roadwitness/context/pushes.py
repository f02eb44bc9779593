"""What the vehicle's motion says about each kind of push, as far as its sensors can tell. NaN is unknown."""

import math

from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.driving import Motion

TURNING_RAD_S = 0.08
CORNER_RADIUS_M, MAX_CORNER_GAIN = 8.0, 2.0
MIN_SLIP_SPEED_M_S = 5.0
JERK_SPAN_NS = nanoseconds(0.29)
ROUGHNESS_TIME_S = 3.0
BUMP_OVER_ROUGHNESS, JERK_OVER_ROUGHNESS_HZ = 4.0, 6.0


class Roughness:
    """The usual jolt of the last few seconds. On cobbles or a loose mount, only what stands out from it counts."""

    def __init__(self) -> None:
        self._usual_m_s2 = self._over_s = 0.0

    def update(self, previous: Motion, motion: Motion) -> float:
        """As it was before this sample."""
        usual_m_s2, elapsed_s = self._usual_m_s2, (motion.stamp_ns - previous.stamp_ns) / SECOND_NS
        if motion.jolt_m_s2 >= 0 and elapsed_s > 0:
            self._over_s = min(self._over_s + elapsed_s, ROUGHNESS_TIME_S)
            self._usual_m_s2 += (motion.jolt_m_s2 - usual_m_s2) * elapsed_s / self._over_s
        return usual_m_s2


def pushes(earlier: Motion, motion: Motion, roughness_m_s2: float) -> dict[str, float]:
    forward, left, horizontal = motion.forward_accel_m_s2, motion.left_accel_m_s2, motion.horizontal_accel_m_s2
    mounted = motion.mount in ("given", "estimated")
    can_slip = motion.speed_m_s > MIN_SLIP_SPEED_M_S and motion.source.startswith("imu")
    undirected = slip = jerk = math.nan
    if math.isnan(forward) and math.isnan(left):  # Only the gyro tells a turn from a change of speed.
        if abs(motion.yaw_rate_rad_s) > TURNING_RAD_S:
            # A phone's own levelling hides part of a long push, but few corners are tighter than this.
            cornering = min(motion.yaw_rate_rad_s**2 * CORNER_RADIUS_M, MAX_CORNER_GAIN * horizontal)
            left = math.copysign(max(horizontal, cornering), motion.yaw_rate_rad_s)
        else:
            undirected = horizontal
    elif mounted and can_slip:
        slip = abs(motion.speed_m_s * motion.yaw_rate_rad_s - left)
    elif motion.mount == "converging":  # GPS gives the directions, but the IMU has to agree that something was felt.
        if not abs(forward) <= horizontal:
            forward = math.copysign(horizontal, forward) if math.isfinite(forward) else forward
        if math.isfinite(left) and not abs(left) <= horizontal:
            slip = abs(left) - horizontal if can_slip else math.nan
            left = math.copysign(horizontal, left)
    span_ns = motion.stamp_ns - earlier.stamp_ns
    if motion.mount != "none" and earlier.mount == motion.mount and span_ns >= JERK_SPAN_NS:
        change = math.hypot(forward - earlier.forward_accel_m_s2, left - earlier.left_accel_m_s2)
        jerk = (change if mounted else abs(horizontal - earlier.horizontal_accel_m_s2)) * SECOND_NS / span_ns
    return {
        "braking": -forward,
        "speeding": forward,
        "undirected": undirected,
        "slip": slip,
        "left": left,
        "right": -left,
        "jerk": jerk if jerk > JERK_OVER_ROUGHNESS_HZ * roughness_m_s2 else math.nan,
        "bump": motion.jolt_m_s2 if motion.jolt_m_s2 > BUMP_OVER_ROUGHNESS * roughness_m_s2 else math.nan,
    }
