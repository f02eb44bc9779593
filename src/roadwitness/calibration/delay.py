"""How late the IMU's stamps are against the camera's: the shift at which both turn alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roadwitness.calibration.egomotion import Step, solve
from roadwitness.values import SECOND_NS, Array

MAX_DELAY_S, GRID_S = 0.5, 0.004
MIN_STEPS = 40
MIN_EXPLAINED = 0.7
BLOCKS, DRAWS = 12, 100
MAX_SIGMA_S = 0.02


class Delay(NamedTuple):
    seconds: float
    sigma_s: float


def _misses(seen: Array, felt: Array) -> Array:
    """Each step's squared difference, after the rotation and the bias that bring the gyro closest to the camera."""
    weights = np.ones(len(seen))
    for _ in range(3):
        a, b = (rates - weights @ rates / weights.sum() for rates in (seen, felt))
        u, _, vt = np.linalg.svd((b.T * weights) @ a)
        misses = np.square(a - b @ u @ np.diag([1, 1, np.linalg.det(u @ vt)]) @ vt).sum(axis=1)
        weights = 1 / (1 + misses / (4 * np.median(misses) + 1e-12))
    return misses


def find_delay(steps: Sequence[Step], heading: Array, gyro_ns: Array, gyro_rad_s: Array) -> Delay | None:
    """None when the turning does not pin it down within half a second."""
    if len(gyro_ns) < MIN_STEPS:
        return None
    time_s = (gyro_ns - gyro_ns[0]) / SECOND_NS
    spans_s = (
        np.array([(step.start_ns - gyro_ns[0], step.end_ns - gyro_ns[0]) for step in steps]).reshape(-1, 2) / SECOND_NS
    )
    covered = np.flatnonzero((spans_s[:, 0] > MAX_DELAY_S) & (spans_s[:, 1] < time_s[-1] - MAX_DELAY_S))
    if len(covered) < MIN_STEPS:
        return None
    spans_s = spans_s[covered]
    elapsed_s = np.diff(spans_s)
    seen = np.array([solve(steps[i], heading, free=False).turn_rad for i in covered.tolist()]) / elapsed_s
    turns = np.diff(time_s)[:, None] * (gyro_rad_s[1:] + gyro_rad_s[:-1]) / 2
    angles = np.vstack([np.zeros(3), np.cumsum(turns, axis=0)])

    delays_s = np.arange(-MAX_DELAY_S, MAX_DELAY_S, GRID_S)
    felt = (
        np.hstack([np.diff(np.interp(spans_s + delay_s, time_s, axis)) for axis in angles.T]) for delay_s in delays_s
    )
    misses = np.array([_misses(seen, turn / elapsed_s) for turn in felt])
    usual = np.median(misses, axis=1).min() + 1e-12
    costs = np.log1p(misses / (4 * usual))
    best = int(costs.sum(axis=1).argmin())
    spread = np.square(seen - seen.mean(axis=0)).sum(axis=1)
    explained = 1 - np.minimum(misses[best], spread + 4 * usual).sum() / (spread.sum() + 1e-12)

    # Drawing stretches of the drive at random shows how much the answer owes to chance.
    blocks = np.array([block.sum(axis=1) for block in np.array_split(costs, BLOCKS, axis=1)])
    draws = np.random.default_rng(0).multinomial(BLOCKS, [1 / BLOCKS] * BLOCKS, DRAWS)
    low_s, high_s = np.percentile(delays_s[(draws @ blocks).argmin(axis=1)], [16, 84])
    sigma_s = max(float(high_s - low_s), GRID_S) / 2
    if explained < MIN_EXPLAINED or sigma_s > MAX_SIGMA_S or best in (0, len(delays_s) - 1):
        return None
    return Delay(float(delays_s[best]), sigma_s)
