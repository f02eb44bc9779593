"""A gyro's bias, from the moments when the vehicle stands."""

import math

import numpy as np

from roadwitness.values import Array
from roadwitness.values.sensors import GRAVITY_M_S2

STILL_ACCEL_M_S2 = 0.15  # Standard deviations: an idling engine stays below them, and a road does not.
STILL_GYRO_RAD_S = math.radians(0.4)
MAX_WANDER_RAD_S = math.radians(0.15)
MAX_GRAVITY_ERROR_M_S2 = 1.0
MAX_BIAS_RAD_S = math.radians(5.5)  # The data sheet allows 5.
MAX_DRIFT_RAD_S = math.radians(0.5)
MUCH_QUIETER = 0.7


class GyroBias:
    """A steady turn reads like a bias, but it shakes, wanders, or is more than the chip's bias or its drift can be."""

    def __init__(self, window: int) -> None:
        self.rad_s: Array = np.zeros(3)
        self.known = False
        self.tried = False
        self._window = window
        self._rows: list[Array] = []
        self._shake_m_s2 = math.inf

    def add(self, row: Array) -> None:
        """Take one reading of accelerometer and gyro."""
        self._rows.append(row)
        if len(self._rows) < self._window:
            return
        rows, self._rows, self.tried = np.array(self._rows), [], True
        accel, gyro = rows[:, :3], rows[:, 3:]
        shake_m_s2, mean = accel.std(axis=0).max(), gyro.mean(axis=0)
        still = (
            shake_m_s2 < STILL_ACCEL_M_S2
            and gyro.std(axis=0).max() < STILL_GYRO_RAD_S
            and np.abs(gyro[: len(gyro) // 2].mean(axis=0) - mean).max() < MAX_WANDER_RAD_S
            and abs(np.linalg.norm(accel.mean(axis=0)) - GRAVITY_M_S2) < MAX_GRAVITY_ERROR_M_S2
            and np.abs(mean).max() < MAX_BIAS_RAD_S
        )
        if still and shake_m_s2 < MUCH_QUIETER * self._shake_m_s2:
            self.rad_s, self.known, self._shake_m_s2 = mean, True, shake_m_s2
        elif still and np.abs(mean - self.rad_s).max() < MAX_DRIFT_RAD_S:
            self.rad_s = self.rad_s + (mean - self.rad_s) / 4
