"""An MPU-9250 on I2C."""

from collections.abc import Iterator
from threading import Event

import numpy as np
from pydantic import field_validator

from roadwitness.drivers.clock import now_ns
from roadwitness.drivers.driver import SILENT_S, DeviceError, Driver
from roadwitness.drivers.gyro_bias import GyroBias
from roadwitness.drivers.mpu9250 import ACCEL_LSB_PER_G, GYRO_LSB_PER_DEG_S, Mpu9250
from roadwitness.graph import topics
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.topics import Published
from roadwitness.values import nanoseconds
from roadwitness.values.sensors import Imu

POLL_S = 0.02
CLOCK_GAIN = 0.2
OVERFLOW_SHOWN_NS = nanoseconds(5.0)


def _one_of(value: int, allowed: list[int]) -> int:
    if value not in allowed:
        raise ValueError(f"the chip offers {', '.join(map(str, allowed))}")
    return value


class ImuParams(Params):
    device: str = option("/dev/i2c-1", "The I2C bus")
    address: int = number(0x68, "", 0x68, 0x69, "104 (0x68), or 105 (0x69) with AD0 high")
    rate_hz: float = number(100.0, "Hz", 10, 500, "Rounded to a period of whole milliseconds")
    accel_range_g: int = number(16, "g", 2, 16, "2, 4, 8 or 16; an impact needs the widest")
    gyro_range_deg_s: int = number(500, "deg/s", 250, 2000, "250, 500, 1000 or 2000")
    calibration_s: float = number(2.0, "s", 0, 30, "Standstill that measures the gyro's bias; 0 leaves the bias in")

    @field_validator("accel_range_g")
    @classmethod
    def _accel_range(cls, value: int) -> int:
        return _one_of(value, list(ACCEL_LSB_PER_G))

    @field_validator("gyro_range_deg_s")
    @classmethod
    def _gyro_range(cls, value: int) -> int:
        return _one_of(value, list(GYRO_LSB_PER_DEG_S))


class ImuDriver(Driver[ImuParams]):
    """The first `calibration_s` are not published, so that a start at rest shows no bias at all."""

    name = "imu"
    params_type = ImuParams
    outputs = (topics.IMU,)

    def __init__(self, params: ImuParams) -> None:
        super().__init__(params)
        self._bias = GyroBias(max(round(params.calibration_s * params.rate_hz), 10)) if params.calibration_s else None
        self._overflows, self._overflow_ns = 0, -OVERFLOW_SHOWN_NS

    def samples(self, stopping: Event) -> Iterator[Published]:
        import smbus2  # Linux only.

        params = self.params
        try:
            with smbus2.SMBus() as bus:
                bus.open(params.device)
                chip = Mpu9250(bus, params.address, params.rate_hz, params.accel_range_g, params.gyro_range_deg_s)
                self.details["chip"] = chip.name
                yield from self._poll(chip, stopping)
        except OSError as error:
            raise DeviceError(f"No IMU at {params.address:#x} on {params.device}: {error.strerror}.") from error

    def _poll(self, chip: Mpu9250, stopping: Event) -> Iterator[Published]:
        last_ns = now_ns()
        while not stopping.wait(POLL_S):
            read_ns, rows = now_ns(), chip.drain()
            if rows is None:
                self._overflows, self._overflow_ns, last_ns = self._overflows + 1, read_ns, now_ns()
            elif len(rows):
                # The chip's oscillator is off by up to 2%, and polling jitters: count its samples, and steer gently.
                counted_ns = len(rows) * chip.period_ns
                late_ns = read_ns - chip.period_ns // 2 - last_ns - counted_ns
                step_ns = round(max(counted_ns + CLOCK_GAIN * late_ns, counted_ns / 2) / len(rows))
                for row in rows:
                    last_ns += step_ns
                    if self._bias:
                        self._bias.add(row)
                        if not self._bias.tried:
                            continue
                    gyro = row[3:] - self._bias.rad_s if self._bias else row[3:]
                    yield topics.IMU, Imu(last_ns - chip.delay_ns, tuple(row[:3].tolist()), tuple(gyro.tolist()))
            elif read_ns - last_ns > nanoseconds(SILENT_S):
                raise DeviceError(f"The {chip.name} on {self.params.device} stopped sampling, as after a power dip.")
            self._report(read_ns)

    def _report(self, stamp_ns: int) -> None:
        bias = self._bias
        self.details["fifo_overflows"] = str(self._overflows)
        if bias and bias.known:
            self.details["gyro_bias_deg_s"] = " ".join(f"{value:.2f}" for value in np.degrees(bias.rad_s))
        if stamp_ns - self._overflow_ns < OVERFLOW_SHOWN_NS:
            self.warning = "Samples were lost, because the FIFO was not read in time."
        elif bias and not bias.known:
            self.warning = f"The gyro's bias is unknown until the vehicle stands for {self.params.calibration_s:g} s."
        else:
            self.warning = ""
