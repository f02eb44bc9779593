"""Writing topics to a ROS 2 bag."""

from pathlib import Path
from typing import Any, Final

from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer

from roadwitness.graph.topics import Qos, Stamped, Topic
from roadwitness.messages.codec import encode
from roadwitness.messages.typestore import STORE

FORMAT_VERSION = 1
METADATA_VERSION: Final = 8  # Humble cannot open version 9.


def _profile(qos: Qos) -> interfaces.Qos:
    unlimited = interfaces.QosTime(0, 0)
    return interfaces.Qos(
        history=interfaces.QosHistory.KEEP_LAST,
        depth=qos.depth,
        # A player offers what the bag says, and a reliable publisher suits every subscriber.
        reliability=interfaces.QosReliability.RELIABLE,
        durability=interfaces.QosDurability.TRANSIENT_LOCAL if qos.latched else interfaces.QosDurability.VOLATILE,
        deadline=unlimited,
        lifespan=unlimited,
        liveliness=interfaces.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=unlimited,
        avoid_ros_namespace_conventions=False,
    )


class BagWriter:
    """An MCAP bag that holds each topic written to it, logged at the values' own stamps."""

    def __init__(self, path: Path) -> None:
        self._writer = Writer(path, version=METADATA_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_custom_data("roadwitness_format_version", str(FORMAT_VERSION))
        self._writer.open()
        self._connections: dict[Topic[Any], interfaces.Connection] = {}

    def write(self, topic: Topic[Any], value: Stamped) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic.full_name, topic.message_type, typestore=STORE, offered_qos_profiles=[_profile(topic.qos)]
            )
        self._writer.write(self._connections[topic], value.stamp_ns, encode(topic, value))

    def close(self) -> None:
        self._writer.close()
