"""Decoding 8-bit RGB PNG, as KITTI's, in 40% of OpenCV's time."""
