"""The calendar, the SVD plane and the routes."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from roadwitness.fleet.model import FleetModel
from roadwitness.values import Array
from roadwitness.values.fleet import ABNORMAL, NORMAL, TOO_LITTLE_DATA, UNKNOWN_DAY
from roadwitness.views.html import svg
from roadwitness.views.html.charts import Axis, Chart
from roadwitness.views.html.maps import RouteMap

MOST_DAYS, MOST_DOTS, MOST_PINS, MOST_ROUTE_MINUTES = 62, 3000, 8, 1500
FIRST_CLUSTER, SECOND_CLUSTER = "#8fb3dc", svg.AMBER


class Calendar(NamedTuple):
    days: list[date | None]
    """None is the column of the trips without a date."""
    rows: dict[str, list[Any]]
    """For each driver and day, its row of the table of days, or None."""
    days_left_out: int


def calendar(days: pd.DataFrame, drivers: list[str]) -> Calendar:
    """Every day from the first to the last, if they fit; else the last ones on which somebody drove."""
    days = days[days.driver.isin(drivers)]
    driven = sorted(date.fromisoformat(day) for day in set(days.day) - {UNKNOWN_DAY})
    span = (driven[-1] - driven[0]).days + 1 if driven else 0
    shown: list[date | None] = [*driven[-MOST_DAYS:]]
    if span <= MOST_DAYS:
        shown = [driven[0] + timedelta(number) for number in range(span)]
    shown += [None] * bool((days.day == UNKNOWN_DAY).any())
    keys = [day.isoformat() if day else UNKNOWN_DAY for day in shown]
    cells = {(row.driver, row.day): row for row in days[days.day.isin(keys)].itertuples()}
    rows = {driver: [cells.get((driver, key)) for key in keys] for driver in drivers}
    return Calendar(shown, rows, max(len(driven) - MOST_DAYS, 0))


def plane(segments: pd.DataFrame, model: FleetModel) -> Chart | None:
    judged = segments.loc[segments.label != TOO_LITTLE_DATA, ["x1", "x2", "cluster", "label"]]
    if not len(judged):
        return None
    judged, centres = judged.iloc[:: -(-len(judged) // MOST_DOTS)], np.array(model.centres)
    across, up = Axis.around(judged.x1, centres[:, 0], title="First component"), Axis.around(judged.x2, centres[:, 1])
    chart, normal = Chart("Second component", across, up, height_px=300), judged.label == NORMAL
    kinds = (normal & (judged.cluster == 1), normal & (judged.cluster == 2), ~normal)
    for chosen, colour in zip(kinds, (FIRST_CLUSTER, SECOND_CLUSTER, svg.RED), strict=True):
        chart.dots(judged.x1[chosen], judged.x2[chosen], colour)
    for number, (x, y) in enumerate(model.centres, 1):
        chart.pin(x, y, "", svg.INK, tip=f"Centre of cluster {number}")
    return chart


class Route(NamedTuple):
    trip: Any
    map: RouteMap | None
    places: list[Any]
    """Its worst flagged segments, in the order of time."""


def _path_deg(minutes: pd.DataFrame, points_deg: Array) -> Array:
    """Latitudes and longitudes, broken wherever a minute does not follow on from the last."""
    follows = np.diff(minutes.start_s, append=np.inf) == 60
    ends_deg = np.where(follows[:, None], np.roll(points_deg[:, 0], -1, axis=0), np.nan)
    return np.concatenate([points_deg, ends_deg[:, None], ends_deg[:, None] * np.nan], axis=1)


def routes(trips: pd.DataFrame, segments: pd.DataFrame, trip_of: Array, points_deg: Array) -> Iterator[Route]:
    for trip in trips.itertuples():
        rows = slice(*np.searchsorted(trip_of, (trip.Index, trip.Index + 1)))
        minutes = segments.iloc[rows].reset_index(drop=True)
        path_deg, flagged = _path_deg(minutes, points_deg[rows]), (minutes.label == ABNORMAL).to_numpy()
        places = list(minutes[flagged].nlargest(MOST_PINS, "abnormality").sort_index().itertuples())
        if np.isnan(path_deg).all():
            yield Route(trip, None, places)
            continue
        picture = RouteMap(f"Route of {trip.trip}", *path_deg.reshape(-1, 2).T)
        every = -(-len(minutes) // MOST_ROUTE_MINUTES)
        whole_deg, flagged_deg = (
            path_deg if every == 1 else path_deg[::every, 0],
            path_deg[flagged][:MOST_ROUTE_MINUTES],
        )
        picture.line(whole_deg[..., 0].ravel(), whole_deg[..., 1].ravel(), svg.GREY, width_px=2.5)
        picture.line(flagged_deg[..., 0].ravel(), flagged_deg[..., 1].ravel(), svg.RED)
        for number, place in enumerate(places, 1):
            picture.pin(place.lat, place.lon, str(number), tip=place.reason)
        yield Route(trip, picture, places)
