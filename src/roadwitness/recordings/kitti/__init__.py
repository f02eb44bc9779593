"""The KITTI raw, tracking and odometry layouts."""
