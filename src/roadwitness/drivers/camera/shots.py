"""What every kind of camera source takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from roadwitness.drivers.clock import now_ns
from roadwitness.recordings.images import Size, decode
from roadwitness.values import Array

OPENING_S = 5.0
Picture = tuple[Array, bytes]
"""Pixels, and the JPEG or PNG that they came from, if any."""


class Shot(NamedTuple):
    """A captured picture, which is decoded only if it gets published."""

    stamp_ns: int
    load: Callable[[], Picture]

    @classmethod
    def of_pixels(cls, stamp_ns: int, pixels: Callable[[], Array]) -> "Shot":
        return cls(stamp_ns, lambda: (pixels(), b""))

    @classmethod
    def of_jpeg(cls, stamp_ns: int, jpeg: bytes) -> "Shot":
        return cls(stamp_ns, lambda: (decode(jpeg, "A frame"), jpeg))


@dataclass
class Request:
    """What is asked of the sources of one connection."""

    size: Size | None
    rate_hz: float
    loop: bool
    _start_ns: int = 0

    def start_ns(self) -> int:
        """When files start to play: at the same time for both of a pair, however long each takes to open."""
        self._start_ns = self._start_ns or now_ns()
        return self._start_ns
