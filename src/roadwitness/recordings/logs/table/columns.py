"""What a column's heading says: the quantity, and the unit."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from roadwitness.errors import InputError
from roadwitness.recordings.logs import KNOT_M_S
from roadwitness.values.sensors import GRAVITY_M_S2

_GPS = "(?:gps|gnss|location|position|pos)?"
_AXIS = "(?P<axis>[xyz])(?:axis)?"
# Matched against a heading in lower case with only its letters and digits, once its unit is taken off.
NAMES = {
    "time": r"(?:gps|device|logging|local|system|unix|epoch|elapsed|sample|accelerometer|motion)?"
    r"(?:t|ts|time|timestamp|datetime|timestep|seconds|secondselapsed|elapsed|uptime|epoch|utc|millis)"
    r"(?:utc|gmt|local|iso|since1970|sincereboot|sincestart|stamp)?",
    "date": "(?:gps|local|utc)?(?:date|day)(?:utc)?",
    "lat": f"{_GPS}lat(?:itude)?(?:yposition)?",
    "lon": f"{_GPS}(?:lon|long|lng|longitude)(?:xposition)?",
    "altitude": f"{_GPS}(?:alt|altitude|elevation|ele|height)",
    "accuracy": f"{_GPS}(?:horizontal)?accuracy",
    "speed": "(?:gps|gnss|location|vehicle|ground|obd|wheel)?(?:speed|velocity|vel|spd|sog)(?:gps|obd|overground)?",
    "course": f"{_GPS}(?:course|heading|bearing|direction|cog)",
    "fix": "(?:gps|gnss)?(?:fix|hasfix|fixtype|fixquality|fixvalid|valid)",
    "trip": "(?:trip|drive|journey|ride)(?:id|no|number|name)?",
    "driver": "driver(?:id|name)?",
    "a": f"(?:total|raw|imu|accelerometer)?(?:a|acc|accl|accel|accelerometer|acceleration|gforce|gf)(?:sensor)?{_AXIS}",
    "linear_": f"(?:motion)?(?:linear|lin|user)(?:acc|accel|accelerometer|acceleration){_AXIS}",
    "gravity_": f"(?:motion)?(?:grav|gravity){_AXIS}",
    "g": f"(?:imu)?(?:g|w|as|gyr|gyro|gyroscope|gyrorotation|rotationrate|angularvelocity){_AXIS}",
}
PATTERNS = {role: re.compile(pattern) for role, pattern in NAMES.items()}
VECTORS = {"accel": "a", "linear": "linear_", "gravity": "gravity_", "gyro": "g"}
ROLES = (
    *(role for role in NAMES if role not in VECTORS.values()),
    *(stem + axis for stem in VECTORS.values() for axis in "xyz"),
)
# For a file whose columns are just x, y and z: the sensor, by the start of the file's name.
FILE_SENSORS = {
    "totalacc": "a",
    "acc": "a",
    "acel": "a",
    "linear": "linear_",
    "grav": "gravity_",
    "gyr": "g",
    "giro": "g",
}

# Factors to SI. A unit is looked up without signs such as the degree or the square, which encodings mangle.
_SPEEDS = {
    "ms mps meterssecond metressecond meterspersecond": 1.0,
    "kmh kph kmph kmhr kilometershour kilometreshour kilometersperhour": 1 / 3.6,
    "mph mih mileshour milesperhour": 0.44704,
    "kn kt kts knot knots": KNOT_M_S,
    "fts fps": 0.3048,
    "cms": 0.01,
}
_ACCELERATIONS = {"ms2 ms mss mps2 msec2": 1.0, "g gs": GRAVITY_M_S2, "mg": GRAVITY_M_S2 / 1000, "fts2": 0.3048}
_TURNS = {"rads radsec": 1.0, "degs dps s degsec degreess degreessecond": math.pi / 180}
_TIMES = {
    "s sec secs seconds": 1.0,
    "ms msec millis milliseconds": 1e-3,
    "us micros microseconds": 1e-6,
    "ns nanos nanoseconds": 1e-9,
    "min minutes": 60.0,
}
_LENGTHS = {"m meters metres": 1.0, "ft feet": 0.3048}
_ANGLES = {"deg degree degrees wgs84": 1.0, "rad radians": 180 / math.pi}
_BY_ROLE = {
    "time": _TIMES,
    "speed": _SPEEDS,
    "altitude": _LENGTHS,
    "accuracy": _LENGTHS,
    "lat": _ANGLES,
    "lon": _ANGLES,
    "course": _ANGLES,
}
_BY_ROLE |= {stem + axis: _TURNS if stem == "g" else _ACCELERATIONS for stem in VECTORS.values() for axis in "xyz"}
UNITS = {
    role: {name: factor for names, factor in table.items() for name in names.split()}
    for role, table in _BY_ROLE.items()
}
BRACKETED = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]\s*")


class Column(NamedTuple):
    position: int
    heading: str
    role: str
    scale: float | None
    """To SI, or to degrees for an angle; None when the heading states no unit."""


def plain(text: str) -> str:
    return re.sub("[^a-z0-9]", "", text.lower().replace("µ", "u").replace("μ", "u"))


@lru_cache(maxsize=4096)
def _role(name: str, file_sensor: str) -> str | None:
    if name in ("x", "y", "z"):
        return file_sensor + name if file_sensor else None
    for role, pattern in PATTERNS.items():
        if match := pattern.fullmatch(name):
            return role + match.groupdict().get("axis", "")
    return None


def recognise(index: int, heading: str, file_stem: str) -> Column | None:
    file_sensor = next((sensor for start, sensor in FILE_SENSORS.items() if plain(file_stem).startswith(start)), "")
    if match := re.fullmatch(r"\s*G\(([xyz])\)\s*", heading, re.IGNORECASE):  # Torque's accelerometer, in m/s2.
        return Column(index, heading, f"a{match[1].lower()}", None)
    if (match := BRACKETED.fullmatch(heading)) and (role := _role(plain(match[1]), file_sensor)):
        return Column(index, heading, role, UNITS.get(role, {}).get(plain(match[2])))
    name = plain(heading)
    if role := _role(name, file_sensor):
        return Column(index, heading, role, {"millis": 1e-3, "seconds": 1.0, "secondselapsed": 1.0}.get(name))
    for split in range(len(name) - 1, 0, -1):  # The unit may simply follow, as in speed_mph or uptimeNanos.
        if (role := _role(name[:split], file_sensor)) and name[split:] in UNITS.get(role, {}):
            return Column(index, heading, role, UNITS[role][name[split:]])
    return None


class Mapping:
    """The user's `input.columns`: for some roles a heading, a unit in square brackets, or both."""

    def __init__(self, text: str) -> None:
        self.headings: dict[str, str] = {}
        self._scales: dict[str, float] = {}
        for item in filter(str.strip, text.split(";")):
            role, equals, rest = (part.strip() for part in item.partition("="))
            if not equals or role not in ROLES:
                raise InputError(
                    f"input.columns: {item.strip()!r} should be role=heading. The roles are {', '.join(ROLES)}."
                )
            if match := re.fullmatch(r"(.*?)\s*\[([^\]]*)\]", rest):
                rest, scale = match[1], UNITS.get(role, {}).get(plain(match[2]))
                if scale is None:
                    raise InputError(f"input.columns: {role} cannot be in {match[2]!r}.")
                self._scales[role] = scale
            if rest:
                self.headings[role] = rest

    def columns(self, headings: list[str], file_stem: str) -> list[Column]:
        found = []
        for index, heading in enumerate(headings):
            bracketed = BRACKETED.fullmatch(heading)
            names = {heading.strip().casefold(), bracketed[1].strip().casefold() if bracketed else ""}
            if role := next((role for role, name in self.headings.items() if name.casefold() in names), None):
                column = Column(index, heading, role, UNITS.get(role, {}).get(plain(bracketed[2]) if bracketed else ""))
            elif not (column := recognise(index, heading, file_stem)) or column.role in self.headings:  # type: ignore[assignment]
                continue
            found.append(column._replace(scale=self._scales.get(column.role, column.scale)))
        return found

    def gives_unit(self, role: str) -> bool:
        return role in self._scales
