import math
import time
from contextlib import closing
from itertools import islice
from threading import Event

import numpy as np
import pytest
from devices import Chip, G, Host

from roadwitness.drivers.clock import now_ns
from roadwitness.drivers.driver import DeviceError
from roadwitness.drivers.gyro_bias import GyroBias
from roadwitness.drivers.imu import ImuDriver, ImuParams
from roadwitness.graph import topics

BIAS = np.radians([2.0, -1.0, 3.0])


def driver(**params):
    return ImuDriver(ImuParams(**{"calibration_s": 0} | params))


def take(samples, count):
    return [value for _, value in islice(samples, count)]


@pytest.mark.parametrize(
    ("identity", "chip", "accel_range_g", "gyro_range_deg_s"),
    [(0x71, "MPU-9250", 2, 250), (0x73, "MPU-9255", 8, 1000), (0x70, "MPU-6500", 16, 2000)],
)
def test_each_chip_and_range_reads_in_si_units(identity, chip, accel_range_g, gyro_range_deg_s):
    imu = driver(accel_range_g=accel_range_g, gyro_range_deg_s=gyro_range_deg_s)
    with Chip(lambda _: ((-3, 1, G), (0.1, -0.2, 0.5)), identity=identity, bias_deg_s=0).on_the_bus():
        (sample,) = take(imu.samples(Event()), 1)
    assert sample.accel_m_s2 == pytest.approx((-3, 1, G), abs=0.08)
    assert sample.gyro_rad_s == pytest.approx((0.1, -0.2, 0.5), abs=0.005)
    assert imu.details["chip"] == chip


def test_another_chip_a_wrong_address_and_a_missing_bus_are_named(tmp_path):
    with Chip(identity=0x68).on_the_bus(), pytest.raises(DeviceError, match="WHO_AM_I with 0x68"):
        take(driver().samples(Event()), 1)
    with Chip().on_the_bus(), pytest.raises(DeviceError, match="No IMU at 0x69"):
        take(driver(address=0x69).samples(Event()), 1)
    with pytest.raises(DeviceError, match="No such file"):
        take(driver(device=str(tmp_path / "i2c")).samples(Event()), 1)


def test_stamps_follow_the_time_of_sampling_when_the_chips_clock_is_off():
    start_s, start_ns = time.monotonic(), now_ns()
    with Chip(lambda t: ((0, 0, G), (t - start_s, 0, 0)), bias_deg_s=0, clock_error=0.02).on_the_bus():
        samples = take(driver(gyro_range_deg_s=2000).samples(Event()), 120)
    filter_delay_s = 0.0059
    errors_s = [(s.stamp_ns - start_ns) / 1e9 + filter_delay_s - s.gyro_rad_s[0] for s in samples[-40:]]
    assert abs(np.median(errors_s)) < 0.008  # Counting samples alone would be 20 ms off by now.
    assert np.diff([s.stamp_ns for s in samples]).min() > 0


def test_an_overflow_loses_samples_but_never_mixes_up_the_axes():
    imu = driver(rate_hz=200)
    with Chip().on_the_bus(), closing(imu.samples(Event())) as samples:
        before = take(samples, 3)
        time.sleep(0.3)
        after = take(samples, 60)
    assert [s.accel_m_s2 for s in after] == [pytest.approx((0, 0, G), abs=0.1)] * 60
    assert np.diff([s.stamp_ns for s in before + after]).max() > 0.25e9
    assert ("lost" in imu.warning, int(imu.details["fifo_overflows"]) > 0) == (True, True)


def test_it_keeps_its_bias_through_unplugging_and_a_power_dip():
    chip = Chip()
    with chip.on_the_bus(), Host(driver(calibration_s=0.3)) as host:
        assert host.more(topics.IMU, 1)[0].gyro_rad_s == pytest.approx((0, 0, 0), abs=0.005)
        chip.plugged = False
        assert "No IMU at 0x68 on /dev/i2c-1" in host.failure()
        chip.motion, chip.plugged = lambda _: ((0, 1, G), (0, 0, 0.04)), True
        assert host.more(topics.IMU, 70)[-1].gyro_rad_s == pytest.approx((0, 0, 0.04), abs=0.005)
        host.errors.clear()
        chip.power_on()
        assert "stopped sampling" in host.failure()
        host.more(topics.IMU, 5)
    assert np.diff([s.stamp_ns for s in host.on(topics.IMU)]).min() > 0


def feed(bias, turn_deg_s, shake_m_s2, seconds=6):
    rng = np.random.default_rng(1)
    for turn in np.broadcast_to(np.radians(turn_deg_s), seconds * 100):
        accel = np.array([0, 15 * turn, G]) + rng.normal(0, shake_m_s2, 3)
        bias.add(np.r_[accel, BIAS + np.array([0, 0, turn]) + rng.normal(0, 0.001, 3)])


@pytest.mark.parametrize(
    ("turn_deg_s", "shake_m_s2"),
    [(1.0, 0.3), (10.0, 0.02), (np.linspace(-4, 0, 600), 0.02)],
    ids=["rough", "tight", "easing"],
)
def test_a_start_in_a_turn_waits_for_a_standstill(turn_deg_s, shake_m_s2):
    bias = GyroBias(200)
    feed(bias, turn_deg_s, shake_m_s2)
    assert not bias.known
    feed(bias, 0, 0.08)
    assert bias.rad_s == pytest.approx(BIAS, abs=math.radians(0.02))


def test_a_long_smooth_bend_does_not_replace_the_bias_but_a_standstill_replaces_the_bend():
    bias = GyroBias(200)
    feed(bias, 1.5, 0.1)
    feed(bias, 0, 0.03)
    feed(bias, 1.5, 0.03, seconds=60)
    assert bias.rad_s == pytest.approx(BIAS, abs=math.radians(0.02))
