# Sent when a warning starts, and again when it ends.
std_msgs/Header header
builtin_interfaces/Time start
bool active
string text
float32 peak_probability
Track track  # the evidence, as it stood at the start
Risk risk
