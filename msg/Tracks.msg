std_msgs/Header header
Viewpoint viewpoint
View view
float32 ego_speed_m_s       # each of the three is NaN when unknown
float32 ego_accel_m_s2
float32 ego_yaw_rate_rad_s
Track[] objects
Measurement[] signals       # traffic lights and stop signs, which are not tracked
