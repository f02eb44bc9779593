"""Standard messages of ROS 1 and ROS 2 as sensor values."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np
from rosbags.image import image_to_cvimage
from rosbags.image.image import to_cvtype

from roadwitness.messages.standard import EAST_NORTH_UP_FRAME
from roadwitness.messages.typestore import nanoseconds_of
from roadwitness.values import Array
from roadwitness.values.sensors import CameraInfo, Disparity, Fix, Imu, Transform, Transforms, Vector, Velocity

# nmea_navsat_driver gives east and north under the receiver's own frame name.
EAST_NORTH_FRAMES = (EAST_NORTH_UP_FRAME, "gps", "enu", "earth", "world")
SAME_ENCODING = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8", "16UC1": "mono16"}


def stamp_of(message: Any) -> int:
    return nanoseconds_of(message.header.stamp if hasattr(message, "header") else message.timestamp)


def frame_of(message: Any) -> str:
    return getattr(message, "header", message).frame_id.lstrip("/")


def is_rectified(image_topic: str) -> bool:
    return "rect" in image_topic.rpartition("image")[2]


def _vector(vector: Any, covariance: Array) -> Vector:
    return (math.nan, math.nan, math.nan) if covariance[0] == -1 else (vector.x, vector.y, vector.z)


def imu(message: Any, stamp_ns: int) -> Imu:
    accel = _vector(message.linear_acceleration, message.linear_acceleration_covariance)
    return Imu(stamp_ns, accel, _vector(message.angular_velocity, message.angular_velocity_covariance))


def fix(message: Any, stamp_ns: int) -> Fix:
    if message.status.status == -1:
        return Fix(stamp_ns, math.nan, math.nan)
    variance = float(message.position_covariance[0]) if message.position_covariance_type else 0.0
    return Fix(
        stamp_ns,
        message.latitude,
        message.longitude,
        message.altitude,
        math.sqrt(variance) if variance > 0 else math.nan,
    )


def velocity(message: Any, stamp_ns: int) -> Velocity:
    """From a twist or an odometry message, whose twist is in the vehicle's own axes."""
    linear = getattr(message.twist, "twist", message.twist).linear
    east_north = frame_of(message) in EAST_NORTH_FRAMES and not hasattr(message, "child_frame_id")
    return Velocity(
        stamp_ns, math.hypot(linear.x, linear.y), math.atan2(linear.y, linear.x) if east_north else math.nan
    )


def camera_info(message: Any, frame_id: str, *, rectified: bool) -> CameraInfo | None:
    """For the images as they are sent, with binning and region applied. None from a driver without calibration."""
    if message is None:
        return None
    k, p, r, d = (
        np.array(getattr(message, name, None) if hasattr(message, name) else getattr(message, name.upper()))
        for name in "kprd"
    )
    if not (k[0] > 0 and np.isfinite([*k, *p, *r, *d]).all()):
        return None
    k, p = k.reshape(3, 3), p.reshape(3, 4) if p[0] > 0 else np.c_[k.reshape(3, 3), np.zeros(3)]
    roi, bin_x, bin_y = message.roi, message.binning_x or 1, message.binning_y or 1
    crop = np.array([[1 / bin_x, 0, -roi.x_offset / bin_x], [0, 1 / bin_y, -roi.y_offset / bin_y], [0, 0, 1]])
    k, p = crop @ (p[:, :3] if rectified else k), crop @ p
    size = ((roi.width or message.width) // bin_x, (roi.height or message.height) // bin_y)
    info = CameraInfo(0, frame_id, *size, tuple(k.ravel().tolist()), tuple(p.ravel().tolist()))
    if rectified:
        return info
    return CameraInfo(
        0,
        frame_id,
        *size,
        info.k,
        info.p,
        tuple(r.tolist()) if r.any() else info.r,
        tuple(d.tolist()),
        message.distortion_model,
    )


def transforms(message: Any) -> Transforms:
    links = []
    for link in message.transforms:
        move, turn = link.transform.translation, link.transform.rotation
        links.append(
            Transform(
                frame_of(link),
                link.child_frame_id.lstrip("/"),
                (move.x, move.y, move.z),
                (turn.x, turn.y, turn.z, turn.w),
            )
        )
    return Transforms(0, tuple(links))


def pixels_of(encoding: str, width: int, height: int, step: int, big_endian: bool, data: Array) -> Array:
    """8-bit grey or BGR from a raw image, whose rows may be padded."""
    encoding = SAME_ENCODING.get(encoding, encoding)
    bits, _, _, channels = to_cvtype(encoding)
    rows = height * 3 // 2 if encoding in ("nv12", "nv21") else height
    packed = np.ascontiguousarray(data[: rows * step].reshape(rows, step)[:, : width * channels * bits // 8])
    image: Any = SimpleNamespace(
        encoding=encoding, width=width, height=rows, is_bigendian=big_endian, data=packed.ravel()
    )
    return image_to_cvimage(image, "mono8" if encoding.startswith("mono") else "bgr8")


def disparity(message: Any) -> Disparity:
    image = message.image
    pixels = image.data.view("<f4").reshape(image.height, image.width)
    return Disparity(stamp_of(message), frame_of(message), pixels, message.f, message.t, message.max_disparity)
