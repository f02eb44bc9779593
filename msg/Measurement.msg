# A detection placed relative to the camera, in the vehicle's axes.
Detection detection
string source                   # stereo or mono
float32 range_m                 # forward to the object's nearest point
float32 range_variance_m2
float32 lateral_m               # to the object's centre, left positive
float32 lateral_variance_m2     # beyond what the range's variance causes
float32 height_ratio            # height over range, from the box; NaN when the image cuts it off
float32 disparity_px            # NaN for mono
float32 disparity_variance_px2
