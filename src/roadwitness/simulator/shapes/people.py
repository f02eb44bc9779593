"""People on foot and on bicycles."""

import math

from roadwitness.simulator.shapes.polygons import (
    METAL,
    TYRE,
    Colour,
    Outline,
    Polygons,
    mirrored,
    on_end,
    on_side,
    oval,
    rectangle,
    shade,
    stroke,
)

SKIN, HAIR, TROUSERS, FRAME = (140, 170, 220), (28, 36, 52), (78, 52, 38), (45, 40, 150)


def person(jacket: Colour, stride: float, *, lift: float = 0.0) -> Polygons:
    """A figure that faces the eye. `stride` swings from -1 to 1 as it walks."""
    outlines: list[tuple[Colour, Outline]] = []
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
            (TYRE, oval(foot + sign * 0.04, 0.025, 0.16, 0.025)),
            (shade(jacket, 0.8), arm),
            (SKIN, oval(hand, 0.465, 0.07, 0.033)),
        ]
    outlines += [
        (shade(SKIN, 0.85), rectangle(-0.08, 0.82, 0.08, 0.89)),
        (jacket, mirrored([(0.3, 0.48), (0.27, 0.64), (0.34, 0.81), (0.1, 0.845)])),
        (HAIR, oval(0, 0.94, 0.18, 0.06)),
        (SKIN, oval(0, 0.915, 0.145, 0.05)),
    ]
    return [(colour, on_end(0, [(x, lift + y * (1 - lift)) for x, y in outline])) for colour, outline in outlines]


def rider(jacket: Colour, turn_rad: float, *, side_on: bool) -> Polygons:
    """`turn_rad` is how far round the pedals are."""
    if not side_on:
        return [*person(jacket, 0.1, lift=0.12), (TYRE, on_end(-0.1, rectangle(-0.05, 0, 0.05, 0.42)))]
    hip, shoulder, crank, bar = (-0.14, 0.57), (0.03, 0.81), (-0.05, 0.17), (0.21, 0.6)

    def leg(angle: float, light: float) -> list[tuple[Colour, Outline]]:
        x, y = crank[0] + 0.09 * math.cos(angle), crank[1] + 0.09 * math.sin(angle)
        knee = (0.03 + 0.04 * math.sin(angle) + 0.03 * math.cos(angle), y + 0.26)
        return [
            (shade(TROUSERS, light), stroke([hip, knee], 0.09)),
            (shade(TROUSERS, light), stroke([knee, (x - 0.02, y + 0.03)], 0.06)),
            (TYRE, oval(x + 0.01, y + 0.015, 0.065, 0.02, 8)),
        ]

    outlines = leg(math.pi - turn_rad, 0.7)
    for axle in (-0.31, 0.31):
        ring = oval(axle, 0.19, 0.18, 0.18, 18)
        outlines += [(METAL, [ring[n], ring[n + 9]]) for n in range(0, 9, 3)]
        outlines += [(TYRE, stroke([*ring, ring[0]], 0.015))]
    tubes = ([crank, (-0.31, 0.19)], [(-0.31, 0.19), (-0.12, 0.45)], [crank, hip], [(-0.12, 0.45), (0.22, 0.48)])
    outlines += [(FRAME, stroke(tube, 0.015)) for tube in (*tubes, [crank, (0.23, 0.44)], [(0.31, 0.19), bar])]
    outlines += [
        *leg(-turn_rad, 1.1),
        (
            jacket,
            [(-0.22, 0.56), (-0.18, 0.7), (-0.06, 0.83), (0.04, 0.86), (0.09, 0.79), (-0.02, 0.66), (-0.08, 0.57)],
        ),
        (shade(jacket, 0.75), stroke([shoulder, (0.08, 0.68), (0.19, 0.62)], 0.05)),
        (SKIN, oval(*bar, 0.025, 0.022, 8)),
        (HAIR, oval(0.065, 0.935, 0.062, 0.06)),
        (SKIN, oval(0.09, 0.9, 0.045, 0.05)),
    ]
    return [(colour, on_side(0, outline)) for colour, outline in outlines]
