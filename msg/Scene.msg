# The micro-events of one frame.
std_msgs/Header header
View view
string road_type               # highway, city_street, residential or unknown
string traffic_light           # red, yellow, green or unknown
float32 collision_probability  # the highest among the tracks
Neighbour[] neighbours
Factor[] factors
