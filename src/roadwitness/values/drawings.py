"""What a viewer shows."""

from dataclasses import dataclass

import numpy as np

from roadwitness.values import Array
from roadwitness.values.sensors import Vector

Colour = tuple[float, float, float, float]
CLOUD_POINT = np.dtype([("position_m", "<f4", 3), ("bgra", "u1", 4)])


@dataclass(frozen=True, slots=True)
class Shape:
    """A box, an arrow, a text, or a list of line segments (two points each, with a colour a point), in base_link."""

    kind: str
    number: int
    colour: Colour
    scale_m: Vector
    position_m: Vector = (0.0, 0.0, 0.0)
    yaw_rad: float = 0.0
    text: str = ""
    points_m: tuple[Vector, ...] = ()
    colours: tuple[Colour, ...] = ()


@dataclass(frozen=True, slots=True)
class Shapes:
    """Everything to show; it replaces what was shown before."""

    stamp_ns: int
    shapes: tuple[Shape, ...]


@dataclass(frozen=True, slots=True)
class Overlay:
    """Line segments over the image with the same stamp: two points each, with a colour a point."""

    stamp_ns: int
    points_px: tuple[tuple[float, float], ...]
    colours: tuple[Colour, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Cloud:
    """An array of CLOUD_POINT."""

    stamp_ns: int
    frame_id: str
    points: Array


@dataclass(frozen=True, slots=True)
class Trail:
    """A line on the ground in odom, oldest point first."""

    stamp_ns: int
    points_m: tuple[tuple[float, float], ...]


@dataclass(frozen=True, slots=True)
class Text:
    stamp_ns: int
    text: str
