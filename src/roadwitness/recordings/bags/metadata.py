"""What a bag of ours says of itself, whether it is a result's or the recorder's."""

from typing import Any, Final

from rosbags import interfaces

from roadwitness.graph.topics import Topic

FORMAT_VERSION = 1
VERSION_KEY, ABOUT_KEY = "roadwitness_format_version", "roadwitness_recording"
METADATA_VERSION: Final = 8  # Humble cannot open version 9.


def offered_qos(topic: Topic[Any]) -> interfaces.Qos:
    unlimited = interfaces.QosTime(0, 0)
    return interfaces.Qos(
        history=interfaces.QosHistory.KEEP_LAST,
        depth=topic.depth,
        reliability=interfaces.QosReliability.RELIABLE,
        durability=interfaces.QosDurability.TRANSIENT_LOCAL if topic.qos.latched else interfaces.QosDurability.VOLATILE,
        deadline=unlimited,
        lifespan=unlimited,
        liveliness=interfaces.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=unlimited,
        avoid_ros_namespace_conventions=False,
    )
