"""The timeline and the route."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from roadwitness.values import Array
from roadwitness.views.html import svg
from roadwitness.views.html.charts import Axis, Chart
from roadwitness.views.html.drive.journal import FORWARD, HORIZONTAL, SIDEWAYS, SPEED, Entry, Journal
from roadwitness.views.html.drive.kinds import KINDS, title
from roadwitness.views.html.drive.traces import thinned
from roadwitness.views.html.figures import clock, number
from roadwitness.views.html.maps import RouteMap

HEIGHT_PX, DOT_PX, PIN_PX = 96, 7, 20
PIN_ROWS, PIN_SHARE = 4, 0.06  # On a phone, a pin is about this share of the width.
MAX_SEAMS = 60
HOUR_S, DAY_S = 3600, 86_400
# From the lowest score of each band. Worse ones come later, and are drawn on top.
SCORE_BANDS = (
    (4.5, "4.5 to 5", svg.GREEN),
    (3.5, "3.5 to 4.5", svg.YELLOW),
    (2.5, "2.5 to 3.5", svg.AMBER),
    (1.0, "1 to 2.5", svg.RED),
)
SCORE_LEGEND = {label: colour for _, label, colour in SCORE_BANDS} | {"unknown": svg.GREY, "start": svg.BLUE}


class Line(NamedTuple):
    label: str
    colour: str
    places_s: Array
    values: Array


class Strip(NamedTuple):
    title: str
    chart: Chart | None
    """None when the signal is unknown throughout."""


def _pin(entry: Entry) -> tuple[str, str, dict[str, str]]:
    tip = f"{clock(entry.event['start_s'])} {title(entry.event)}"
    return str(entry.number), KINDS[entry.event["kind"]].colour, {"tip": tip, "anchor": f"event-{entry.number}"}


class Timeline:
    def __init__(self, journal: Journal, cards: Sequence[Entry], length_s: float) -> None:
        self._journal, self._cards = journal, cards
        self._time = Axis.of_time(0, max(journal.clock.end_s, length_s), self._label)

    def _label(self, place_s: float) -> str:
        """Short enough that seven fit across a phone."""
        own_s, last_s = self._journal.clock.own_s(place_s), self._journal.clock.own_s(self._journal.clock.end_s)
        if last_s >= DAY_S:
            return number(own_s / DAY_S, 1 if last_s < 10 * DAY_S else 0, "d")
        return f"{own_s // HOUR_S:.0f}h{own_s % HOUR_S // 60:02.0f}" if last_s >= HOUR_S else clock(own_s)

    def strips(self) -> Iterator[Strip]:
        journal, motion = self._journal, self._journal.motion
        if journal.marks:
            yield Strip("Events", self._events())
        speed = Line("", svg.BLUE, *motion.column(SPEED) * [[1], [3.6]])
        yield self._strip("Speed", Axis.around(speed.values, 0, 10, title="km/h", steps=5), speed)
        undirected = np.where(np.isnan(motion.rows[:, 1 + FORWARD]), motion.rows[:, 1 + HORIZONTAL], np.nan)
        accelerations = (
            Line("to the left", svg.PURPLE, *motion.column(SIDEWAYS)),
            Line("forward", svg.BLUE, *motion.column(FORWARD)),
            Line("direction unknown", svg.GREY, *thinned(np.column_stack([motion.rows[:, 0], undirected])).T),
        )
        axis = Axis.around(*(line.values for line in accelerations), -2, 2, title="m/s², smoothed", steps=5)
        yield self._strip("Acceleration", axis, *accelerations)
        axis = Axis(1, 5, {1: "1", 3: "3", 5: "5"}, "5 is best")
        yield self._strip("Driving score", axis, Line("", svg.GREEN, *journal.score.column()))
        axis = Axis(0, 1, {0: "0%", 0.5: "50%", 1: "100%"}, "highest among the road users in view")
        yield self._strip("Collision probability", axis, Line("", svg.RED, *journal.risk.column()))

    def _pin_rows(self) -> Iterator[tuple[Entry, int]]:
        """Each card in the first row that has room for its number. Where none has, it keeps only its dot."""
        free_from = [0.0] * PIN_ROWS
        for entry in self._cards:
            share = float(self._time.share(entry.start_place_s))
            if rows := [row for row in range(PIN_ROWS) if free_from[row] <= share]:
                free_from[rows[0]] = share + PIN_SHARE
                yield entry, rows[0]

    def _events(self) -> Chart:
        """A dot for every event, and under it the number of its card."""
        kinds, pins = [kind for kind in KINDS if kind in self._journal.marks], list(self._pin_rows())
        dots_px = DOT_PX * len(kinds)
        height_px = dots_px + PIN_PX * max((row + 1 for _, row in pins), default=0) + 2
        chart = Chart("Events", self._time, Axis(height_px, 0), height_px=height_px)
        chart.legend = {KINDS[kind].noun: KINDS[kind].colour for kind in kinds}
        for lane, kind in enumerate(kinds):
            places_s = self._journal.marks[kind].known()[0]
            chart.dots(places_s, np.full(len(places_s), DOT_PX * (lane + 0.5)), KINDS[kind].colour, size_px=5)
        for entry, row in pins:
            text, colour, link = _pin(entry)
            chart.pin(entry.start_place_s, dots_px + PIN_PX * (row + 0.5), text, colour, **link)
        return chart

    def _strip(self, name: str, axis: Axis, *lines: Line) -> Strip:
        known = [line for line in lines if np.isfinite(line.values).any()]
        if not known:
            return Strip(name, None)
        chart = Chart(name, self._time, axis, height_px=HEIGHT_PX)
        chart.legend = {line.label: line.colour for line in known if line.label}
        for entry in self._cards:
            chart.band((entry.start_place_s, entry.end_place_s), KINDS[entry.event["kind"]].colour, opacity=0.1)
        for stretch in self._journal.clock.stretches[1 : MAX_SEAMS + 1]:
            chart.line([stretch.place_s] * 2, (axis.low, axis.high), svg.GREY, width_px=1, dashed=True)
        for line in known:
            chart.line(line.places_s, line.values, line.colour, width_px=1.8 if len(line.values) < 1000 else 1.1)
        return Strip(name, chart)


def route_map(journal: Journal, cards: Sequence[Entry]) -> RouteMap | None:
    """Each piece of the route has the colour of the lower score at its two ends."""
    fixes, scored = journal.route.rows, journal.score.column()
    if not np.isfinite(fixes[:, 1]).any():
        return None
    known = np.isfinite(fixes[:, 2])
    fixes = fixes.copy()
    fixes[known, 2] = np.unwrap(fixes[known, 2], period=360)

    def position(places_s: Array) -> list[Array]:
        return [np.interp(places_s, fixes[:, 0], fixes[:, axis], np.nan, np.nan) for axis in (1, 2)]

    points = np.vstack([fixes, np.column_stack([scored[0], *position(scored[0])])])
    places_s, latitudes, longitudes = points[np.argsort(points[:, 0], kind="stable")].T
    route = RouteMap("The route, coloured by driving score", latitudes, longitudes)
    route.line(latitudes, longitudes, svg.GREY)
    scores = np.interp(places_s, scored[0], scored[1], np.nan, np.nan) if scored.size else places_s * np.nan
    lower, ceiling = np.minimum(scores[1:], scores[:-1]), np.inf
    for floor, label, colour in SCORE_BANDS:
        inside = (floor <= lower) & (lower < ceiling)
        ends = np.r_[inside, False] | np.r_[False, inside]
        cuts = np.flatnonzero(~inside) + 1
        pieces = (np.insert(np.where(ends, axis, np.nan), cuts, np.nan) for axis in (latitudes, longitudes))
        route.line(next(pieces), next(pieces), colour, tip=f"Score {label}")
        ceiling = floor
    start = fixes[known][0]
    route.pin(start[1], start[2], "", svg.BLUE, tip="Start")
    for entry in cards:
        text, colour, link = _pin(entry)
        latitude, longitude = position(np.array([entry.start_place_s]))
        route.pin(latitude[0], longitude[0], text, colour, **link)
    return route
