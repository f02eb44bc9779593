"""A BDD100K info file: 1 Hz GPS and 50 Hz IMU from the phone that filmed the clip."""

import json
import math
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import Skipped
from roadwitness.graph.topics import Published
from roadwitness.recordings.files import Place, read_bytes
from roadwitness.recordings.logs.log import Log, Reading
from roadwitness.values.geodesy import heading_rad
from roadwitness.values.sensors import GRAVITY_M_S2, Fix, Velocity

KEYS = rb'"(?:locations|accelerometer|gyro|gps)"\s*:\s*(?:\[|null)'
MILLISECOND_NS = 1_000_000


def is_info(head: bytes) -> bool:
    text = head.replace(b"\0", b"").lower()
    return re.search(KEYS, text) is not None


def read_json(place: Place) -> Any:
    """With keys in lower case."""
    try:
        return json.loads(read_bytes(place), object_pairs_hook=lambda pairs: {k.strip().lower(): v for k, v in pairs})
    except ValueError as error:
        raise InputError(f"{place} is not valid JSON: {error}.") from error
    except RecursionError as error:
        raise InputError(f"{place} is nested too deeply.") from error


def _number(record: Any, key: str) -> float:
    try:
        return float(record[key])
    except (KeyError, TypeError, ValueError, OverflowError):
        return math.nan


def _milliseconds(record: Any, key: str) -> float:
    value = _number(record, key)
    return value * 1000 if value < 2**31 else value  # Unix time in seconds is never that large, in milliseconds always.


def _stamped(place: Place, info: dict[str, Any], key: str) -> Iterator[tuple[int, Any] | Skipped]:
    """The records of a list, which may be in any order."""
    records = info.get(key) or []
    if not isinstance(records, list):
        raise InputError(f"{place}: {key} should be a list.")
    timed = [(_milliseconds(record, "timestamp"), index) for index, record in enumerate(records)]
    yield from (
        Skipped(0, f"{place}: {key}[{index}] has no timestamp.") for ms, index in timed if not math.isfinite(ms)
    )
    for ms, index in sorted(pair for pair in timed if math.isfinite(pair[0])):
        yield round(ms * 1000) * 1000, records[index]


def _readings(place: Place, info: dict[str, Any], key: str, scale: float) -> Iterator[Reading]:
    for item in _stamped(place, info, key):
        if isinstance(item, Skipped):
            yield item
        else:
            x, y, z = (scale * _number(item[1], axis) for axis in "xyz")
            yield item[0], (x, y, z)


def _positions(place: Place, info: dict[str, Any], key: str) -> Iterator[Published]:
    for item in _stamped(place, info, key):
        if isinstance(item, Skipped):
            yield topics.FIX, item
            continue
        stamp_ns, number = item[0], partial(_number, item[1])
        sigma_m = number("accuracy")
        yield (
            topics.FIX,
            Fix(
                stamp_ns,
                number("latitude"),
                number("longitude"),
                number("altitude"),
                sigma_m if sigma_m > 0 else math.nan,
            ),
        )
        if number("speed") >= 0:
            yield topics.VELOCITY, Velocity(stamp_ns, number("speed"), heading_rad(number("course")))


def open_info(place: Place) -> Log:
    info = read_json(place)
    if not isinstance(info, dict):
        raise InputError(f"{place} is not a BDD100K info file, which is one JSON object.")
    log = Log(place)
    # The accelerometer is in g, and signed opposite to ROS.
    for channel, key, scale in (("accel", "accelerometer", -GRAVITY_M_S2), ("gyro", "gyro", 1.0)):
        if info.get(key):
            log.channels[channel] = partial(_readings, place, info, key, scale)
    if key := next((key for key in ("locations", "gps") if info.get(key)), ""):
        log.gps = partial(_positions, place, info, key)
    start_ms, end_ms = _milliseconds(info, "starttime"), _milliseconds(info, "endtime")
    if 0 < start_ms < math.inf:
        log.zero_ns = round(start_ms) * MILLISECOND_NS
        if info.get("timelapse") is True and end_ms > start_ms:
            log.timelapse_s = (end_ms - start_ms) / 1000
    return log
