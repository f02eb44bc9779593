"""A GPS receiver's own output: NMEA sentences, and u-blox's binary solutions among them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time
from functools import partial
from typing import Any

from pynmeagps import NMEAMessageError, NMEAParseError, NMEAReader, NMEATypeError
from pyubx2 import UBXParseError, UBXReader

from roadwitness.graph import topics
from roadwitness.graph.source import Skipped
from roadwitness.graph.topics import Published
from roadwitness.recordings.files import Place, opened, read_head
from roadwitness.recordings.logs.log import Log
from roadwitness.recordings.recording import UNDATED_START_NS
from roadwitness.values import DAY_NS, SECOND_NS
from roadwitness.values.geodesy import heading_rad
from roadwitness.values.sensors import Fix, Velocity

# The sentences that matter, wherever they start in a line, and u-blox's NAV-PVT and HNR-PVT.
MESSAGE = re.compile(
    rb"\$[A-Z]{2}(?:RMC|GGA|GLL|VTG|ZDA),[ -#%-)+-~]{0,150}(?:\*[0-9A-Fa-f]{2})?"
    rb"|\xb5\x62\x01\x07\x5c\x00.{94}|\xb5\x62\x28\x00\x48\x00.{74}",
    re.DOTALL,
)
LONGEST_MESSAGE = 200
KNOT_M_S = 1852 / 3600
ROLLOVER_DAYS = 1024 * 7
UNIX_DAY = date(1970, 1, 1).toordinal()
METRES_PER_HDOP = 4.0


@dataclass
class Epoch:
    """Everything said about one instant."""

    time_ns: int
    """Since midnight UTC."""
    day: int | None = None
    valid: bool | None = None
    latitude: float = math.nan
    longitude: float = math.nan
    altitude_m: float = math.nan
    sigma_m: float = math.nan
    speed_m_s: float = math.nan
    course_deg: float = math.nan


def _messages(place: Place) -> Iterator[tuple[int, bytes]]:
    """Each message, with the byte at which it starts."""
    with opened(place) as file:
        buffer, offset = b"", 0
        while True:
            block = file.read(1 << 18)
            buffer += block
            safe = len(buffer) - LONGEST_MESSAGE if block else len(buffer)
            done = max(safe, 0)
            for match in MESSAGE.finditer(buffer):
                if match.start() >= safe:
                    break
                done = max(done, match.end())
                yield offset + match.start(), match[0]
            if not block:
                return
            buffer, offset = buffer[done:], offset + done


def _number(message: Any, name: str) -> float:
    value = getattr(message, name, "")
    return math.nan if value == "" else float(value)


def _from_sentence(message: Any) -> dict[str, Any]:
    kind = message.msgID
    said: dict[str, Any] = {}
    if kind != "VTG":
        clock: time = message.time
        said["time_ns"] = ((clock.hour * 60 + clock.minute) * 60 + clock.second) * SECOND_NS + clock.microsecond * 1000
    if kind in ("RMC", "GGA", "GLL"):
        # Quality 0 is no fix, and 7 a typed-in position.
        said["valid"] = message.quality in (1, 2, 3, 4, 5, 6, 8) if kind == "GGA" else message.status == "A"
        said |= {"latitude": _number(message, "lat"), "longitude": _number(message, "lon")}
    if kind == "GGA":
        separation_m = _number(message, "sep")
        said["altitude_m"] = _number(message, "alt") + (separation_m if math.isfinite(separation_m) else 0.0)
        said["sigma_m"] = _number(message, "HDOP") * METRES_PER_HDOP
    elif kind == "RMC":
        said |= {"speed_m_s": _number(message, "spd") * KNOT_M_S, "course_deg": _number(message, "cog")}
        said["day"] = message.date.toordinal() - UNIX_DAY if isinstance(message.date, date) else None
    elif kind == "VTG":
        said |= {"speed_m_s": _number(message, "sogn") * KNOT_M_S, "course_deg": _number(message, "cogt")}
    elif kind == "ZDA" and message.year:
        said["day"] = date(message.year, message.month, message.day).toordinal() - UNIX_DAY
    return said


def _from_solution(m: Any) -> dict[str, Any]:
    usable = bool(m.gnssFixOk if m.identity == "NAV-PVT" else m.GPSfixOK)
    return {
        "time_ns": round(((m.hour * 60 + m.min) * 60 + m.second) * SECOND_NS + m.nano, -7),
        "day": date(m.year, m.month, m.day).toordinal() - UNIX_DAY if m.validDate else None,
        "valid": usable,
        "latitude": m.lat,
        "longitude": m.lon,
        "altitude_m": m.height / 1000,
        "sigma_m": m.hAcc / 1000,
        "speed_m_s": m.gSpeed / 1000,
        "course_deg": m.headMot,
    }


def _epochs(place: Place) -> Iterator[Epoch | str]:
    """Each epoch, or what is wrong with a message."""
    epoch = None
    # Where a log has checksums, a sentence without one was cut off.
    checked = any(b"*" in raw for raw in MESSAGE.findall(read_head(place)))
    for offset, raw in _messages(place):
        try:
            if raw.startswith(b"$"):
                message = NMEAReader.parse(raw.upper() if checked else raw.upper() + b"*00", validate=int(checked))
            else:
                message = UBXReader.parse(raw)
            if getattr(message, "time", None) == "":  # The receiver does not know the time yet.
                continue
            said = _from_sentence(message) if raw.startswith(b"$") else _from_solution(message)
        except (NMEAParseError, NMEAMessageError, NMEATypeError, UBXParseError, ValueError, AttributeError, TypeError):
            yield f"{place} has a bad checksum or a broken sentence at byte {offset}."
            continue
        if "time_ns" in said and (epoch is None or said["time_ns"] != epoch.time_ns):
            if epoch:
                yield epoch
            epoch = Epoch(said["time_ns"])
        for name, value in said.items() if epoch else ():
            known = getattr(epoch, name)
            if name == "valid":
                value = value and known is not False
            if name == "valid" or known is None or known != known:
                setattr(epoch, name, value)
    if epoch:
        yield epoch


def _first_day(place: Place) -> int | None:
    """The day of the first fix, counted back over any midnights from the first date that a fix comes with."""
    midnights, last_ns = 0, 0
    for epoch in _epochs(place):
        if isinstance(epoch, Epoch) and epoch.valid:
            midnights += epoch.time_ns < last_ns - DAY_NS // 2
            last_ns = epoch.time_ns
            if epoch.day is not None:
                return epoch.day - midnights
    return None


def _samples(place: Place, day: int) -> Iterator[Published]:
    last_ns = 0
    for epoch in _epochs(place):
        if isinstance(epoch, str):
            yield topics.FIX, Skipped(day * DAY_NS + last_ns, epoch)
        elif epoch.valid:
            day += epoch.time_ns < last_ns - DAY_NS // 2
            if epoch.day is not None and (epoch.day - day) % ROLLOVER_DAYS:  # A receiver's week count can wrap.
                day = epoch.day
            last_ns = epoch.time_ns
            stamp_ns = day * DAY_NS + last_ns
            yield topics.FIX, Fix(stamp_ns, epoch.latitude, epoch.longitude, epoch.altitude_m, epoch.sigma_m)
            if math.isfinite(epoch.speed_m_s):
                yield topics.VELOCITY, Velocity(stamp_ns, epoch.speed_m_s, heading_rad(epoch.course_deg))
        elif epoch.valid is False:
            yield topics.FIX, Skipped(day * DAY_NS + last_ns, "", "no_fix")


def is_nmea(head: bytes) -> bool:
    return MESSAGE.search(head) is not None


def open_nmea(place: Place) -> Log:
    day = _first_day(place)
    return Log(
        place, gps=partial(_samples, place, UNDATED_START_NS // DAY_NS if day is None else day), dated=day is not None
    )
