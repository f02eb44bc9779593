"""The vehicle's own motion from IMU and GPS."""
