"""Whether an object stands, moves steadily or maneuvers: the interacting multiple model (Blom and Bar-Shalom, 1988).

One filter would have to choose between a quiet velocity and a quick one. Three, weighted by how well each foresaw
the measurements, give both.
"""

import math

import numpy as np

from roadwitness.perception.tracking.kalman import AGILE, AX, MODES, STEADY, STILL, VX, VY
from roadwitness.perception.tracking.odometry import EgoStep
from roadwitness.values import Array

FIRST_WEIGHTS = np.array([0.5, 0.35, 0.15])
# Changes a second, from each mode (rows) to each other. Only what is slow can come to a stand.
RATES_HZ = np.array([[0.0, 0.01, 0.03], [0.5, 0.0, 0.2], [0.5, 0.3, 0.0]])
BRAKE_LIGHTS_HZ = 2.0  # Lit lamps make a maneuver likelier.
# Just after they light, before a camera can measure how hard the braking is, the maneuver is taken to be a firm one.
ONSET_S, ONSET_HZ, FIRM_M_S2, BUILD_UP_S = 1.3, 4.0, 2.5, 0.3
LEAST_WEIGHT = 1e-6  # No mode dies for good, so no variance is ever zero.
MOVING_M_S, MOVING_PROBABILITY = 0.5, 0.6


def _outer(rows: Array) -> Array:
    return np.einsum("nmi,nmj->nmij", rows, rows)


def merged(weights: Array, state: Array, covariance: Array) -> tuple[Array, Array]:
    """The mean and covariance of a mixture of the modes, for each row of weights: (tracks, mixtures, modes)."""
    count, _, size = state.shape
    # About one mode's state, so that the second moments stay small and their difference exact.
    offset = state - state[:, STEADY, None]
    mean = weights @ offset
    moments = weights @ (covariance + _outer(offset)).reshape(count, MODES, size * size)
    return mean + state[:, STEADY, None], moments.reshape(*mean.shape, size) - _outer(mean)


def interact(
    weights: Array, state: Array, covariance: Array, stop_m_s: Array, lit_s: Array, step: EgoStep
) -> tuple[Array, Array, Array]:
    """The weights a step later, and for each mode the estimate that it starts the step with.

    `lit_s` is how long the brake lights have been on.
    """
    change = np.empty((len(weights), MODES, MODES))
    change[:] = RATES_HZ
    change[:, :, STILL] *= np.exp(-(state[..., VX] ** 2 + state[..., VY] ** 2) / (2 * stop_m_s[:, None] ** 2))
    onset = (lit_s > 0) & (lit_s <= ONSET_S) & (state[:, STEADY, VX] > FIRM_M_S2 * ONSET_S) & step.speed_known
    change[:, STEADY, AGILE] += BRAKE_LIGHTS_HZ * (lit_s > 0) + ONSET_HZ * onset
    change = change * step.elapsed_s + np.eye(MODES)
    if not step.speed_known:  # Velocities are then relative, and nothing can be told to stand.
        change[:, :, STILL], change[:, STILL, STEADY] = LEAST_WEIGHT, 1
    joint = (_normalised(change) * weights[:, :, None]).swapaxes(1, 2)
    state, covariance = merged(_normalised(joint), state, covariance)
    state[:, AGILE, AX] += (
        onset * np.maximum(state[:, AGILE, AX] + FIRM_M_S2, 0) * math.expm1(-step.elapsed_s / BUILD_UP_S)
    )
    return joint.sum(axis=2), state, covariance


def reweighted(weights: Array, log_likelihood: Array) -> Array:
    weights = weights * np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    return _normalised(_normalised(weights) + LEAST_WEIGHT)


def _normalised(weights: Array) -> Array:
    return weights / weights.sum(axis=-1, keepdims=True)


def heading(state: Array, covariance: Array, moving: Array) -> tuple[Array, Array]:
    """Direction of travel and its variance; NaN for what is not clearly moving."""
    vx, vy, xx, xy, yy = state[:, VX], state[:, VY], covariance[:, VX, VX], covariance[:, VX, VY], covariance[:, VY, VY]
    squared = np.maximum(vx**2 + vy**2, 1e-9)
    clearly = (squared > MOVING_M_S**2) & (moving > MOVING_PROBABILITY)
    variance = (vy**2 * xx - 2 * vx * vy * xy + vx**2 * yy) / squared**2
    return np.where(clearly, np.arctan2(vy, vx), math.nan), np.where(clearly, variance, math.nan)
