"""What things look like: lists of coloured polygons, to be painted in order.

Points are forward, left and up, as shares of the thing's length, width and height, about the middle of its base.
"""

import math

import numpy as np

from roadwitness.values import Array

Colour = tuple[int, int, int]
Polygons = list[tuple[Colour, Array]]

TYRE, GLASS, SHADOW, METAL, WHITE = (22, 22, 24), (62, 52, 44), (38, 38, 40), (150, 150, 150), (232, 232, 232)
SKIN, HAIR, TROUSERS = (140, 170, 220), (28, 36, 52), (78, 52, 38)
LIT = {"red": (50, 40, 255), "yellow": (30, 200, 255), "green": (150, 255, 30), "braking": (60, 70, 255)}
UNLIT_TAIL = (30, 25, 125)


def shade(colour: Colour, factor: float) -> Colour:
    blue, green, red = (min(255, round(channel * factor)) for channel in colour)
    return blue, green, red


def _oval(x: float, y: float, half_x: float, half_y: float, corners: int = 14) -> list[tuple[float, float]]:
    angles = ((n + 0.5) * math.tau / corners for n in range(corners))
    return [(x + half_x * math.cos(angle), y + half_y * math.sin(angle)) for angle in angles]


def _rectangle(left: float, bottom: float, right: float, top: float) -> list[tuple[float, float]]:
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def _mirrored(half: list[tuple[float, float]]) -> list[tuple[float, float]]:
    return half + [(-x, y) for x, y in reversed(half)]


def _end(forward: float, outline: list[tuple[float, float]]) -> Array:
    return np.array([(forward, left, up) for left, up in outline])


def _side(left: float, outline: list[tuple[float, float]]) -> Array:
    return np.array([(forward, left, up) for forward, up in outline])


def vehicle(paint: Colour, eye_forward: float, eye_left: float, *, braking: bool, boxy: bool) -> Polygons:
    """The faces that an eye at this place, in the same shares, can see."""
    end, side = math.copysign(0.5, eye_forward), math.copysign(0.5, eye_left)
    roof_front, roof_rear, roof_side = (0.46, -0.5, 0.49) if boxy else (0.08, -0.36, 0.36)
    roof_end, screen = (roof_front, 0.5 if boxy else 0.27) if end > 0 else (roof_rear, -0.49)
    polygons: Polygons = [(SHADOW, np.array([(f, s, 0) for f, s in _rectangle(-0.53, -0.56, 0.53, 0.56)]))]
    polygons.append((paint, np.array([(f, s, 0.6) for f, s in _rectangle(-0.5, -0.48, 0.5, 0.48)])))
    polygons += [(shade(paint, 0.6), _end(0.2, _oval(sign * 0.52, 0.69, 0.05, 0.035, 8))) for sign in (-1, 1)]
    if abs(eye_left) > 0.5:
        lower = [(-0.5, 0.16), (0.5, 0.16), (0.5, 0.48), (0.45, 0.57), (0.27, 0.63), (-0.5, 0.63)]
        top, glass_top = 2 * side * roof_side, 2 * side * (roof_side + 0.02)
        cabin = [(0.5 if boxy else 0.27, side, 0.62), (roof_front, top, 1), (roof_rear, top, 1), (-0.49, side, 0.62)]
        polygons += [(shade(paint, 0.8), _side(side, lower)), (shade(paint, 0.85), np.array(cabin))]
        for low_a, low_b, high_a, high_b in ((0.22, -0.07, 0.07, -0.07), (-0.1, -0.42, -0.1, -0.33))[
            : 0 if boxy else 2
        ]:
            pane = [(low_a, side, 0.66), (low_b, side, 0.66), (high_b, glass_top, 0.94), (high_a, glass_top, 0.94)]
            polygons.append((GLASS, np.array(pane)))
        for axle in (-0.3, 0.31):
            polygons += [
                (TYRE, _side(side, _oval(axle, 0.21, 0.082, 0.22))),
                (METAL, _side(side, _oval(axle, 0.21, 0.046, 0.125))),
            ]
    if abs(eye_forward) > 0.5:
        polygons += [(TYRE, _end(end * 0.85, _rectangle(sign * 0.49, 0, sign * 0.35, 0.3))) for sign in (-1, 1)]
        cabin = [(screen, 0.47, 0.6), (roof_end, roof_side, 0.97), (roof_end, 0.25, 1)]
        glass = [(screen, 0.4, 0.67), (roof_end, roof_side - 0.04, 0.93)]
        for colour, half in ((shade(paint, 1.1), cabin), (shade(paint, 0.9) if boxy and end < 0 else GLASS, glass)):
            polygons.append((colour, np.array(half + [(f, -s, u) for f, s, u in reversed(half)])))
        polygons.append((paint, _end(end, _mirrored([(0.46, 0.15), (0.5, 0.22), (0.5, 0.52), (0.47, 0.63)]))))
        polygons.append((shade(paint, 0.45), _end(end, _mirrored([(0.46, 0.14), (0.5, 0.2), (0.5, 0.29)]))))
        lamp = WHITE if end > 0 else LIT["braking"] if braking else UNLIT_TAIL
        for sign in (-1, 1):
            outline = [(sign * 0.49, 0.46), (sign * 0.48, 0.59), (sign * 0.29, 0.57), (sign * 0.31, 0.47)]
            polygons.append((lamp, _end(end, outline)))
        polygons.append(
            (TYRE, _end(end, _rectangle(-0.24 if end > 0 else -0.17, 0.35, 0.24 if end > 0 else 0.17, 0.48)))
        )
        polygons.append((WHITE, _end(end, _rectangle(-0.14, 0.37, 0.14, 0.45))))
        if end < 0:
            polygons.append((lamp, _end(roof_end, _rectangle(-0.1, 0.935, 0.1, 0.965))))
    return polygons


def person(jacket: Colour, stride: float, *, lift: float = 0.0) -> Polygons:
    """A figure that faces the eye. `stride` swings from -1 to 1 as it walks."""
    outlines: list[tuple[Colour, list[tuple[float, float]]]] = []
    for sign in (-1, 1):
        foot, hand = sign * (0.16 + 0.22 * abs(stride)), sign * (0.44 + 0.06 * abs(stride))
        leg = [
            (0, 0.5),
            (sign * 0.3, 0.52),
            (foot * 0.7 + sign * 0.15, 0.27),
            (foot + sign * 0.1, 0.04),
            (foot - sign * 0.1, 0.04),
            (foot * 0.7 - sign * 0.09, 0.28),
        ]
        arm = [
            (sign * 0.25, 0.82),
            (sign * 0.39, 0.8),
            (hand + sign * 0.05, 0.63),
            (hand + sign * 0.05, 0.49),
            (hand - sign * 0.08, 0.49),
            (sign * 0.29, 0.68),
        ]
        outlines += [
            (shade(TROUSERS, 1 + 0.15 * sign), leg),
            (TYRE, _oval(foot + sign * 0.04, 0.025, 0.16, 0.025)),
            (shade(jacket, 0.8), arm),
            (SKIN, _oval(hand, 0.465, 0.07, 0.033)),
        ]
    outlines += [
        (shade(SKIN, 0.85), _rectangle(-0.08, 0.82, 0.08, 0.89)),
        (jacket, _mirrored([(0.3, 0.48), (0.27, 0.64), (0.34, 0.81), (0.1, 0.845)])),
        (HAIR, _oval(0, 0.94, 0.18, 0.06)),
        (SKIN, _oval(0, 0.915, 0.145, 0.05)),
    ]
    return [(colour, _end(0, [(x, lift + y * (1 - lift)) for x, y in outline])) for colour, outline in outlines]


def rider(jacket: Colour) -> Polygons:
    polygons: Polygons = []
    for axle in (-0.31, 0.31):
        ring = _oval(axle, 0.19, 0.19, 0.19, 18)
        hole = _oval(axle, 0.19, 0.16, 0.16, 18)
        polygons.append((TYRE, _side(0, [*ring, ring[0], hole[0], *hole[::-1]])))
        polygons.append((TYRE, _end(axle, _rectangle(-0.05, 0, 0.05, 0.38))))
    frame = [
        (-0.31, 0.19),
        (-0.12, 0.48),
        (0.24, 0.5),
        (0.31, 0.19),
        (0.22, 0.44),
        (-0.03, 0.17),
        (0.19, 0.46),
        (-0.11, 0.44),
    ]
    return [*polygons, (LIT["red"], _side(0, frame)), *person(jacket, 0.1, lift=0.12)]


def traffic_light(showing: str, pole: float) -> Polygons:
    """`pole` is the distance down to the ground, in heights."""
    polygons: Polygons = [
        (shade(METAL, 0.7), _end(0, _rectangle(-0.14, -pole, 0.14, 0))),
        (TYRE, _end(0, _rectangle(-0.55, 0, 0.55, 1))),
    ]
    for colour, up in (("red", 0.81), ("yellow", 0.5), ("green", 0.19)):
        polygons.append((LIT[colour] if colour == showing else (48, 50, 50), _end(0, _oval(0, up, 0.36, 0.125))))
    return polygons


def stop_sign(pole: float) -> Polygons:
    polygons: Polygons = [(METAL, _end(0, _rectangle(-0.04, -pole, 0.04, 0)))]
    polygons += [(WHITE, _end(0, _oval(0, 0.5, 0.54, 0.54, 8))), ((35, 25, 200), _end(0, _oval(0, 0.5, 0.49, 0.49, 8)))]
    return polygons + [(WHITE, _end(0, _rectangle(x, 0.38, x + 0.14, 0.62))) for x in (-0.37, -0.17, 0.03, 0.23)]


def house(wall: Colour, road_side: float) -> Polygons:
    """`road_side` is 0.5 or -0.5: the wall that faces the road."""
    polygons: Polygons = [(shade(wall, 0.8), _side(road_side, _rectangle(-0.5, 0, 0.5, 0.8)))]
    polygons.append((wall, _end(-0.5, _mirrored([(0.5, 0), (0.5, 0.8), (0, 1)]))))
    for up in (0.14, 0.48):
        for at in (-0.36, -0.08, 0.2):
            pane = _rectangle(at, up, at + 0.16, up + 0.18)
            polygons += [(shade(GLASS, 1.5), _side(road_side, pane)), (shade(GLASS, 1.8), _end(-0.5, pane))]
    return polygons


def tree(leaves: Colour) -> Polygons:
    polygons: Polygons = [((40, 60, 85), _end(0, _rectangle(-0.05, 0, 0.05, 0.5)))]
    clumps = ((-0.2, 0.55, 0.8), (0.22, 0.58, 0.9), (0, 0.78, 1.1), (0.02, 0.55, 1.0))
    return polygons + [(shade(leaves, light), _end(0, _oval(x, y, 0.3, 0.2, 9))) for x, y, light in clumps]
