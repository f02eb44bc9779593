"""Conversion between the stages' values and ROS messages."""
