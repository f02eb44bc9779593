<?xml version="1.0"?>
<package format="3">
  <name>roadwitness</name>
  <version>0.4.0</version>
  <description>Vehicle perception from cameras, an IMU and a GPS</description>
  <maintainer email="roadwitness@example.org">The roadwitness project</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <!-- The Python libraries come from pip, as docs/vehicle.md says: few of them have a rosdep key. -->
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>roadwitness_msgs</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>stereo_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <export><build_type>ament_cmake</build_type></export>
</package>
