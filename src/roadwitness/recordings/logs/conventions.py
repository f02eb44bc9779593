"""Checking a logged IMU's sign and units against the data."""

import math
from collections.abc import Iterator
from itertools import islice, pairwise, takewhile

import numpy as np

from roadwitness.graph.topics import Published
from roadwitness.recordings.recording import Stream
from roadwitness.values import SECOND_NS, Array
from roadwitness.values.sensors import GRAVITY_M_S2, Imu, Vector, Velocity

Conventions = tuple[float, float]
"""The factors for accelerometer and gyro."""
AS_LOGGED: Conventions = (1.0, 1.0)
SAMPLES = 15_000
MIN_SPEED_M_S = 3.0
MIN_TURN_RAD = math.radians(40)
MIN_CORRELATION = 0.7
LARGEST_USUAL_RAD_S = 0.9


def _each_second(stamps_ns: Array, gps: Stream) -> list[Velocity]:
    velocities = (value for _, value in gps() if isinstance(value, Velocity) and value.stamp_ns >= stamps_ns[0])
    within = takewhile(lambda v: v.stamp_ns <= stamps_ns[-1], velocities)
    return list({v.stamp_ns // SECOND_NS: v for v in within}.values())


def find_linear_scale(readings: Iterator[tuple[int, Vector]], gps: Stream | None, notes: list[str]) -> float:
    """The factor to m/s2 for accelerations without gravity, which only the changes of speed can tell from g."""
    samples, ratios = [sample for sample in islice(readings, SAMPLES) if math.isfinite(sum(sample[1]))], []
    stamps_ns, vectors = np.maximum.accumulate([s[0] for s in samples]), np.array([s[1] for s in samples])
    for a, b in pairwise(_each_second(stamps_ns, gps) if gps and samples else ()):
        felt = vectors[slice(*np.searchsorted(stamps_ns, (a.stamp_ns, b.stamp_ns)))]
        if len(felt) and (seen := abs(b.speed_m_s - a.speed_m_s) * SECOND_NS / (b.stamp_ns - a.stamp_ns)) > 0.7:
            ratios.append(np.linalg.norm(felt.mean(axis=0)) / seen)
    if len(ratios) < 3:
        notes.append("The accelerations state no unit, so they are read as m/s². For g: --set 'input.columns=ax=[g]'.")
    elif np.median(ratios) < 0.2 and np.percentile(np.linalg.norm(vectors, axis=1), 95) < 1:
        notes.append("The accelerations state no unit; by the changes of speed it is g.")
        return GRAVITY_M_S2
    return 1.0


def _turn_slope(stamps_ns: Array, yaw_rate: Array, gps: Stream) -> float:
    """The gyro's turning per radian of GPS's, or NaN when the drive does not show it."""
    steps_s = np.clip(np.diff(stamps_ns, prepend=stamps_ns[0]) / SECOND_NS, 0, 2)
    yaw = np.cumsum((yaw_rate - np.median(yaw_rate)) * steps_s)
    turns = np.array(
        [
            (
                math.remainder(b.heading_rad - a.heading_rad, math.tau),
                *np.interp((a.stamp_ns, b.stamp_ns), stamps_ns, yaw),
            )
            for a, b in pairwise(_each_second(stamps_ns, gps))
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
    samples = [value for value in samples if math.hypot(*value.accel_m_s2, *value.gyro_rad_s) < 1e6]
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
