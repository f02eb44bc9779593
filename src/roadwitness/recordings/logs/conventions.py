"""Checking a logged IMU's sign and the gyro's unit against the data."""

import math
from collections.abc import Iterator
from itertools import islice, pairwise, takewhile

import numpy as np

from roadwitness.graph.topics import Published
from roadwitness.recordings.recording import Stream
from roadwitness.values import SECOND_NS, Array
from roadwitness.values.sensors import Imu, Velocity

Conventions = tuple[float, float]
"""The factors for accelerometer and gyro."""
AS_LOGGED: Conventions = (1.0, 1.0)
SAMPLES = 15_000
MIN_SPEED_M_S = 3.0
MIN_TURN_RAD = math.radians(40)
MIN_CORRELATION = 0.7
LARGEST_USUAL_RAD_S = 0.9


def _turn_slope(stamps_ns: Array, yaw_rate: Array, gps: Stream) -> float:
    """The gyro's turning per radian of GPS's, or NaN when the drive does not show it."""
    velocities = (value for _, value in gps() if isinstance(value, Velocity) and value.stamp_ns >= stamps_ns[0])
    each_second = {v.stamp_ns // SECOND_NS: v for v in takewhile(lambda v: v.stamp_ns <= stamps_ns[-1], velocities)}
    steps_s = np.clip(np.diff(stamps_ns, prepend=stamps_ns[0]) / SECOND_NS, 0, 2)
    yaw = np.cumsum((yaw_rate - np.median(yaw_rate)) * steps_s)
    turns = np.array(
        [
            (
                math.remainder(b.heading_rad - a.heading_rad, math.tau),
                *np.interp((a.stamp_ns, b.stamp_ns), stamps_ns, yaw),
            )
            for a, b in pairwise(each_second.values())
            if min(a.speed_m_s, b.speed_m_s) > MIN_SPEED_M_S
            and b.stamp_ns - a.stamp_ns < 3 * SECOND_NS
            and math.isfinite(a.heading_rad + b.heading_rad)
        ]
    ).reshape(-1, 3)
    seen, felt = turns[:, 0], turns[:, 2] - turns[:, 1]
    if np.abs(seen).sum() < MIN_TURN_RAD or (seen @ felt) ** 2 <= MIN_CORRELATION**2 * (seen @ seen) * (felt @ felt):
        return math.nan
    return float(felt @ felt / (seen @ felt))


def find_conventions(
    imu: Iterator[Published], gps: Stream | None, gyro_unit_known: bool, notes: list[str]
) -> Conventions:
    """iPhones report acceleration with the opposite sign to ROS, which would mirror left and right."""
    samples = [value for _, value in islice(imu, SAMPLES) if isinstance(value, Imu)]
    samples = [value for value in samples if math.isfinite(sum(value.accel_m_s2) + sum(value.gyro_rad_s))]
    if not samples:
        return AS_LOGGED
    gyro, up = np.array([s.gyro_rad_s for s in samples]), np.median([s.accel_m_s2 for s in samples], axis=0)
    stamps_ns = np.maximum.accumulate([s.stamp_ns for s in samples])
    slope = _turn_slope(stamps_ns, gyro @ up / (np.linalg.norm(up) + 1e-9), gps) if gps else math.nan
    spinning = np.percentile(np.linalg.norm(gyro, axis=1), 85) > LARGEST_USUAL_RAD_S
    in_degrees = not gyro_unit_known and (spinning if math.isnan(slope) else abs(slope) > 8)
    if in_degrees:
        notes.append("The gyro states no unit; its values are those of degrees a second.")
    if slope < 0:
        notes.append("The accelerations are signed against the turns that GPS shows, so they are reversed.")
    return -1.0 if slope < 0 else 1.0, math.radians(1) if in_degrees else 1.0
