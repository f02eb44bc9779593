"""The registers of an MPU-9250, after InvenSense's register map 1.4."""

import math
import time
from typing import Any

import numpy as np

from roadwitness.drivers.driver import DeviceError
from roadwitness.values import Array, nanoseconds
from roadwitness.values.sensors import GRAVITY_M_S2

SMPLRT_DIV, CONFIG, GYRO_CONFIG, ACCEL_CONFIG, ACCEL_CONFIG_2 = range(0x19, 0x1E)
FIFO_EN, INT_ENABLE, INT_STATUS, USER_CTRL, PWR_MGMT_1 = 0x23, 0x38, 0x3A, 0x6A, 0x6B
FIFO_COUNT, FIFO_DATA, WHO_AM_I = 0x72, 0x74, 0x75
RESET, BEST_CLOCK, ACCEL_AND_GYRO, FIFO_ON, FIFO_RESET, OVERFLOW = 0x80, 0x01, 0x78, 0x40, 0x04, 0x10

CHIPS = {0x71: "MPU-9250", 0x73: "MPU-9255", 0x70: "MPU-6500"}
ACCEL_LSB_PER_G = {2: 16384, 4: 8192, 8: 4096, 16: 2048}
GYRO_LSB_PER_DEG_S = {250: 131, 500: 65.5, 1000: 32.8, 2000: 16.4}
FILTER_HZ = (184, 92, 41, 20, 10, 5)
FILTER_DELAY_S = (0.0029, 0.0039, 0.0059, 0.0099, 0.01785, 0.03348)  # The gyro's.
RESET_S = 0.1
FRAME_BYTES, FIFO_BYTES = 12, 512
BLOCK_BYTES = 2 * FRAME_BYTES  # An SMBus read carries at most 32.


class Mpu9250:
    """Resets the chip, and starts it sampling into its FIFO. `bus` is an open smbus2.SMBus."""

    def __init__(self, bus: Any, address: int, rate_hz: float, accel_range_g: int, gyro_range_deg_s: int) -> None:
        self._bus, self._address = bus, address
        identity = bus.read_byte_data(address, WHO_AM_I)
        if identity not in CHIPS:
            raise DeviceError(
                f"The chip at {address:#x} answers WHO_AM_I with {identity:#04x}, so it is none of "
                f"{', '.join(CHIPS.values())}."
            )
        self.name = CHIPS[identity]
        period_ms = round(1000 / rate_hz)
        setting = next(n for n, corner_hz in enumerate(FILTER_HZ) if corner_hz <= 500 / period_ms)
        self.period_ns, self.delay_ns = period_ms * 1_000_000, nanoseconds(FILTER_DELAY_S[setting])
        self._scale = np.repeat(
            [GRAVITY_M_S2 / ACCEL_LSB_PER_G[accel_range_g], math.radians(1 / GYRO_LSB_PER_DEG_S[gyro_range_deg_s])], 3
        )
        self._write(PWR_MGMT_1, RESET)
        time.sleep(RESET_S)
        self._write(PWR_MGMT_1, BEST_CLOCK)
        self._write(CONFIG, setting + 1)
        self._write(ACCEL_CONFIG_2, setting + 1)
        self._write(SMPLRT_DIV, period_ms - 1)
        self._write(GYRO_CONFIG, list(GYRO_LSB_PER_DEG_S).index(gyro_range_deg_s) << 3)
        self._write(ACCEL_CONFIG, list(ACCEL_LSB_PER_G).index(accel_range_g) << 3)
        self._write(INT_ENABLE, OVERFLOW)
        self._write(FIFO_EN, ACCEL_AND_GYRO)
        self._restart_fifo()

    def _write(self, register: int, value: int) -> None:
        self._bus.write_byte_data(self._address, register, value)

    def _read(self, register: int, count: int) -> bytes:
        return bytes(self._bus.read_i2c_block_data(self._address, register, count))

    def _restart_fifo(self) -> None:
        self._write(USER_CTRL, FIFO_RESET)
        self._read(INT_STATUS, 1)  # Reading clears it.
        self._write(USER_CTRL, FIFO_ON)

    def drain(self) -> Array | None:
        """A row of m/s2 and rad/s for each waiting sample. None after an overflow, which tears the frames apart."""
        count = min(int.from_bytes(self._read(FIFO_COUNT, 2), "big"), FIFO_BYTES)
        whole = count - count % FRAME_BYTES
        data = b"".join(self._read(FIFO_DATA, min(BLOCK_BYTES, whole - done)) for done in range(0, whole, BLOCK_BYTES))
        if count == FIFO_BYTES or self._read(INT_STATUS, 1)[0] & OVERFLOW:
            self._restart_fifo()
            return None
        return np.frombuffer(data, ">i2").reshape(-1, 6) * self._scale
