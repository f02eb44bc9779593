std_msgs/Header header
Viewpoint viewpoint
View view
Measurement[] objects
