# A maneuver or micro-event that was observed, with its evidence. A number that does not apply is NaN.
string name
float32 strength  # 0 to 1
builtin_interfaces/Time seen
string signal     # what showed it: camera, setting, or a source as in Motion
int32 track_id    # -1 when it concerns no track
string detail     # the object's label, or the kind of road, weather or visibility
float32 distance_m
float32 speed_m_s
float32 accel_m_s2
bool brake_lights
float32 weight    # its share in an explanation, 0 to 1
