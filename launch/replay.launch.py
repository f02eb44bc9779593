"""A recording in place of the sensors: KITTI, BDD100K, a video or a bag."""

from launch import LaunchDescription
from roadwitness.ros.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe("stereo_rig", replaying=True)
