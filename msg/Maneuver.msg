std_msgs/Header header
string name
builtin_interfaces/Time start
builtin_interfaces/Time end
float32 peak
string unit       # of the peak
float32 severity  # the peak over its threshold
string direction  # left, right or empty
string source     # as in Motion
float32 speed_before_m_s
float32 speed_after_m_s
