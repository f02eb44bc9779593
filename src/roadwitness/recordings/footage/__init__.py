"""A camera without calibration: a video, or a folder of frames."""
