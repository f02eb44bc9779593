"""A USB camera, or any other V4L2 device."""

import os
from collections.abc import Iterator
from threading import Event

import cv2

from roadwitness.drivers.camera.shots import Request, Shot
from roadwitness.drivers.clock import from_monotonic_ns
from roadwitness.drivers.driver import DeviceError

MJPEG = cv2.VideoWriter.fourcc(*"MJPG")


def shots(device: str, request: Request, stopping: Event) -> Iterator[Shot]:
    try:
        os.close(os.open(device, os.O_RDWR | os.O_NONBLOCK))  # OpenCV would not say why it failed.
    except OSError as error:
        raise DeviceError(f"No camera at {device}: {error.strerror}.") from error
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
    try:
        if not capture.isOpened():
            raise DeviceError(f"{device} is in use, or captures no video. A Raspberry Pi's CSI camera is `csi`.")
        capture.set(cv2.CAP_PROP_FOURCC, MJPEG)  # Two uncompressed cameras do not fit through one USB 2 port.
        for name, value in zip((cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT), request.size or (), strict=False):
            capture.set(name, value)
        capture.set(cv2.CAP_PROP_FPS, request.rate_hz)
        as_jpeg = capture.get(cv2.CAP_PROP_FOURCC) == MJPEG and capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        while not stopping.is_set():
            grabbed, data = capture.read()
            if not grabbed:
                raise DeviceError(f"{device} gives no more frames.")
            stamp_ns = from_monotonic_ns(round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6))
            yield Shot.of_jpeg(stamp_ns, data.tobytes()) if as_jpeg else Shot.of_pixels(stamp_ns, data.view)
    finally:
        capture.release()
