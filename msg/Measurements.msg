std_msgs/Header header
Viewpoint viewpoint
View view
Measurement[] objects
float32 turn_rad     # to the left since the last frame, as the image shows it; NaN when it does not
float32 unchanged_s  # how long the picture has been exactly the same
