"""Values as CDR bytes."""

from collections.abc import Callable
from typing import Any

from roadwitness.graph.topics import Topic
from roadwitness.messages import own, standard, visual
from roadwitness.messages.typestore import STORE

STANDARD: dict[str, Callable[[Any], Any]] = {
    "geometry_msgs/msg/TwistStamped": standard.twist,
    "sensor_msgs/msg/CameraInfo": standard.camera_info,
    "sensor_msgs/msg/CompressedImage": standard.compressed_image,
    "sensor_msgs/msg/Imu": standard.imu,
    "sensor_msgs/msg/NavSatFix": standard.nav_sat_fix,
    "stereo_msgs/msg/DisparityImage": standard.disparity_image,
    "tf2_msgs/msg/TFMessage": standard.tf,
    "visualization_msgs/msg/ImageMarker": visual.image_marker,
    "visualization_msgs/msg/MarkerArray": visual.marker_array,
}


def encode(topic: Topic[Any], value: Any) -> memoryview:
    to_message = STANDARD.get(topic.message_type) or own.converters(topic.message_type, topic.frame_id)[0]
    return STORE.serialize_cdr(to_message(value), topic.message_type)


def decode_result(topic: Topic[Any], data: bytes) -> Any:
    """The value in a message of one of the project's own types."""
    return own.converters(topic.message_type, topic.frame_id)[1](STORE.deserialize_cdr(data, topic.message_type))
