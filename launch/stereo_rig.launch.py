"""Two cameras, an MPU-9250 and an NMEA receiver."""

from launch import LaunchDescription
from roadwitness.ros.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("stereo_rig")
