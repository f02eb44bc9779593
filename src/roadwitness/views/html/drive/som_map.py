"""The self-organising map, and where the drive's maneuvers fell on it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from markupsafe import Markup

from roadwitness.context.som import Som
from roadwitness.values import Array
from roadwitness.values.driving import FACTORS, MANEUVERS
from roadwitness.views.html import svg
from roadwitness.views.html.drive.journal import Entry
from roadwitness.views.html.drive.kinds import noun
from roadwitness.views.html.figures import count
from roadwitness.views.html.svg import element

CELL = 22
PRESENT = 0.25
GROUPS = {
    "people": (svg.PURPLE, ("pedestrian", "pedestrian_crossing", "cyclist")),
    "vehicles": (svg.BLUE, ("lead_braking", "lead_close", "lead_closing", "cut_in", "congestion", "heavy_vehicle")),
    "lights and signs": (svg.RED, ("red_light", "yellow_light", "stop_sign")),
    "road and weather": (svg.GREEN, ("road_bump", "weather", "low_visibility")),
    "a maneuver alone": (svg.AMBER, MANEUVERS),
}
LEGEND = {name: colour for name, (colour, _) in GROUPS.items()} | {"little of note": svg.PALE}


def _cell(strengths: Array) -> tuple[str, float, str]:
    """Colour, opacity and description, after the strongest thing in the surroundings."""
    present = [(FACTORS[i], strengths[i]) for i in np.argsort(-strengths, kind="stable") if strengths[i] >= PRESENT]
    tip = ", ".join(noun(name) for name, _ in present[:4])
    for name, strength in sorted(present, key=lambda item: item[0] in MANEUVERS):
        for colour, names in GROUPS.values():
            if name in names:
                return colour, round(0.15 + 0.5 * float(strength), 2), tip
    return svg.PALE, 1.0, tip


def _hits(cells: Mapping[tuple[int, ...], int], cards: Sequence[Entry]) -> Iterator[Markup]:
    placed = (card for card in reversed(cards) if card.event.get("attribution", "unknown") != "unknown")
    first_cards = {tuple(card.event["som_cell"]): card for card in placed}
    for (row, column), times in cells.items():
        card, tip = first_cards.get((row, column)), count(times, "maneuver")
        text, anchor = (str(card.number), f"event-{card.number}") if card else ("", "")
        yield svg.pin((column + 0.5) * CELL, (row + 0.5) * CELL, text, svg.INK, tip, anchor)


def som_map(som: Som, cells: Mapping[tuple[int, ...], int], cards: Sequence[Entry]) -> Markup:
    now = som.codebook[:, :, -1]
    rows, columns = now.shape[:2]
    shapes = []
    for row, column in np.ndindex(rows, columns):
        colour, opacity, tip = _cell(now[row, column])
        place = {"x": column * CELL + 1, "y": row * CELL + 1, "width": CELL - 2, "height": CELL - 2, "rx": 3}
        shapes.append(element("rect", tip=tip, fill=colour, opacity=opacity, **place))
    view = f"0 0 {columns * CELL} {rows * CELL}"
    return element("svg", *shapes, *_hits(cells, cards), viewBox=view, role="img", aria_label="Self-organising map")
