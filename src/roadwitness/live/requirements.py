"""The ROS packages that the nodes need."""

from importlib.util import find_spec

from roadwitness.errors import InputError

PACKAGES = (
    *("rclpy", "diagnostic_msgs", "geometry_msgs", "nav_msgs", "rosgraph_msgs", "sensor_msgs", "std_msgs"),
    *("stereo_msgs", "tf2_msgs", "visualization_msgs", "roadwitness_msgs"),
)


def require_ros() -> None:
    if missing := [package for package in PACKAGES if find_spec(package) is None]:
        raise InputError(
            f"The live graph needs ROS 2's {', '.join(missing[:1] if 'rclpy' in missing else missing)}. With ROS, run "
            "`colcon build` in the workspace and source its install/setup.bash. Without ROS, on x86-64 Linux, run "
            "`make ros` in the roadwitness checkout."
        )
