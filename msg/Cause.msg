std_msgs/Header header
Maneuver maneuver
string attribution  # surroundings, no_cause_seen or unknown
string camera       # just before the maneuver: clear, hazy, dark, blocked, stale or absent
Factor[] factors    # root cause first
int32[2] som_cell   # row and column of the best matching unit
