"""Values as CDR bytes."""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from roadwitness.graph.topics import IMU, TF, UNCOMPRESSED, Topic
from roadwitness.messages import diagnostic, own, standard, visual
from roadwitness.messages.typestore import STORE, ros, time
from roadwitness.values import SECOND_NS
from roadwitness.values.sensors import Imu, Transform, Transforms

VECTOR_BYTES, POSE_BYTES, COVARIANCE_BYTES = 3 * 8, 7 * 8, 9 * 8
STANDARD: dict[str, Callable[[Any], Any]] = {
    "diagnostic_msgs/msg/DiagnosticArray": diagnostic.to_message,
    "nav_msgs/msg/Path": visual.path,
    "rosgraph_msgs/msg/Clock": lambda clock: ros("rosgraph_msgs/Clock")(time(clock.stamp_ns)),
    "sensor_msgs/msg/PointCloud2": visual.point_cloud,
    "std_msgs/msg/String": visual.string,
    "geometry_msgs/msg/TwistStamped": standard.twist,
    "sensor_msgs/msg/CameraInfo": standard.camera_info,
    "sensor_msgs/msg/CompressedImage": standard.compressed_image,
    "sensor_msgs/msg/Image": standard.image,
    "sensor_msgs/msg/Imu": standard.imu,
    "sensor_msgs/msg/NavSatFix": standard.nav_sat_fix,
    "stereo_msgs/msg/DisparityImage": standard.disparity_image,
    "tf2_msgs/msg/TFMessage": standard.tf,
    "visualization_msgs/msg/ImageMarker": visual.image_marker,
    "visualization_msgs/msg/MarkerArray": visual.marker_array,
}


@dataclass(frozen=True, slots=True)
class Encoded:
    """Stands in for a value that arrived as CDR and is only passed on."""

    stamp_ns: int
    data: bytes


@cache
def _imu_layout(frame_id: str, has_gyro: bool) -> tuple[struct.Struct, tuple[bytes, ...]]:
    """The bytes of an Imu message around its stamp, its rates and its accelerations, cut from a serialised one."""
    blank = Imu(0, (0.0,) * 3, (0.0 if has_gyro else math.nan,) * 3, frame_id)
    data = bytes(STORE.serialize_cdr(standard.imu(blank), IMU.message_type, little_endian=True))
    rates = len(data) - 2 * (VECTOR_BYTES + COVARIANCE_BYTES)
    parts = (data[:4], data[12:rates], data[rates + VECTOR_BYTES :][:COVARIANCE_BYTES], data[-COVARIANCE_BYTES:])
    return struct.Struct("<{}siI{}s3d{}s3d{}s".format(*map(len, parts))), parts


@cache
def _link_layout(parent: str, child: str) -> tuple[struct.Struct, tuple[bytes, bytes]]:
    """The same for a TFMessage of one link, around its stamp and its pose."""
    blank = Transforms(0, (Transform(parent, child, (0.0,) * 3, (0.0,) * 4),))
    data = bytes(STORE.serialize_cdr(standard.tf(blank), TF.message_type, little_endian=True))
    parts = data[:8], data[16:-POSE_BYTES]
    return struct.Struct("<{}siI{}s7d".format(*map(len, parts))), parts


def encode(topic: Topic[Any], value: Any) -> bytes | memoryview:
    if type(value) is Encoded:
        return value.data
    if topic is IMU:  # Most messages of a recording are these, and all that differs between them is eight numbers.
        layout, (start, head, middle, tail) = _imu_layout(value.frame_id, not math.isnan(value.gyro_rad_s[0]))
        return layout.pack(
            start, *divmod(value.stamp_ns, SECOND_NS), head, *value.gyro_rad_s, middle, *value.accel_m_s2, tail
        )
    if topic is TF and len(value.transforms) == 1:
        (link,) = value.transforms
        layout, (start, head) = _link_layout(link.parent, link.child)
        return layout.pack(start, *divmod(value.stamp_ns, SECOND_NS), head, *link.translation_m, *link.rotation)
    return STORE.serialize_cdr(_converter(topic)(value), topic.message_type)


@cache
def _converter(topic: Topic[Any]) -> Callable[[Any], Any]:
    return STANDARD.get(topic.message_type) or own.converters(topic.message_type, topic.frame_id)[0]


def decode_result(topic: Topic[Any], data: bytes) -> Any:
    """The value in a message of one of the project's own types."""
    return own.converters(topic.message_type, topic.frame_id)[1](STORE.deserialize_cdr(data, topic.message_type))


def wire_form(topic: Topic[Any], value: Any) -> Topic[Any]:
    """The topic on which this value travels: an image that came uncompressed stays so."""
    return UNCOMPRESSED[topic] if topic in UNCOMPRESSED and not value.encoded else topic


@cache
def definition(message_type: str) -> str:
    """The type with all that it includes, as a bag or a viewer wants it."""
    return STORE.generate_msgdef(message_type, ros_version=2)[0]
