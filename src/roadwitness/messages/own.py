"""The project's own types, converted field by field as their .msg files say.

A value has the fields of its message, except that `header` is `stamp_ns` and a time `x` is `x_ns`.
"""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype

from roadwitness.messages.typestore import STORE, header, nanoseconds_of, time
from roadwitness.values import crash, driving, fleet, objects

Convert = Callable[[Any], Any]


def value_type_of(message_type: str) -> Any:
    name = message_type.rpartition("/")[2]
    return next(getattr(module, name) for module in (objects, driving, crash, fleet) if hasattr(module, name))


def _fields(message_type: str, frame_id: str) -> list[tuple[str, str, Convert | None, Convert | None]]:
    """For each field: its name in the message and in the value, and how to convert it each way."""
    fields: list[tuple[str, str, Convert | None, Convert | None]] = []
    detail: Any
    for name, (kind, detail) in STORE.fielddefs[message_type][1]:
        if kind is Nodetype.BASE:
            fields.append((name, name, None, None))
        elif detail == "std_msgs/msg/Header":
            fields.append((name, "stamp_ns", lambda ns: header(ns, frame_id), lambda h: nanoseconds_of(h.stamp)))
        elif detail == "builtin_interfaces/msg/Time":
            fields.append((name, f"{name}_ns", time, nanoseconds_of))
        elif kind is Nodetype.NAME:
            fields.append((name, name, *converters(detail, frame_id)))
        else:
            fields.append((name, name, *_list_converters(detail[0], frame_id)))
    return fields


def _list_converters(element: tuple[Nodetype, Any], frame_id: str) -> tuple[Convert, Convert]:
    kind, detail = element
    if kind is Nodetype.BASE:
        return lambda items: np.array(items, detail[0]), lambda array: tuple(array.tolist())
    encode, decode = converters(detail, frame_id)
    return lambda items: list(map(encode, items)), lambda items: tuple(map(decode, items))


def _applying(steps: tuple[Convert | None, ...]) -> Convert:
    """Applies each step to the item in its place. Most fields need none."""
    needed = [(place, step) for place, step in enumerate(steps) if step]

    def apply(items: tuple[Any, ...]) -> list[Any]:
        converted = list(items)
        for place, step in needed:
            converted[place] = step(items[place])
        return converted

    return apply


@cache
def converters(message_type: str, frame_id: str) -> tuple[Convert, Convert]:
    """Functions from value to message, and from message to value."""
    message_names, value_names, encoders, decoders = zip(*_fields(message_type, frame_id), strict=True)
    read_value, read_message = attrgetter(*value_names), attrgetter(*message_names)
    message_class = STORE.types[message_type]
    value_class = value_type_of(message_type)

    encode, decode = _applying(encoders), _applying(decoders)
    return (
        lambda value: message_class(*encode(read_value(value))),
        lambda message: value_class(**dict(zip(value_names, decode(read_message(message)), strict=True))),
    )
