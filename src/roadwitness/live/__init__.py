"""Running on a vehicle, apart from what needs ROS."""
