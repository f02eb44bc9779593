"""Cars, and the vans that stand for anything larger."""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np

from roadwitness.simulator.shapes.polygons import (
    GLASS,
    LIT,
    METAL,
    SHADOW,
    TYRE,
    WHITE,
    Colour,
    Outline,
    Polygons,
    mirrored,
    on_end,
    on_level,
    on_side,
    oval,
    rectangle,
    shade,
)
from roadwitness.values import Array

UNLIT_TAIL, SKY_IN_GLASS = (30, 25, 125), (135, 120, 105)
WAIST = 0.62
LETTERS = (-0.11, -0.07, -0.01, 0.03, 0.085)
ROOFS = {False: (0.08, -0.34, 0.34), True: (0.4, -0.5, 0.48)}  # Front, rear and half width, by whether it is boxy.
# From the bottom up: height, half width, and how much light the body catches from there to the next.
PANELS = (
    (0.13, 0.43, 0.25),
    (0.2, 0.49, 0.55),
    (0.26, 0.5, 0.75),
    (0.33, 0.5, 1.15),
    (0.36, 0.5, 0.6),
    (0.39, 0.5, 0.8),
    (0.47, 0.495, 0.95),
    (0.56, 0.485, 1.25),
    (0.64, 0.45, 1.0),
)


def vehicle(paint: Colour, eye_forward: float, eye_left: float, *, braking: bool, boxy: bool) -> Polygons:
    """The faces that an eye at this place, in the same shares, can see."""
    polygons: Polygons = [(shade(SHADOW, 1.7), on_level(0, oval(0, 0, 0.62, 0.68, 10)))]
    polygons += [
        (SHADOW, on_level(0, rectangle(-0.5, -0.5, 0.5, 0.5))),
        (paint, on_level(0.6, oval(0, 0, 0.6, 0.6, 4))),
    ]
    polygons += [(shade(paint, 0.6), on_end(0.2, oval(sign * 0.52, 0.69, 0.06, 0.04, 8))) for sign in (-1, 1)]
    if abs(eye_left) > 0.5:
        polygons += _flank(paint, math.copysign(0.5, eye_left), boxy)
    if abs(eye_forward) > 0.5:
        polygons += _face(paint, math.copysign(0.5, eye_forward), braking, boxy)
    return polygons


@lru_cache(256)
def _flank(paint: Colour, side: float, boxy: bool) -> Polygons:
    front, rear, half_width = ROOFS[boxy]

    def cabin(outline: Outline) -> Array:
        return np.array([(f, side * np.interp(up, (WAIST, 1), (0.96, 2 * half_width)), up) for f, up in outline])

    body = [(-0.5, 0.16), (0.5, 0.16), (0.5, 0.48), (0.45, 0.57), (0.27, 0.63), (-0.5, 0.63)]
    roof = [(0.5 if boxy else 0.27, WAIST), (front, 0.98), (front - 0.1, 1), (rear, 0.98), (-0.49, WAIST)]
    polygons: Polygons = [
        (shade(paint, 0.85), on_side(side, body)),
        (shade(paint, 0.6), on_side(side, rectangle(-0.5, 0.15, 0.5, 0.3))),
        (shade(paint, 1.15), on_side(side, rectangle(-0.5, 0.53, 0.4, 0.57))),
        (shade(paint, 0.9), cabin(roof)),
    ]
    panes = [(0.45, 0.22, 0.38, 0.22)] if boxy else [(0.22, -0.07, 0.07, -0.07), (-0.1, -0.42, -0.1, -0.32)]
    for low_front, low_rear, high_front, high_rear in panes:
        polygons.append((GLASS, cabin([(low_front, 0.66), (low_rear, 0.66), (high_rear, 0.94), (high_front, 0.94)])))
        polygons.append((shade(paint, 0.4), on_side(side, rectangle(low_rear + 0.02, 0.55, low_rear + 0.06, 0.57))))
    for axle in (-0.3, 0.31):
        polygons += [(TYRE, on_side(side, oval(axle, 0.22, 0.09, 0.23)))]
        polygons += [(METAL, on_side(side, oval(axle, 0.21, 0.05, 0.135)))]
        for angle in np.arange(5) * math.tau / 5:
            hole = oval(axle + 0.03 * math.sin(angle), 0.21 + 0.08 * math.cos(angle), 0.01, 0.028, 4)
            polygons.append((SHADOW, on_side(side, hole)))
    return polygons


@lru_cache(256)
def _face(paint: Colour, end: float, braking: bool, boxy: bool) -> Polygons:
    front, rear, half_width = ROOFS[boxy]
    roof, screen = (front, 0.5 if boxy else 0.27) if end > 0 else (rear, -0.49)

    def cabin(outline: Outline) -> Array:
        return np.array([(np.interp(up, (WAIST, 1), (screen, roof)), left, up) for left, up in outline])

    top, lamp = half_width - 0.04, WHITE if end > 0 else LIT["braking"] if braking else UNLIT_TAIL
    window = cabin(mirrored([(0.2, 0.66), (0.39, 0.67), (0.4, 0.71), (top + 0.01, 0.91), (0.15, 0.94)]))
    polygons: Polygons = [(TYRE, on_end(end * 0.8, rectangle(sign * 0.49, 0, sign * 0.35, 0.3))) for sign in (-1, 1)]
    polygons += [(shade(paint, 1.1), cabin(mirrored([(0.47, 0.6), (top + 0.05, 0.93), (top, 0.98), (0.15, 1)])))]
    for (low, low_half, light), (high, high_half, _) in pairwise(PANELS):
        polygons.append((shade(paint, light), on_end(end, mirrored([(low_half, low), (high_half, high)]))))
    if boxy and end < 0:
        polygons += [
            (shade(paint, 0.95), window),
            (shade(paint, 0.5), on_end(end, rectangle(-0.008, 0.36, 0.008, 0.94))),
        ]
        polygons += [(TYRE, on_end(-0.3, rectangle(sign * 0.5, 0.58, sign * 0.62, 0.7))) for sign in (-1, 1)]
    else:
        polygons += [(GLASS, window), (SKY_IN_GLASS, cabin(mirrored([(0.27, 0.76), (top - 0.06, 0.88)])))]
    for sign in (-1, 1):
        polygons += [
            (lamp, on_end(end, [(sign * 0.495, 0.46), (sign * 0.47, 0.6), (sign * 0.28, 0.57), (sign * 0.31, 0.48)])),
            (METAL, on_end(end, rectangle(sign * 0.31, 0.48, sign * 0.38, 0.5))),
        ]
    if end > 0:
        polygons += [(TYRE, on_end(end, mirrored([(0.2, low), (0.26, low + 0.11)]))) for low in (0.18, 0.44)]
    else:
        polygons += [(shade(paint, 0.4), on_end(end, mirrored([(0.18, 0.39), (0.21, 0.51)])))]
        polygons += [(lamp, cabin(rectangle(-0.1, 0.935, 0.1, 0.965)))]
    plate = 0.3 if end > 0 else 0.41
    polygons += [(WHITE, on_end(end, rectangle(-0.14, plate, 0.14, plate + 0.075)))]
    polygons += [(SHADOW, on_end(end, rectangle(x, plate + 0.02, x + 0.015, plate + 0.055))) for x in LETTERS]
    return [*polygons, (METAL, on_end(end, oval(0, 0.56, 0.03, 0.025, 8)))]
