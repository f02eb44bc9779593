# A stretch of driving that ends at the header's stamp.
std_msgs/Header header
builtin_interfaces/Time start
float32 score         # 1 (worst) to 5; NaN when the vehicle's motion is unknown
ScoreTerm[] terms
float32 earlier_mean  # of the scores before this one
string change         # worse, better or empty
bool calm             # no maneuver took place in it
string camera         # as in Cause
float32 start_speed_m_s
float32 end_speed_m_s
float32 lowest_speed_m_s
float32 highest_speed_m_s
float32 turn_rad
string traffic_light
Neighbour[] neighbours
Factor[] factors      # ranked, when the score changed
