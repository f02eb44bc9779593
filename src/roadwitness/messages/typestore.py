"""The message types: ROS 2 Jazzy's, and the project's own from `msg/`."""

from functools import cache
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from roadwitness.values import SECOND_NS

STORE = get_typestore(Stores.ROS2_JAZZY)
STORE.register(
    {
        name: definition
        for path in sorted(Path(__file__).with_name("msg").glob("*.msg"))
        for name, definition in get_types_from_msg(path.read_text("utf-8"), f"roadwitness_msgs/msg/{path.stem}").items()
    }
)


@cache
def ros(name: str) -> Any:
    """The class of a message, by its short name, such as `std_msgs/Header`."""
    return STORE.types[name.replace("/", "/msg/")]


def time(stamp_ns: int) -> Any:
    return ros("builtin_interfaces/Time")(*divmod(stamp_ns, SECOND_NS))


def header(stamp_ns: int, frame_id: str) -> Any:
    return ros("std_msgs/Header")(time(stamp_ns), frame_id)


def nanoseconds_of(stamp: Any) -> int:
    return stamp.sec * SECOND_NS + stamp.nanosec
