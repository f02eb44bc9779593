"""Sensor values as sensor_msgs, geometry_msgs, stereo_msgs and tf2_msgs."""

import math
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from roadwitness.messages.typestore import header, ros
from roadwitness.values.sensors import BASE_FRAME, CameraInfo, Disparity, Fix, Frame, Imu, Transforms, Velocity

EAST_NORTH_UP_FRAME = "map"
JPEG_QUALITY = 90
PNG_SIGNATURE = b"\x89PNG"
# sensor_msgs/Imu: all zeros is an unknown covariance, and a leading -1 says that the quantity is not given.
UNKNOWN_COVARIANCE = np.zeros(9)
NOT_GIVEN = np.array([-1.0, 0, 0, 0, 0, 0, 0, 0, 0])


def compressed(frame: Frame) -> Frame:
    """With a JPEG of its pixels, unless it came as a JPEG or PNG."""
    if frame.encoded:
        return frame
    return replace(
        frame, encoded=cv2.imencode(".jpg", frame.pixels, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()
    )


def compressed_image(frame: Frame) -> Any:
    return ros("sensor_msgs/CompressedImage")(
        header(frame.stamp_ns, frame.frame_id),
        "png" if frame.encoded.startswith(PNG_SIGNATURE) else "jpeg",
        np.frombuffer(frame.encoded, np.uint8),
    )


def image(frame: Frame) -> Any:
    (width, height), grey = frame.size, frame.pixels.ndim == 2
    stamped, data = header(frame.stamp_ns, frame.frame_id), np.ascontiguousarray(frame.pixels).ravel()
    return ros("sensor_msgs/Image")(stamped, height, width, "mono8" if grey else "bgr8", 0, data.size // height, data)


def camera_info(info: CameraInfo) -> Any:
    return ros("sensor_msgs/CameraInfo")(
        header(info.stamp_ns, info.frame_id),
        info.height,
        info.width,
        info.distortion_model,
        *(np.array(matrix, np.float64) for matrix in (info.d, info.k, info.r, info.p)),
        0,
        0,
        ros("sensor_msgs/RegionOfInterest")(0, 0, 0, 0, False),
    )


def imu(sample: Imu) -> Any:
    vector = ros("geometry_msgs/Vector3")
    return ros("sensor_msgs/Imu")(
        header(sample.stamp_ns, sample.frame_id),
        ros("geometry_msgs/Quaternion")(0.0, 0.0, 0.0, 1.0),
        NOT_GIVEN,
        vector(*sample.gyro_rad_s),
        NOT_GIVEN if math.isnan(sample.gyro_rad_s[0]) else UNKNOWN_COVARIANCE,
        vector(*sample.accel_m_s2),
        UNKNOWN_COVARIANCE,
    )


def nav_sat_fix(fix: Fix) -> Any:
    message, status = ros("sensor_msgs/NavSatFix"), ros("sensor_msgs/NavSatStatus")
    known = math.isfinite(fix.sigma_m)
    return message(
        header(fix.stamp_ns, BASE_FRAME),
        status(status.STATUS_FIX if math.isfinite(fix.latitude_deg) else status.STATUS_NO_FIX, status.SERVICE_GPS),
        fix.latitude_deg,
        fix.longitude_deg,
        fix.altitude_m,
        np.eye(3).ravel() * (fix.sigma_m**2 if known else 0.0),
        message.COVARIANCE_TYPE_APPROXIMATED if known else message.COVARIANCE_TYPE_UNKNOWN,
    )


def twist(velocity: Velocity) -> Any:
    """East and north when the heading is known; otherwise forward, in base_link."""
    vector = ros("geometry_msgs/Vector3")
    known = math.isfinite(velocity.heading_rad)
    angle = velocity.heading_rad if known else 0.0
    linear = vector(velocity.speed_m_s * math.cos(angle), velocity.speed_m_s * math.sin(angle), 0.0)
    return ros("geometry_msgs/TwistStamped")(
        header(velocity.stamp_ns, EAST_NORTH_UP_FRAME if known else BASE_FRAME),
        ros("geometry_msgs/Twist")(linear, vector(0.0, 0.0, 0.0)),
    )


def tf(value: Transforms) -> Any:
    vector, quaternion = ros("geometry_msgs/Vector3"), ros("geometry_msgs/Quaternion")
    return ros("tf2_msgs/TFMessage")(
        [
            ros("geometry_msgs/TransformStamped")(
                header(value.stamp_ns, link.parent),
                link.child,
                ros("geometry_msgs/Transform")(vector(*link.translation_m), quaternion(*link.rotation)),
            )
            for link in value.transforms
        ]
    )


def disparity_image(value: Disparity) -> Any:
    height, width = value.pixels.shape
    stamped = header(value.stamp_ns, value.frame_id)
    data = np.ascontiguousarray(value.pixels, "<f4").view(np.uint8).ravel()
    blind_columns = min(width, round(value.max_px))
    return ros("stereo_msgs/DisparityImage")(
        stamped,
        ros("sensor_msgs/Image")(stamped, height, width, "32FC1", 0, 4 * width, data),
        value.focal_px,
        value.baseline_m,
        ros("sensor_msgs/RegionOfInterest")(blind_columns, 0, height, width - blind_columns, False),
        0.0,
        value.max_px,
        1 / 8,
    )
