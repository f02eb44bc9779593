"""Calibrating cameras from a checkerboard, and mounts and timing from a drive."""
