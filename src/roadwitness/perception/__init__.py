"""From pixels, IMU and GPS to tracked objects and the vehicle's own motion."""
