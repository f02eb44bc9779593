# A crash pulse, sent about 0.1 s after it has died away, with what was known just before it. Unknown is NaN.
std_msgs/Header header
builtin_interfaces/Time start
builtin_interfaces/Time end
float32 delta_v_m_s           # horizontal; a lower bound when clipped or cut short
float32 direction_rad         # from which the blow came, anticlockwise from ahead; NaN while the IMU's mount is unknown
float32 peak_m_s2             # horizontal, averaged over 10 ms
bool clipped                  # the accelerometer reached the end of its range
bool cut_short                # samples stopped, or went missing, during the pulse
float32 sample_rate_hz
float32[] speeds_m_s          # of the vehicle at the start, and 1, 2, 3, 4 and 5 s before
string traffic_light          # the last colour seen in those seconds: red, yellow, green or unknown
Track[] other                 # the other party as last seen; empty when no track was about to touch the vehicle
float32 other_speed_m_s       # over the ground
