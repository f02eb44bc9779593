string name
float32 points  # taken off 5
