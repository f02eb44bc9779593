"""Averaging, smoothing and integrating the sensors' readings."""

import math

from roadwitness.values.sensors import Vector

QUIET_SHAKE_M_S2, SHAKE_TIME_S = 0.5, 2.0  # Shake is the mean step from one sample to the next.
MIN_CUTOFF_SHARE = 0.1  # Of the sample rate.


class Mean:
    """Running mean of accelerometer and gyro."""

    def __init__(self) -> None:
        self._rows: list[tuple[float, ...]] = []

    def __bool__(self) -> bool:
        return bool(self._rows)

    def add(self, accel: Vector, gyro: Vector) -> None:
        self._rows.append(accel + gyro)

    def take(self) -> tuple[Vector, Vector]:
        rows, self._rows = self._rows, []
        ax, ay, az, gx, gy, gz = map(sum, zip(*rows, strict=True))
        count = len(rows)
        return (ax / count, ay / count, az / count), (gx / count, gy / count, gz / count)


class LowPass:
    """Two first-order sections over accelerometer and gyro, which start from the first sample.

    A slow logger folds vibration down into the band of driving, so its corner drops as it shakes more.
    """

    def __init__(self, cutoff_hz: float) -> None:
        self._cutoff_hz = cutoff_hz
        self._sections: tuple[list[float], list[float]] | None = None
        self._last: list[float] | None = None
        self._shake_m_s2 = 0.0

    def update(self, sample: list[float], elapsed_s: float) -> list[float]:
        cutoff_hz = self._cutoff_hz
        if cutoff_hz * elapsed_s > MIN_CUTOFF_SHARE:
            cutoff_hz = max(cutoff_hz * self._steadiness(sample[:3], elapsed_s), MIN_CUTOFF_SHARE / elapsed_s)
        gain = -math.expm1(-math.tau * cutoff_hz * elapsed_s)
        first, second = self._sections or (sample, sample)
        first = [old + gain * (new - old) for old, new in zip(first, sample, strict=True)]
        second = [old + gain * (new - old) for old, new in zip(second, first, strict=True)]
        self._sections = first, second
        return second

    def _steadiness(self, accel: list[float], elapsed_s: float) -> float:
        # Limited, so that the one step with which a maneuver starts does not count as vibration.
        step_m_s2 = min(math.dist(accel, self._last or accel), 3 * self._shake_m_s2 + QUIET_SHAKE_M_S2)
        self._last = accel
        self._shake_m_s2 += (step_m_s2 - self._shake_m_s2) * elapsed_s / SHAKE_TIME_S
        return (QUIET_SHAKE_M_S2 / max(self._shake_m_s2, QUIET_SHAKE_M_S2)) ** 2


class Pose:
    """Dead reckoning. It stands still while the speed is unknown, and goes straight while the rate of turn is."""

    def __init__(self) -> None:
        self.x_m = self.y_m = self.yaw_rad = 0.0

    def advance(self, distance_m: float, turn_rad: float) -> None:
        turn_rad = turn_rad if math.isfinite(turn_rad) else 0.0
        if math.isfinite(distance_m):
            self.x_m += distance_m * math.cos(self.yaw_rad + turn_rad / 2)
            self.y_m += distance_m * math.sin(self.yaw_rad + turn_rad / 2)
        self.yaw_rad += turn_rad
