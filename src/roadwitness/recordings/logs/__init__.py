"""Logs of IMU and GPS."""
