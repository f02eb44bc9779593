"""The drivers, by name."""

from typing import Any

from roadwitness.drivers.camera.mono import CameraDriver
from roadwitness.drivers.camera.stereo import StereoDriver
from roadwitness.drivers.driver import Driver
from roadwitness.drivers.gps import GpsDriver
from roadwitness.drivers.imu import ImuDriver
from roadwitness.drivers.mounts import MountsDriver

DRIVERS: dict[str, type[Driver[Any]]] = {
    driver.name: driver for driver in (ImuDriver, GpsDriver, CameraDriver, StereoDriver, MountsDriver)
}
