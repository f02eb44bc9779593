"""The vehicle's own motion from IMU, wheels and GPS."""
