"""Sensors on a vehicle, as sources of stamped values. Nothing here imports ROS."""
