"""The state of a running graph."""

from dataclasses import dataclass
from enum import IntEnum


class Level(IntEnum):
    """As diagnostic_msgs/DiagnosticStatus."""

    OK = 0
    WARN = 1
    ERROR = 2
    STALE = 3


@dataclass(frozen=True, slots=True)
class Status:
    """`name` is the node's full name."""

    name: str
    level: Level
    message: str
    details: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Diagnostics:
    stamp_ns: int
    statuses: tuple[Status, ...]


@dataclass(frozen=True, slots=True)
class Clock:
    stamp_ns: int
