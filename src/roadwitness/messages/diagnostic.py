"""The state of nodes as diagnostic_msgs."""

from typing import Any

from roadwitness.messages.typestore import header, nanoseconds_of, ros
from roadwitness.values.health import Diagnostics, Level, Status

HARDWARE_ID = "roadwitness"


def to_message(value: Diagnostics) -> Any:
    status, pair = ros("diagnostic_msgs/DiagnosticStatus"), ros("diagnostic_msgs/KeyValue")
    return ros("diagnostic_msgs/DiagnosticArray")(
        header(value.stamp_ns, ""),
        [
            status(item.level, item.name, item.message, HARDWARE_ID, [pair(*detail) for detail in item.details])
            for item in value.statuses
        ],
    )


def from_message(message: Any) -> Diagnostics:
    """Only what roadwitness's nodes said: everything on a vehicle shares this topic."""
    return Diagnostics(
        nanoseconds_of(message.header.stamp),
        tuple(
            Status(item.name, Level(item.level), item.message, tuple((pair.key, pair.value) for pair in item.values))
            for item in message.status
            if item.hardware_id == HARDWARE_ID
        ),
    )
