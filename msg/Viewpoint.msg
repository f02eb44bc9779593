# Where the left camera is in base_link, and a pinhole approximation of its input image.
float32 x_m
float32 y_m
float32 z_m
float32 focal_px
float32 ahead_column_px
float32 horizon_row_px
uint32 width
uint32 height
bool calibrated  # false when the field of view is assumed, so that every range is approximate
