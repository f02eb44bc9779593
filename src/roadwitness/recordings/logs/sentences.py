"""What a GPS receiver says: NMEA sentences, and u-blox's binary solutions among them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time
from typing import Any

from pynmeagps import NMEAMessageError, NMEAParseError, NMEAReader, NMEATypeError

from roadwitness.graph import topics
from roadwitness.graph.topics import Published
from roadwitness.recordings.logs import KNOT_M_S
from roadwitness.values import SECOND_NS
from roadwitness.values.geodesy import heading_rad
from roadwitness.values.sensors import Fix, Velocity

# The sentences that matter, wherever they start in a line, and u-blox's NAV-PVT and HNR-PVT.
MESSAGE = re.compile(
    rb"\$[A-Z]{2}(?:RMC|GGA|GLL|VTG|ZDA),[ -#%-)+-~]{0,150}(?:\*[0-9A-Fa-f]{2})?"
    rb"|\xb5\x62\x01\x07\x5c\x00.{94}|\xb5\x62\x28\x00\x48\x00.{74}",
    re.DOTALL,
)
LONGEST_MESSAGE = 200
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

    def learn(self, said: dict[str, Any]) -> None:
        """The first message to give a value wins, and any one can declare the fix void."""
        for name, value in said.items():
            known = getattr(self, name)
            if name == "valid":
                self.valid = value and known is not False
            elif known is None or known != known:
                setattr(self, name, value)

    def values(self, stamp_ns: int) -> Iterator[Published]:
        yield topics.FIX, Fix(stamp_ns, self.latitude, self.longitude, self.altitude_m, self.sigma_m)
        if math.isfinite(self.speed_m_s):
            yield topics.VELOCITY, Velocity(stamp_ns, self.speed_m_s, heading_rad(self.course_deg))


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


def _parse_ubx(raw: bytes) -> dict[str, Any] | None:
    from pyubx2 import UBXParseError, UBXReader  # Its tables take megabytes, and most receivers never send UBX.

    try:
        return _from_solution(UBXReader.parse(raw))
    except UBXParseError:
        return None


def parse(raw: bytes, *, checked: bool = True) -> dict[str, Any] | None:
    """The fields of an Epoch that a match of MESSAGE gives: none before the receiver knows the time. None if broken."""
    try:
        if not raw.startswith(b"$"):
            return _parse_ubx(raw)
        message = NMEAReader.parse(raw.upper() if checked else raw.upper() + b"*00", validate=int(checked))
        return {} if getattr(message, "time", None) == "" else _from_sentence(message)
    except (NMEAParseError, NMEAMessageError, NMEATypeError, ValueError, AttributeError, TypeError):
        return None
