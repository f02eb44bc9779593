"""The extended Kalman filter of all tracks at once, under each of their modes of motion.

The state is x, y (in base_link), vx, vy, ax, ay (over the ground, in base_link's axes), the object's height, and the
lasting parts of the errors in its measured range and lateral position, in standard deviations. Arrays have an axis
for the tracks, then one for the modes.

The height lets the box's change of scale measure the closing speed, which one camera has no other way to get.
The lasting errors keep a slowly drifting measurement from being taken for motion, at any frame rate.
"""

import math

import numpy as np

from roadwitness.perception.tracking.odometry import EgoStep
from roadwitness.values import Array

X, Y, VX, VY, AX, AY, HEIGHT, RANGE_ERROR, LATERAL_ERROR = range(SIZE := 9)
STILL, STEADY, AGILE = range(MODES := 3)
ACCEL_TIME_S = 4.0
ERROR_TIME_S = 0.7
HEIGHT_DRIFT_M = 0.06  # A box's height also changes with the angle of view.
TURN_SIGMA_RAD_S = {True: 0.008, False: 0.06}  # By whether the vehicle's rate of turn is known.
# By mode, as a share of the vehicle's speed. The point that is ranged slides over a parked car as the view of it turns.
RANGE_DRIFT_SHARE = np.array([0.1, 0.03, 0.03])
OUTLIER_SIGMAS = 2.5
LOST_SIGMAS = 3.5
UNMEASURED = 1e6
_KEPT = np.ones((MODES, SIZE))
_KEPT[STILL, VX:HEIGHT] = 0


def predict(state: Array, covariance: Array, agility: Array, half_depth_m: Array, step: EgoStep) -> tuple[Array, Array]:
    """Move each object, then the axes. `agility` holds the 2 by 2 spectral densities of acceleration and of jerk."""
    dt = step.elapsed_s
    move = np.diag([1.0] * 4 + [math.exp(-dt / ACCEL_TIME_S)] * 2 + [1.0] + [math.exp(-dt / ERROR_TIME_S)] * 2)
    move[X, VX] = move[Y, VY] = move[VX, AX] = move[VY, AY] = dt
    move[X, AX] = move[Y, AY] = dt**2 / 2
    cos, sin = math.cos(step.turn_rad), math.sin(step.turn_rad)
    turn = np.eye(SIZE)
    turn[:2, :2] = turn[2:4, 2:4] = turn[4:6, 4:6] = [[cos, sin], [-sin, cos]]

    forward_m_s = state[..., VX] + step.speed_jump_m_s
    state = (state * _KEPT) @ move.T
    state[..., :2] -= (step.forward_m, step.left_m)
    if step.speed_jump_m_s:
        state[:, STEADY:, X:AX:2] += (step.speed_jump_m_s * dt, step.speed_jump_m_s)
    if step.speed_known:  # Brakes stop a vehicle; they do not reverse it.
        stopped = (forward_m_s > 0) & (state[..., VX] < 0)
        state[stopped, VX] = state[stopped, AX] = 0
    state = state @ turn.T
    # x is the nearest point's but y the centre's, and it is the centre that a turn swings sideways.
    state[..., Y] -= sin * half_depth_m[:, None]

    noise = (agility.reshape(-1, 8) @ _unit_noise(dt)).reshape(covariance.shape)
    variances = noise.reshape(len(state), MODES, SIZE * SIZE)[..., :: SIZE + 1]
    variances[..., X] += (RANGE_DRIFT_SHARE * step.forward_m) ** 2 / max(dt, 1e-3)
    variances[..., Y] += (state[..., X] * TURN_SIGMA_RAD_S[step.turn_known]) ** 2 * dt
    variances[..., HEIGHT:] = (HEIGHT_DRIFT_M**2 * dt, *[-math.expm1(-2 * dt / ERROR_TIME_S)] * 2)
    both = (turn @ move) * _KEPT[:, None]
    return state, both @ covariance @ both.swapaxes(1, 2).copy() + noise


def _unit_noise(dt: float) -> Array:
    """The covariance that one unit of each entry of the two spectral densities adds over a step."""
    of_accel = [[dt**3 / 3, dt**2 / 2, 0], [dt**2 / 2, dt, 0], [0, 0, 0]]
    of_jerk = [[dt**5 / 20, dt**4 / 8, dt**3 / 6], [dt**4 / 8, dt**3 / 3, dt**2 / 2], [dt**3 / 6, dt**2 / 2, dt]]
    noise, blocks = np.zeros((2, 2, 2, SIZE, SIZE)), np.array([of_accel, of_jerk])
    for i, j in ((X, X), (X, Y), (Y, X), (Y, Y)):
        noise[:, i, j, i:HEIGHT:2, j:HEIGHT:2] = blocks
    return noise.reshape(8, -1)


def update(
    state: Array, covariance: Array, measured: Array, noise: Array, lasting: Array, camera_x_m: float
) -> tuple[Array, Array, Array, Array]:
    """Correct with x, y and height over range (NaN when unseen).

    Also gives each mode's log likelihood, and says which positions were far off under every mode.
    `noise` is the covariance of the passing errors; `lasting` takes the two error states to metres in x and y.
    An outlier's noise is widened until it is no surprise, so one false match cannot throw a track.
    """
    range_m = np.maximum(state[..., X] - camera_x_m, 0.5)
    jacobian = np.zeros((len(state), MODES, 3, SIZE))
    jacobian[..., 0, X] = jacobian[..., 1, Y] = 1
    jacobian[..., :2, RANGE_ERROR:] = lasting[:, None]
    expected = (jacobian @ state[..., None])[..., 0]
    expected[..., 2] = state[..., HEIGHT] / range_m
    jacobian[..., 2, X], jacobian[..., 2, HEIGHT] = -expected[..., 2] / range_m, 1 / range_m
    innovation, noise = measured[:, None] - expected, noise.copy()
    unseen = np.isnan(measured[:, 2])
    innovation[unseen, :, 2], noise[unseen, 2, 2] = 0, UNMEASURED

    cross = jacobian @ covariance
    spread = cross @ jacobian.swapaxes(2, 3) + noise[:, None]
    variance = spread.diagonal(axis1=2, axis2=3)
    # All modes get the widening that the least surprised one needs, or it would hide which of them fits.
    widen = np.maximum((innovation**2 / OUTLIER_SIGMAS**2 - variance).min(axis=1, keepdims=True), 0)
    far_off = ((innovation**2 / variance)[..., :2].max(axis=2) > LOST_SIGMAS**2).all(axis=1)
    inverse, determinant = _inverse(spread + widen[..., None] * np.eye(3))
    gain = inverse @ cross
    log_likelihood = -(np.einsum("nmi,nmij,nmj->nm", innovation, inverse, innovation) + np.log(determinant)) / 2
    covariance = covariance - cross.swapaxes(2, 3) @ gain
    state = state + (innovation[..., None, :] @ gain)[..., 0, :]
    return state, (covariance + covariance.swapaxes(2, 3)) / 2, log_likelihood, far_off


# For each entry of a flattened 3 by 3 matrix, the four entries that make its cofactor.
_MINORS = np.array(
    [[(i + a) % 3 * 3 + (j + b) % 3 for i, j in np.ndindex(3, 3)] for a, b in ((1, 1), (2, 2), (1, 2), (2, 1))]
)


def _inverse(symmetric: Array) -> tuple[Array, Array]:
    """With the determinant, by cofactors: for many 3 by 3 matrices that is several times quicker than LAPACK."""
    flat = symmetric.reshape(-1, 9).T
    a, d, b, c = flat[_MINORS]
    cofactors = a * d - b * c
    determinant = (flat[:3] * cofactors[:3]).sum(axis=0)
    return (cofactors / determinant).T.reshape(symmetric.shape), determinant.reshape(symmetric.shape[:2])
