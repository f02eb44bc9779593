"""Cameras: V4L2, a Raspberry Pi's CSI port, files and streams."""
