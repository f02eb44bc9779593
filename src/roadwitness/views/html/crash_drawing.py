"""The moment of impact, seen from above, with the first vehicle heading right."""

import cmath
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from roadwitness.crash.case import Party
from roadwitness.crash.estimate import Estimate
from roadwitness.crash.geometry import outward
from roadwitness.crash.reconstruction import Figures, Placement, Reconstruction
from roadwitness.views.html import svg
from roadwitness.views.html.figures import number
from roadwitness.views.html.svg import element

WIDTH, HEIGHT, MARGIN = 480, 380, 34
COLOURS = (svg.BLUE, svg.GREEN)
LONGEST_M, GAP_M, HEAD = 3.0, 0.2, 10
ROUNDING, ROUNDING_STEPS = 0.22, 5  # Of the width.
WITHOUT_SCREEN = ("motorcycle", "cyclist", "pedestrian", "animal", "barrier")
LEGEND = {"Before (solid) and after (dashed)": svg.INK, "Delta-v": svg.AMBER, "Crush": svg.RED}


class _Arrow(NamedTuple):
    tail_m: complex
    tip_m: complex
    colour: str
    label: str = ""
    dashed: bool = False
    label_at_tail: bool = False


def _outline(place: Placement) -> list[complex]:
    """Rounded at the front."""
    front_m, rear_m, width_m = place.outline_m
    radius_m = min(ROUNDING * width_m, front_m / 2)
    corner = complex(front_m - radius_m, width_m / 2 - radius_m)
    right = [corner + cmath.rect(radius_m, turn) for turn in np.linspace(0, math.pi / 2, ROUNDING_STEPS)]
    right.append(complex(-rear_m, width_m / 2))
    return [*right, *(point.conjugate() for point in reversed(right))]


def _windscreen(place: Placement) -> list[complex]:
    front_m, _, width_m = place.outline_m
    base_m = max(front_m - 1.1, 0.75 * front_m if front_m > 3 else 0)
    right = [complex(base_m, 0.42 * width_m), complex(base_m - 0.5, 0.34 * width_m)]
    return [*right, *(point.conjugate() for point in reversed(right))]


def _dent(place: Placement, party: Party, crush_cm: Estimate | None) -> list[complex]:
    depths_m = party.crush.depths_m if party.crush else (crush_cm.value / 100 if crush_cm else 0.0,)
    depths_m = depths_m * 2 if len(depths_m) == 1 else depths_m
    front_m, rear_m, width_m = place.outline_m
    reach_m, along = {"front": (front_m, 1j), "rear": (rear_m, 1j)}.get(place.side, (width_m / 2, 1))
    across_m = place.damage_offset_m + place.damage_width_m * np.linspace(-0.5, 0.5, len(depths_m))
    face = outward(place.side) * reach_m + along * across_m
    return [face[0], *(face - outward(place.side) * np.array(depths_m)), face[-1]]


def _arrows(place: Placement, figures: Figures, colour: str, metres_per_kmh: float) -> Iterator[_Arrow]:
    def along(direction: Estimate, size: Estimate) -> complex:
        return place.heading * cmath.rect(size.value * metres_per_kmh, math.radians(direction.value))

    if figures.speed_kmh and (speed_kmh := figures.speed_kmh.value):
        # It leads up to the vehicle from behind, or passes beside it where the other one is in the way.
        behind_m = -(place.outline_m[1] + GAP_M) if speed_kmh > 0 else place.outline_m[0] + GAP_M
        blocked = place.side == ("rear" if speed_kmh > 0 else "front")
        tip_m = place.cg_m + place.heading * (complex(1, place.outline_m[2] / 2 + 3 * GAP_M) if blocked else behind_m)
        tail_m = tip_m - place.heading * speed_kmh * metres_per_kmh
        yield _Arrow(tail_m, tip_m, colour, number(abs(speed_kmh), 0, "km/h"), label_at_tail=True)
    if figures.direction_after_deg and figures.speed_after_kmh:
        tip_m = place.cg_m + along(figures.direction_after_deg, figures.speed_after_kmh)
        yield _Arrow(place.cg_m, tip_m, colour, dashed=True)
    if figures.force_direction_deg and figures.delta_v_kmh:
        tip_m = place.cg_m - along(figures.force_direction_deg, figures.delta_v_kmh)
        yield _Arrow(place.cg_m, tip_m, svg.AMBER, number(figures.delta_v_kmh.value, 0, "km/h"))


class _Paper:
    def __init__(self, points_m: Sequence[complex]) -> None:
        every = np.array(points_m)
        self._middle_m = complex(every.real.min() + every.real.max(), every.imag.min() + every.imag.max()) / 2
        self.scale = float(min((WIDTH - 2 * MARGIN) / np.ptp(every.real), (HEIGHT - 2 * MARGIN) / np.ptp(every.imag)))

    def at(self, point_m: complex) -> complex:
        return complex(WIDTH, HEIGHT) / 2 + (point_m - self._middle_m) * self.scale

    def shape(self, points_m: Sequence[complex], **style: str | float | None) -> Markup:
        points = " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in map(self.at, points_m))
        return element("polygon", tip="", points=points, stroke_linejoin="round", **style)

    def text(self, point: complex, text: str, **style: str) -> Markup:
        return element("text", text, tip="", x=point.real, y=point.imag, **style)

    def arrow(self, arrow: _Arrow) -> Iterator[Markup]:
        length_m = abs(arrow.tip_m - arrow.tail_m)
        if length_m * self.scale < 1:
            return
        forward = (arrow.tip_m - arrow.tail_m) / length_m
        head_m = forward * HEAD / self.scale
        tail, neck = self.at(arrow.tail_m), self.at(arrow.tip_m - head_m)
        line = svg.path(np.array([tail.real, neck.real]), np.array([tail.imag, neck.imag]))
        yield element(
            "path", d=line, stroke=arrow.colour, stroke_width=2.5, stroke_dasharray="5 4" if arrow.dashed else None
        )
        yield self.shape(
            [arrow.tip_m, *(arrow.tip_m - head_m * (1 + turn) for turn in (0.5j, -0.5j))], fill=arrow.colour
        )
        end = tail if arrow.label_at_tail else self.at(arrow.tip_m)
        away = -forward if arrow.label_at_tail else forward
        shift = 12j * (-1 if away.imag < 0.5 else 1)
        if arrow.label:
            yield self.text(end + shift, arrow.label, class_="label")


def drawing(result: Reconstruction) -> Markup:
    speeds = [
        f for figures in result.vehicles for f in (figures.speed_kmh, figures.speed_after_kmh, figures.delta_v_kmh)
    ]
    metres_per_kmh = LONGEST_M / max(1.0, *(abs(figure.value) for figure in speeds if figure))
    vehicles = list(zip(result.placements, result.case.vehicles, result.vehicles, COLOURS, strict=True))
    arrows = [
        arrow for place, _, figures, colour in vehicles for arrow in _arrows(place, figures, colour, metres_per_kmh)
    ]

    def placed(place: Placement, points_m: list[complex]) -> list[complex]:
        return [place.cg_m + place.heading * point for point in points_m]

    corners = [point for place in result.placements for point in placed(place, _outline(place))]
    paper = _Paper([*corners, *(end for arrow in arrows for end in arrow[:2])])
    marks = []
    for place, party, _, colour in vehicles:
        marks.append(paper.shape(placed(place, _outline(place)), fill=colour, fill_opacity=0.16, stroke=colour))
        if party.kind not in WITHOUT_SCREEN:
            marks.append(paper.shape(placed(place, _windscreen(place)), fill=colour, fill_opacity=0.3))
    for place, party, figures, _ in vehicles:
        marks.append(paper.shape(placed(place, _dent(place, party, figures.crush_cm)), fill=svg.RED, fill_opacity=0.6))
    marks += (mark for arrow in arrows for mark in paper.arrow(arrow))
    for n, (place, party, _, colour) in enumerate(vehicles, 1):
        centre = paper.at(place.cg_m)
        dot = element("circle", cx=centre.real, cy=centre.imag, r=9, fill=colour, stroke="white")
        marks.append(element("g", dot, paper.text(centre, str(n), class_="pin"), tip=party.name))
    marks.append(element("path", d=f"M12 {HEIGHT - 14}v5h{paper.scale:.1f}v-5", fill="none", stroke=svg.INK))
    marks.append(paper.text(complex(17, HEIGHT - 14), "1 m"))
    view = f"0 0 {WIDTH} {HEIGHT}"
    return element("svg", *marks, viewBox=view, class_="map", role="img", aria_label="The impact, seen from above")
