# One road user, in base_link.
int32 track_id
string label
float32 score
float32[4] box            # x1, y1, x2, y2 in pixels of the input image
string source             # of the last range: stereo or mono
float32 age_s
float32 unseen_s          # above 0 while the track is carried through an occlusion
float32 x_m               # nearest point
float32 y_m               # centre
float32 vx_m_s            # over the ground; relative to the vehicle while its speed is unknown
float32 vy_m_s
float32 ax_m_s2
float32[25] covariance    # of x, y, vx, vy, ax, row-major
float32 heading_rad       # direction of travel; NaN while the object is not clearly moving
float32 heading_variance_rad2
float32 height_m
string lamp               # braking, unlit or unknown
