"""Signals and scenery."""

from roadwitness.simulator.shapes.polygons import (
    GLASS,
    LIT,
    METAL,
    TYRE,
    WHITE,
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

# The strokes of the word, each about its letter's middle, to the right and up.
STOP: tuple[tuple[float, Outline], ...] = (
    (-0.3, [(0.05, 0.1), (0, 0.14), (-0.05, 0.08), (0.05, -0.07), (0, -0.14), (-0.05, -0.1)]),
    (-0.1, [(-0.07, 0.13), (0.07, 0.13)]),
    (-0.1, [(0, 0.13), (0, -0.15)]),
    (0.1, [(0, 0.14), (0.05, 0.09), (0.05, -0.09), (0, -0.14), (-0.05, -0.09), (-0.05, 0.09), (0, 0.14)]),
    (0.31, [(-0.05, -0.15), (-0.05, 0.13), (0.04, 0.12), (0.04, 0.02), (-0.05, 0)]),
)


def traffic_light(showing: str, pole: float) -> Polygons:
    """`pole` is the distance down to the ground, in heights."""
    polygons: Polygons = [
        (shade(METAL, 0.7), on_end(0, rectangle(-0.14, -pole, 0.14, 0))),
        (TYRE, on_end(0, rectangle(-0.7, -0.04, 0.7, 1.04))),
    ]
    for colour, up in (("red", 0.81), ("yellow", 0.5), ("green", 0.19)):
        polygons.append((LIT[colour] if colour == showing else (48, 50, 50), on_end(0, oval(0, up, 0.36, 0.125))))
    return polygons


def stop_sign(pole: float) -> Polygons:
    outlines = [(METAL, rectangle(-0.04, -pole, 0.04, 0)), (WHITE, oval(0, 0.5, 0.54, 0.54, 8))]
    outlines += [((35, 25, 200), oval(0, 0.5, 0.51, 0.51, 8))]
    outlines += [(WHITE, stroke([(-at - x, 0.5 + y) for x, y in path], 0.04)) for at, path in STOP]
    return [(colour, on_end(0, outline)) for colour, outline in outlines]


def house(wall: Colour, road_side: float) -> Polygons:
    """`road_side` is 0.5 or -0.5: the wall that faces the road."""
    polygons: Polygons = [(shade(wall, 0.8), on_side(road_side, rectangle(-0.5, 0, 0.5, 0.8)))]
    polygons.append((wall, on_end(-0.5, mirrored([(0.5, 0), (0.5, 0.8), (0, 1)]))))
    for up in (0.14, 0.48):
        for at in (-0.36, -0.08, 0.2):
            pane = rectangle(at, up, at + 0.16, up + 0.18)
            polygons += [(shade(GLASS, 1.5), on_side(road_side, pane)), (shade(GLASS, 1.8), on_end(-0.5, pane))]
    return polygons


def tree(leaves: Colour) -> Polygons:
    polygons: Polygons = [((40, 60, 85), on_end(0, rectangle(-0.05, 0, 0.05, 0.5)))]
    clumps = ((-0.2, 0.55, 0.8), (0.22, 0.58, 0.9), (0, 0.78, 1.1), (0.02, 0.55, 1.0))
    return polygons + [(shade(leaves, light), on_end(0, oval(x, y, 0.3, 0.2, 9))) for x, y, light in clumps]
