std_msgs/Header header
float32 path_step_s
Risk[] objects  # in the order of the Tracks with the same stamp
