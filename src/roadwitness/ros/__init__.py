"""The ROS 2 host: the only code that imports rclpy."""
