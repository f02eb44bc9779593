"""How the IMU sits in the vehicle, and its biases, learned from the drive so far, about a second at a time."""

import math
from collections import deque

import numpy as np

from roadwitness.values import Array
from roadwitness.values.frames import pose_matrix, to_transform
from roadwitness.values.sensors import BASE_FRAME, GRAVITY_M_S2, Transform, Vector

GRAVITY_INTERVALS = 21
CAMBER_INTERVALS, MAX_CAMBER_M_S2 = 180, 1.0
QUIET_M_S2 = 0.5
TYPICAL_SPEED_M_S = 8.0
MEMORY_INTERVALS = 600
SMOOTHING_GAIN = 0.5
CONVERGED_RAD = math.radians(10)
MIN_EXCITATION = 3.0  # Sum of squared accelerations, (m/s2)^2: about one gentle stop or corner.
INTERVALS_PER_INDEPENDENT_SAMPLE = 3
MOVED_COSINE = math.cos(math.radians(25))
GYRO_BIAS_SIGMA_RAD_S = 0.04
GYRO_DRIFT_VARIANCE = 1e-8
SURPRISES_TO_RELEARN = 3


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def _vector(array: Array) -> Vector:
    x, y, z = array.tolist()
    return x, y, z


def _middle(points: Array) -> Array:
    """Near the geometric median, by Weiszfeld's steps. Unlike a median on each axis, it turns with the sensor."""
    middle = points.sum(axis=0) / len(points)
    for _ in range(3):
        weights = (np.square(points - middle).sum(axis=1) + 0.01) ** -0.5
        middle = weights @ points / weights.sum()
    return middle


class Mount:
    """The vehicle's axes, and the reading at rest (gravity plus bias), in the sensor's axes.

    Up is the median reading while driving is steady. Forward is the direction in which the reading best follows
    the change of speed and the centripetal acceleration: a least-squares rotation about up.
    """

    def __init__(self, rotation: Array | None = None) -> None:
        """`rotation` takes the sensor's axes to the vehicle's, when that is known."""
        self.state = "converging" if rotation is None else "given"
        self.up: Vector = (0.0, 0.0, 1.0)
        self.forward: Vector | None = None
        self.left: Vector | None = None
        self.rest: Vector | None = None
        self.yaw_bias_rad_s = 0.0
        self._rests: deque[Vector] = deque(maxlen=GRAVITY_INTERVALS)
        self._driving_rest, self._driving_intervals = np.zeros(3), 0
        self._smoothed: Array | None = None
        self._moments = np.zeros((6, 6))
        self._converged_up = self.up
        self._bias, self._bias_variance = 0.0, GYRO_BIAS_SIGMA_RAD_S**2
        self._surprises = 0
        if rotation is not None:
            self.forward, self.left, self.up = map(_vector, rotation)
            self.rest = _vector(rotation[2] * GRAVITY_M_S2)
            self._rests.append(self.rest)

    def transform(self, frame_id: str) -> Transform:
        axes = np.array([self.forward, self.left, self.up])
        return to_transform(BASE_FRAME, frame_id, pose_matrix(axes, (0.0, 0.0, 0.0)))

    def observe(
        self, accel: Vector, gyro: Vector | None, speed_m_s: float, speeding_m_s2: float, gps_turn_rad_s: float
    ) -> None:
        """Take the IMU's means over an interval, and what GPS made of it (NaN without)."""
        has_gps = math.isfinite(speed_m_s)
        turn_rad_s = dot(gyro, self.up) - self.yaw_bias_rad_s if gyro else gps_turn_rad_s
        lateral_m_s2 = (turn_rad_s if math.isfinite(turn_rad_s) else 0.0) * (
            speed_m_s if has_gps else TYPICAL_SPEED_M_S
        )
        longitudinal_m_s2 = speeding_m_s2 if has_gps else 0.0
        if has_gps and self.forward and self.left:
            x, y, z = (
                a - longitudinal_m_s2 * f - lateral_m_s2 * s
                for a, f, s in zip(accel, self.forward, self.left, strict=True)
            )
            # GPS lags, so the correction is poor just where a maneuver starts or ends.
            if math.hypot(longitudinal_m_s2, lateral_m_s2) < 4 * QUIET_M_S2:
                self._level((x, y, z), speed_m_s)
        elif math.hypot(longitudinal_m_s2, lateral_m_s2) < (QUIET_M_S2 if has_gps else 2 * QUIET_M_S2):
            self._level(accel, speed_m_s)
        if self.rest is None:
            return
        if gyro:
            self._learn_yaw_bias(accel, dot(gyro, self.up), speed_m_s, gps_turn_rad_s)
        if self.state != "given":
            sample = np.array([*accel, longitudinal_m_s2, lateral_m_s2, 1.0])
            if has_gps and self._smoothed is not None:
                # A phone's GPS lags by a varying second or two, which matters less over a few seconds.
                sample = self._smoothed + SMOOTHING_GAIN * (sample - self._smoothed)
            self._smoothed = sample
            self._learn_forward(sample)

    def _level(self, rest: Vector, speed_m_s: float) -> None:
        self._rests.append(rest)
        if not speed_m_s < 1:
            self._driving_intervals = min(self._driving_intervals + 1, CAMBER_INTERVALS)
            self._driving_rest += (rest - self._driving_rest) / self._driving_intervals
        middle = _middle(np.array(self._rests))
        if self.left and self._driving_intervals > GRAVITY_INTERVALS / 3:
            # A hill has to be followed, or it would pass for braking. Camber soon ends, and is then best forgotten.
            camber = float((middle - self._driving_rest) @ self.left)
            middle -= np.multiply(min(max(camber, -MAX_CAMBER_M_S2), MAX_CAMBER_M_S2), self.left)
        x, y, z = middle.tolist()
        self.rest, norm = (x, y, z), math.hypot(x, y, z)
        if self.state != "given" and norm > GRAVITY_M_S2 / 2:  # Otherwise the logger has removed gravity.
            self.up = (x / norm, y / norm, z / norm)

    def _learn_yaw_bias(self, accel: Vector, gyro_rad_s: float, speed_m_s: float, gps_turn_rad_s: float) -> None:
        assert self.rest
        self._bias_variance += GYRO_DRIFT_VARIANCE
        if standing := gps_turn_rad_s == 0 and speed_m_s < 1:
            seen, sigma = gyro_rad_s, 0.003
        elif math.isfinite(gps_turn_rad_s):
            seen, sigma = gyro_rad_s - gps_turn_rad_s, 0.005 + 0.15 / speed_m_s + abs(gps_turn_rad_s) / 2
        elif math.dist(accel, self.rest) < QUIET_M_S2 / 2 and abs(gyro_rad_s) < 3 * GYRO_BIAS_SIGMA_RAD_S:
            seen, sigma = gyro_rad_s, 0.04  # Nothing is felt, so the vehicle hardly turns.
        else:
            return
        surprise = (seen - self._bias) ** 2 / (self._bias_variance + sigma**2)
        self._surprises = self._surprises + 1 if standing and surprise > 9 else 0
        if self._surprises >= SURPRISES_TO_RELEARN:  # The bias has stepped, as it does when a driver calibrates.
            self._bias_variance, surprise = GYRO_BIAS_SIGMA_RAD_S**2, 0.0
        gain = self._bias_variance / (self._bias_variance + sigma**2 * max(1.0, surprise / 9))
        self._bias += gain * (seen - self._bias)
        self._bias_variance *= 1 - gain
        # Shrunk until it is significant, so that a good gyro is not spoilt by a noisy estimate.
        self.yaw_bias_rad_s = self._bias**3 / (self._bias**2 + 4 * self._bias_variance)

    def _learn_forward(self, sample: Array) -> None:
        if self.state == "estimated" and dot(self.up, self._converged_up) < MOVED_COSINE:
            self.state, self.forward, self.left = "converging", None, None
            self._moments[:] = 0
            self._driving_intervals = 0
        self._moments += np.outer(sample, sample) - self._moments / MEMORY_INTERVALS
        sums, count = self._moments[5, :5], self._moments[5, 5]
        scatter = self._moments[:5, :5] - np.outer(sums, sums) / count
        level = np.eye(3) - np.outer(self.up, self.up)
        direction = level @ scatter[:3, 3] + cross(_vector(scatter[:3, 4]), self.up)
        excitation, felt = scatter[3, 3] + scatter[4, 4], (level * scatter[:3, :3]).sum()
        explained = direction @ direction / max(excitation * felt, 1e-9)
        independent = (count - 2) / INTERVALS_PER_INDEPENDENT_SAMPLE
        if self.state == "converging":
            if (
                excitation < MIN_EXCITATION
                or independent < 1
                or 1 - explained > 2 * independent * explained * CONVERGED_RAD**2
            ):
                return
            self.state, self._converged_up = "estimated", self.up
        if excitation >= MIN_EXCITATION:
            self.forward = _vector(direction / np.linalg.norm(direction))
            self.left = cross(self.up, self.forward)
