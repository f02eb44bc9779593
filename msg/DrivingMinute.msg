std_msgs/Header header
builtin_interfaces/Time start
builtin_interfaces/Time end
string label         # normal, abnormal or too_little_data; no_model once, when there is nothing to score against
float32 abnormality  # higher is worse; by the default method, 1 is usual in the fleet
string text          # why, unless it is normal
