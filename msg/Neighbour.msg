int32 track_id
string label
string role  # lead, ahead, oncoming, crossing, stationary or nearby
float32 gap_m
float32 closing_speed_m_s
