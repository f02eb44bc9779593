"""The colours and outlines that all shapes are made of."""

import math
from itertools import pairwise

import numpy as np

from roadwitness.values import Array

Colour = tuple[int, int, int]
Outline = list[tuple[float, float]]
Polygons = list[tuple[Colour, Array]]

TYRE, GLASS, SHADOW, METAL, WHITE = (22, 22, 24), (62, 52, 44), (38, 38, 40), (150, 150, 150), (232, 232, 232)
LIT = {"red": (50, 40, 255), "yellow": (30, 200, 255), "green": (150, 255, 30), "braking": (60, 70, 255)}


def shade(colour: Colour, factor: float) -> Colour:
    blue, green, red = (min(255, round(channel * factor)) for channel in colour)
    return blue, green, red


def oval(x: float, y: float, half_x: float, half_y: float, corners: int = 14) -> Outline:
    angles = ((n + 0.5) * math.tau / corners for n in range(corners))
    return [(x + half_x * math.cos(angle), y + half_y * math.sin(angle)) for angle in angles]


def rectangle(left: float, bottom: float, right: float, top: float) -> Outline:
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def mirrored(half: Outline) -> Outline:
    return half + [(-x, y) for x, y in reversed(half)]


def stroke(path: Outline, width: float) -> Outline:
    """A line of that width through the points."""
    points = np.array(path) @ (1, 1j)
    steps = np.array([(b - a) / abs(b - a) for a, b in pairwise(points)])
    along = np.append(steps, steps[-1]) + np.append(steps[0], steps)
    across = 0.5j * width * along / np.abs(along)
    return [(point.real, point.imag) for point in (*(points + across), *(points - across)[::-1])]


def on_end(forward: float, outline: Outline) -> Array:
    return np.array([(forward, left, up) for left, up in outline])


def on_side(left: float, outline: Outline) -> Array:
    return np.array([(forward, left, up) for forward, up in outline])


def on_level(up: float, outline: Outline) -> Array:
    return np.array([(forward, left, up) for forward, left in outline])
