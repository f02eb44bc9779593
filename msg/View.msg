# What the camera can show.
string state     # clear, hazy, dark, blocked, stale or absent
string lighting  # day, dusk, night or unknown
string weather   # clear, overcast, rain, snow, fog or unknown
