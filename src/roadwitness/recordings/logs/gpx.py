"""A GPX track."""

import math
from collections import deque
from collections.abc import Iterator
from datetime import timezone
from functools import partial
from itertools import chain
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from dateutil.parser import isoparse

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import Skipped
from roadwitness.graph.topics import Published
from roadwitness.recordings.files import Place, opened
from roadwitness.recordings.logs.log import Log
from roadwitness.values.geodesy import heading_rad
from roadwitness.values.sensors import Fix, Velocity

MAX_DEPTH = 32


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2].rpartition(":")[2].lower()


def _events(place: Place, parser: Any, file: IO[bytes], block: bytes, open_elements: list[Element]) -> Iterator[Any]:
    """Damage in a file that goes on to its proper end is refused, because it would hide the rest of the track."""
    try:
        yield from parser.read_events()
    except ParseError as error:
        last = b"".join(deque(chain([block], iter(partial(file.read, 1 << 16), b"")), maxlen=2))
        if open_elements and b"</gpx" in last.replace(b"\0", b""):
            raise InputError(f"{place} is not valid XML: {error}.") from error
        raise


def _points(place: Place) -> Iterator[dict[str, str]]:
    """Each track point's attributes and the texts within it. Points are let go of as they are read."""
    parser: Any = XMLPullParser(("start", "end"))
    open_elements: list[Element] = []
    with opened(place) as file:
        block = file.read(1 << 16).lstrip()
        while block:
            parser.feed(block)
            for event, element in _events(place, parser, file, block, open_elements):
                if event == "start":
                    open_elements.append(element)
                    if len(open_elements) > MAX_DEPTH:
                        raise InputError(f"{place} is nested deeper than the limit of {MAX_DEPTH}.")
                    continue
                open_elements.pop()
                if _name(element) == "trkpt":
                    yield {_name(part): part.text or "" for part in element.iter()} | element.attrib
                if _name(element) in ("trkpt", "rtept", "wpt") and open_elements:
                    open_elements[-1].remove(element)
            block = file.read(1 << 16)
    parser.close()


def _samples(place: Place) -> Iterator[Published]:
    stamp_ns = 0
    try:
        for number, point in enumerate(_points(place), 1):
            try:
                when = isoparse(point.get("time", "").strip())
                stamp_ns = round(when.replace(tzinfo=when.tzinfo or timezone.utc).timestamp() * 1e6) * 1000
                latitude, longitude, altitude_m, speed_m_s, course_deg = (
                    float(point.get(name, "").strip().replace(",", ".") or "nan")
                    for name in ("lat", "lon", "ele", "speed", "course")
                )
            except (ValueError, OverflowError):
                yield topics.FIX, Skipped(stamp_ns, f"{place}: track point {number} has no readable time and position.")
                continue
            fixed = point.get("fix", "").strip() != "none"
            yield topics.FIX, Fix(stamp_ns, latitude if fixed else math.nan, longitude, altitude_m)
            if fixed and speed_m_s >= 0:
                yield topics.VELOCITY, Velocity(stamp_ns, speed_m_s, heading_rad(course_deg))
    except (ParseError, LookupError, ValueError) as error:
        yield topics.FIX, Skipped(stamp_ns, f"{place} is cut off or is not XML: {error}.")


def open_gpx(place: Place) -> Log:
    problem = f"{place} holds no track points. A planned route has no times, so it is no drive."
    for _, value in _samples(place):
        if not isinstance(value, Skipped):
            return Log(place, gps=partial(_samples, place))
        problem = value.reason
    raise InputError(problem)
