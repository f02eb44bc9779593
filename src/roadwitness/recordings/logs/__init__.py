"""Logs of IMU and GPS."""

KNOT_M_S = 1852 / 3600
