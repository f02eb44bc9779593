# One object in one image.
string label    # car, truck, bus, motorcycle, cyclist, pedestrian, animal, traffic_light or stop_sign
float32 score
float32[4] box  # x1, y1, x2, y2 in pixels of the input image
string lamp     # traffic light: red, yellow, green; vehicle: braking, unlit; otherwise unknown
