"""The extended Kalman filter of all tracks at once.

The state is x, y (in base_link), vx, vy, ax (over the ground, in base_link's axes) and the object's height.
The height lets the box's change of scale measure the closing speed, which one camera has no other way to get.
"""

import math

import numpy as np

from roadwitness.perception.tracking.odometry import EgoStep
from roadwitness.values import Array

X, Y, VX, VY, AX, HEIGHT = range(6)
ACCEL_TIME_S = 2.0
HEIGHT_DRIFT_M = 0.02
TURN_SIGMA_RAD_S = {True: 0.004, False: 0.06}  # By whether the vehicle's rate of turn is known.
OUTLIER_SIGMAS = 2.5
UNMEASURED = 1e6


def predict(state: Array, covariance: Array, agility: Array, step: EgoStep) -> tuple[Array, Array]:
    """Move each object, then the axes. `agility` holds spectral densities: jerk, and acceleration in x and y."""
    dt = step.elapsed_s
    move = np.eye(6)
    move[X, VX] = move[Y, VY] = move[VX, AX] = dt
    move[X, AX], move[AX, AX] = dt**2 / 2, math.exp(-dt / ACCEL_TIME_S)
    cos, sin = math.cos(step.turn_rad), math.sin(step.turn_rad)
    turn = np.eye(6)
    turn[:2, :2] = turn[2:4, 2:4] = [[cos, sin], [-sin, cos]]

    before = state + np.array([0, 0, step.speed_jump_m_s, 0, 0, 0])
    state = before @ move.T - (step.forward_m, step.left_m, 0, 0, 0, 0)
    if step.speed_known:  # Brakes stop a vehicle; they do not reverse it.
        stopped = (before[:, VX] > 0) & (state[:, VX] < 0)
        state[stopped, VX] = state[stopped, AX] = 0
    state = state @ turn.T

    unit_noise = np.zeros((3, 6, 6))
    unit_noise[0, ::2, ::2] = [
        [dt**5 / 20, dt**4 / 8, dt**3 / 6],
        [dt**4 / 8, dt**3 / 3, dt**2 / 2],
        [dt**3 / 6, dt**2 / 2, dt],
    ]
    unit_noise[1, X:AX:2, X:AX:2] = unit_noise[2, Y:AX:2, Y:AX:2] = [[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]]
    noise = (agility @ unit_noise.reshape(3, 36)).reshape(-1, 6, 6)
    noise[:, HEIGHT, HEIGHT] = HEIGHT_DRIFT_M**2 * dt
    noise[:, Y, Y] += (state[:, X] * TURN_SIGMA_RAD_S[step.turn_known]) ** 2 * dt
    both = turn @ move
    return state, both @ covariance @ both.T + noise


def position_noise(range_variance: Array, lateral_variance: Array, bearing: Array) -> Array:
    """An error in range moves a measurement along its line of sight, whose tangent is `bearing`."""
    shared = range_variance * bearing
    return np.array([[range_variance, shared], [shared, shared * bearing + lateral_variance]]).transpose(2, 0, 1)


def update(
    state: Array, covariance: Array, measured: Array, noise: Array, camera_x_m: float
) -> tuple[Array, Array, Array]:
    """Correct with x, y and height over range (NaN when unseen). Also says which ranges were outliers.

    An outlier's noise is widened until it is no surprise, so one false match cannot throw a track.
    """
    range_m = np.maximum(state[:, X] - camera_x_m, 0.5)
    jacobian = np.zeros((len(state), 3, 6))
    jacobian[:, 0, X] = jacobian[:, 1, Y] = 1
    jacobian[:, 2, X], jacobian[:, 2, HEIGHT] = -state[:, HEIGHT] / range_m**2, 1 / range_m
    innovation = measured - np.array([state[:, X], state[:, Y], state[:, HEIGHT] / range_m]).T
    unseen = np.isnan(innovation[:, 2])
    innovation[unseen, 2] = 0
    noise = noise.copy()
    noise[unseen, 2, 2] = UNMEASURED

    cross = covariance @ jacobian.transpose(0, 2, 1)
    expected = jacobian @ cross
    surprise = np.abs(innovation) / np.sqrt((expected + noise).diagonal(axis1=1, axis2=2)) / OUTLIER_SIGMAS
    widen = np.maximum(surprise, 1) ** 2
    gain = cross @ np.linalg.inv(expected + noise * widen[:, :, None] * widen[:, None, :])
    covariance = covariance - gain @ cross.transpose(0, 2, 1)
    state = state + (gain @ innovation[:, :, None])[:, :, 0]
    return state, (covariance + covariance.transpose(0, 2, 1)) / 2, surprise[:, :2].max(axis=1) > 1.4


def heading(state: Array, covariance: Array) -> tuple[Array, Array]:
    """Direction of travel and its variance; NaN unless the speed stands clear of its own noise."""
    vx, vy = state[:, VX], state[:, VY]
    xx, xy, yy = covariance[:, VX, VX], covariance[:, VX, VY], covariance[:, VY, VY]
    squared = np.maximum(vx**2 + vy**2, 1e-9)
    distance_squared = (vx**2 * yy - 2 * vx * vy * xy + vy**2 * xx) / (xx * yy - xy**2)
    moving = (squared > 0.5**2) & (distance_squared > 2.0**2)
    variance = (vy**2 * xx - 2 * vx * vy * xy + vx**2 * yy) / squared**2
    return np.where(moving, np.arctan2(vy, vx), math.nan), np.where(moving, variance, math.nan)
