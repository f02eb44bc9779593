int32 track_id
string intention                  # left, front or right: the object's own sideways travel over the next second
float32[3] intention_probability  # left, front, right
float32 collision_probability     # within 2.5 s
float32[6] table                  # collision and left, front, right; then no collision and left, front, right
float32 ttc_s                     # from the bumper; NaN when the object is not on a collision course
float32 gap_m                     # forward from the bumper
float32 closing_speed_m_s
float32 path_offset_m             # of its centre from the vehicle's predicted path, left positive
float32 path_drift_m_s            # how fast that offset changes
float32 path_sigma_m              # how unsure that path is, at the object
float32 path_clearance_m          # between its side and the strip that the vehicle sweeps; negative inside
float32 miss_m                    # that clearance at the moment the vehicle gets there
float32[] paths_m                 # x, y in base_link at each step, for left, then front, then right
