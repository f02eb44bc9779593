"""The markers stage: tracks, risk and predicted paths for RViz and Foxglove."""

import math
from collections.abc import Iterator
from itertools import pairwise

from roadwitness.graph import topics
from roadwitness.graph.params import Params
from roadwitness.graph.stage import Input, Stage
from roadwitness.graph.topics import Published
from roadwitness.values.drawings import Colour, Overlay, Shape, Shapes
from roadwitness.values.objects import SIZES, Risk, Risks, Track, Tracks
from roadwitness.values.sensors import Vector

WHITE = (1.0, 1.0, 1.0, 1.0)
SHEER = (1.0, 1.0, 1.0, 0.99)  # RViz ignores the alpha of a line's points while the marker's own is 1.
PATH_STEPS = 6
ARROW_S = 0.5
MIN_PATH_PROBABILITY = 0.05


def risk_colour(probability: float, alpha: float = 1.0) -> Colour:
    """Green through yellow to red."""
    level = round(probability, 1)
    return min(1.0, 0.1 + 3 * level), min(0.85, 2 * (1 - level)), 0.1, round(alpha, 1)


class Markers(Stage[Params]):
    name = "markers"
    inputs = (Input(topics.RISKS, "draw", companions=(topics.TRACKS,)),)
    outputs = (topics.MARKERS, topics.OVERLAY)
    on_demand = True

    def draw(self, risks: Risks, tracks: Tracks | None) -> Iterator[Published]:
        if tracks is None:
            return
        shapes: list[Shape] = []
        corners: list[tuple[float, float]] = []
        colours: list[Colour] = []
        for track, risk in zip(tracks.objects, risks.objects, strict=True):
            shapes += _shapes(track, risk)
            left, top, right, bottom = track.box
            a, b, c, d = (left, top), (right, top), (right, bottom), (left, bottom)
            corners += (a, b, b, c, c, d, d, a)
            colours += [risk_colour(risk.collision_probability)] * 8
        yield topics.MARKERS, Shapes(tracks.stamp_ns, tuple(shapes))
        yield topics.OVERLAY, Overlay(tracks.stamp_ns, tuple(corners), tuple(colours))


def _shapes(track: Track, risk: Risk) -> Iterator[Shape]:
    length_m, width_m = SIZES[track.label][:2]
    moving, height_m = math.isfinite(track.heading_rad), max(track.height_m, 0.2)
    yaw_rad = track.heading_rad if moving else 0.0
    x_m = track.x_m + (abs(math.cos(yaw_rad)) * length_m + abs(math.sin(yaw_rad)) * width_m) / 2
    colour = risk_colour(risk.collision_probability, 0.6)
    yield Shape("box", track.track_id, colour, (length_m, width_m, height_m), (x_m, track.y_m, height_m / 2), yaw_rad)
    text = f"{track.label} {track.track_id}\n{risk.gap_m:.0f} m"
    yield Shape("text", track.track_id, WHITE, (0.0, 0.0, 0.6), (x_m, track.y_m, height_m + 0.8), text=text)
    if moving:
        points: list[Vector] = []
        colours: list[Colour] = []
        if math.isfinite(speed_m_s := math.hypot(track.vx_m_s, track.vy_m_s)):
            start = (x_m, track.y_m, height_m + 0.1)
            yield Shape("arrow", track.track_id, WHITE, (speed_m_s * ARROW_S, 0.15, 0.15), start, yaw_rad)
        size = len(risk.paths_m) // 3
        for index, probability in enumerate(risk.intention_probability):
            if probability >= MIN_PATH_PROBABILITY:
                flat = (track.x_m, track.y_m, *risk.paths_m[index * size :][: 2 * PATH_STEPS])
                path = [(x, y, 0.1) for x, y in zip(flat[::2], flat[1::2], strict=True)]
                points += [point for segment in pairwise(path) for point in segment]
                colours += [risk_colour(risk.collision_probability, probability)] * (2 * PATH_STEPS)
        yield Shape("lines", track.track_id, SHEER, (0.15, 0.0, 0.0), points_m=tuple(points), colours=tuple(colours))
