"""The extended Kalman filter of all tracks at once.

The state is x, y (in base_link), vx, vy, ax (over the ground, in base_link's axes), the object's height, and the
lasting parts of the errors in its measured range and lateral position, in standard deviations.

The height lets the box's change of scale measure the closing speed, which one camera has no other way to get.
The lasting errors keep a slowly drifting measurement from being taken for motion, at any frame rate.
"""

import math

import numpy as np

from roadwitness.perception.tracking.odometry import EgoStep
from roadwitness.values import Array

X, Y, VX, VY, AX, HEIGHT, RANGE_ERROR, LATERAL_ERROR = range(SIZE := 8)
ACCEL_TIME_S = 2.0
ERROR_TIME_S = 1.0
HEIGHT_DRIFT_M = 0.06  # A box's height also changes with the angle of view.
TURN_SIGMA_RAD_S = {True: 0.004, False: 0.06}  # By whether the vehicle's rate of turn is known.
OUTLIER_SIGMAS = 2.5
LOST_SIGMAS = 3.5
UNMEASURED = 1e6
MOVING_M_S, MOVING_PROBABILITY = 0.5, 0.6


def predict(state: Array, covariance: Array, agility: Array, step: EgoStep) -> tuple[Array, Array]:
    """Move each object, then the axes. `agility` holds spectral densities: jerk, and acceleration in x and y."""
    dt, errors = step.elapsed_s, [RANGE_ERROR, LATERAL_ERROR]
    move = np.eye(SIZE)
    move[X, VX] = move[Y, VY] = move[VX, AX] = dt
    move[X, AX], move[AX, AX] = dt**2 / 2, math.exp(-dt / ACCEL_TIME_S)
    move[errors, errors] = math.exp(-dt / ERROR_TIME_S)
    cos, sin = math.cos(step.turn_rad), math.sin(step.turn_rad)
    turn = np.eye(SIZE)
    turn[:2, :2] = turn[2:4, 2:4] = [[cos, sin], [-sin, cos]]

    forward_m_s = state[:, VX] + step.speed_jump_m_s
    state = state @ move.T
    state[:, :3] += (step.speed_jump_m_s * dt - step.forward_m, -step.left_m, step.speed_jump_m_s)
    if step.speed_known:  # Brakes stop a vehicle; they do not reverse it.
        stopped = (forward_m_s > 0) & (state[:, VX] < 0)
        state[stopped, VX] = state[stopped, AX] = 0
    state = state @ turn.T

    unit_noise = np.zeros((3, SIZE, SIZE))
    unit_noise[0, X:HEIGHT:2, X:HEIGHT:2] = [
        [dt**5 / 20, dt**4 / 8, dt**3 / 6],
        [dt**4 / 8, dt**3 / 3, dt**2 / 2],
        [dt**3 / 6, dt**2 / 2, dt],
    ]
    unit_noise[1, X:AX:2, X:AX:2] = unit_noise[2, Y:AX:2, Y:AX:2] = [[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]]
    noise = (agility @ unit_noise.reshape(3, -1)).reshape(-1, SIZE, SIZE)
    noise[:, HEIGHT, HEIGHT] = HEIGHT_DRIFT_M**2 * dt
    noise[:, errors, errors] = -math.expm1(-2 * dt / ERROR_TIME_S)
    noise[:, Y, Y] += (state[:, X] * TURN_SIGMA_RAD_S[step.turn_known]) ** 2 * dt
    both = turn @ move
    return state, both @ covariance @ both.T + noise


def update(
    state: Array, covariance: Array, measured: Array, noise: Array, lasting: Array, camera_x_m: float
) -> tuple[Array, Array, Array]:
    """Correct with x, y and height over range (NaN when unseen). Also says which positions were far off.

    `noise` is the covariance of the passing errors; `lasting` takes the two error states to metres in x and y.
    An outlier's noise is widened until it is no surprise, so one false match cannot throw a track.
    """
    range_m = np.maximum(state[:, X] - camera_x_m, 0.5)
    jacobian = np.zeros((len(state), 3, SIZE))
    jacobian[:, 0, X] = jacobian[:, 1, Y] = 1
    jacobian[:, :2, RANGE_ERROR:] = lasting
    expected = (jacobian @ state[:, :, None])[:, :, 0]
    expected[:, 2] = state[:, HEIGHT] / range_m
    jacobian[:, 2, X], jacobian[:, 2, HEIGHT] = -expected[:, 2] / range_m, 1 / range_m
    innovation, noise = measured - expected, noise.copy()
    unseen = np.isnan(innovation[:, 2])
    innovation[unseen, 2], noise[unseen, 2, 2] = 0, UNMEASURED

    cross = covariance @ jacobian.transpose(0, 2, 1)
    spread = jacobian @ cross + noise
    sigmas = np.abs(innovation) / np.sqrt(spread.diagonal(axis1=1, axis2=2))
    widen = np.maximum(sigmas / OUTLIER_SIGMAS, 1) ** 2 - 1
    gain = cross @ np.linalg.inv(spread + spread * widen[:, :, None] * np.eye(3))
    covariance = covariance - gain @ cross.transpose(0, 2, 1)
    state = state + (gain @ innovation[:, :, None])[:, :, 0]
    return state, (covariance + covariance.transpose(0, 2, 1)) / 2, sigmas[:, :2].max(axis=1) > LOST_SIGMAS


def moving_probability(state: Array, covariance: Array, speed_sigma_m_s: Array) -> Array:
    """How likely it is that an object moves at all, against standing still with a noisy velocity.

    The two are equally likely beforehand. `speed_sigma_m_s` is the spread of a mover's velocity in x and in y.
    """
    vx, vy, xx, xy, yy = state[:, VX], state[:, VY], covariance[:, VX, VX], covariance[:, VX, VY], covariance[:, VY, VY]
    determinant = xx * yy - xy**2
    surprise = (vx**2 * yy - 2 * vx * vy * xy + vy**2 * xx) / determinant
    log_odds = surprise / 2 - np.log1p(speed_sigma_m_s.prod(axis=1) / np.sqrt(determinant))
    return (1 + np.tanh(log_odds / 2)) / 2


def heading(state: Array, covariance: Array, moving: Array) -> tuple[Array, Array]:
    """Direction of travel and its variance; NaN for what is not clearly moving."""
    vx, vy, xx, xy, yy = state[:, VX], state[:, VY], covariance[:, VX, VX], covariance[:, VX, VY], covariance[:, VY, VY]
    squared = np.maximum(vx**2 + vy**2, 1e-9)
    clearly = (squared > MOVING_M_S**2) & (moving > MOVING_PROBABILITY)
    variance = (vy**2 * xx - 2 * vx * vy * xy + vx**2 * yy) / squared**2
    return np.where(clearly, np.arctan2(vy, vx), math.nan), np.where(clearly, variance, math.nan)
