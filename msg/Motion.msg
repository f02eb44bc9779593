# The vehicle's own motion, low-passed, without gravity or bias. Unknown is NaN.
std_msgs/Header header
string source                  # what was there, joined by +: imu or accelerometer, wheel, gps
string mount                   # of the IMU: given, estimated, converging or none
float32 speed_m_s
float32 forward_accel_m_s2
float32 left_accel_m_s2
float32 horizontal_accel_m_s2  # magnitude, known before the mount is
float32 jolt_m_s2              # largest vertical acceleration since the last message
float32 yaw_rate_rad_s
float64 x_m                    # dead reckoning in odom; it stands still while speed is unknown
float64 y_m
float64 yaw_rad                # not wrapped
