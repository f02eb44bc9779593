"""GPS traces in bulk, and what is said about a minute of one."""

from dataclasses import dataclass
from typing import NamedTuple

from roadwitness.values import Array

NORMAL, ABNORMAL, TOO_LITTLE_DATA = "normal", "abnormal", "too_little_data"
NO_MODEL = "no_model"
UNKNOWN_DAY = "unknown"


class Trace(NamedTuple):
    """A row for each sample of a receiver. A row may lack its position, its speed or its course, which are then NaN."""

    time_s: Array
    latitude_deg: Array
    longitude_deg: Array
    speed_m_s: Array
    course_deg: Array
    """Clockwise from north."""

    def rows(self, chosen: Array | slice) -> "Trace":
        return Trace(*(column[chosen] for column in self))


@dataclass(frozen=True, slots=True)
class DrivingMinute:
    stamp_ns: int
    start_ns: int
    end_ns: int
    label: str
    abnormality: float
    text: str
