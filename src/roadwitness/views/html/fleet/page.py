"""report.html of `fleet`. However large the fleet, the page stays small: the tables hold the rest."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from roadwitness.fleet.model import FleetModel
from roadwitness.values import Array
from roadwitness.values.fleet import ABNORMAL
from roadwitness.views.html import svg
from roadwitness.views.html.fleet import pictures
from roadwitness.views.html.page import write_page

MOST_DRIVERS, MOST_ROUTES = 100, 12


def _trips_to_draw(trips: pd.DataFrame) -> pd.DataFrame:
    """The flagged ones before the others, and each driver's worst before anyone's second worst."""
    turn = trips.groupby("driver").abnormality.rank(method="first", ascending=False)
    ranked = trips.assign(normal=trips.label != ABNORMAL, turn=turn)
    return ranked.sort_values(["normal", "turn", "abnormality"], ascending=[True, True, False]).head(MOST_ROUTES)


def write_report(
    path: Path, tables: Mapping[str, pd.DataFrame], segments: Array, model: FleetModel, about: Mapping[str, Any]
) -> None:
    """`segments` has the `trip` and the `route_deg` of each row of the table of that name."""
    drivers, trips = tables["drivers"].head(MOST_DRIVERS), tables["trips"]
    with_places = trips[(trips.abnormal_minutes > 0) | (trips.label == ABNORMAL)]
    clusters = (
        {"Cluster 1": pictures.FIRST_CLUSTER, "Cluster 2": pictures.SECOND_CLUSTER}
        if model.method != "paper"
        else {"Normal": pictures.FIRST_CLUSTER}
    )
    write_page(
        path,
        "fleet.html",
        **about,
        model=model,
        drivers=list(drivers.itertuples()),
        distance_km=trips.distance_km.sum(),
        bar_end=max(drivers.abnormality.fillna(0).max(), 1.25 * model.threshold),
        calendar=pictures.calendar(tables["days"], drivers.driver.tolist()),
        plane=pictures.plane(tables["segments"], model),
        plane_legend=svg.legend({**clusters, "Abnormal": svg.RED, "Centres": svg.INK}),
        most_dots=pictures.MOST_DOTS,
        routes=list(
            pictures.routes(_trips_to_draw(with_places), tables["segments"], segments["trip"], segments["route_deg"])
        ),
        trips_with_places=len(with_places),
    )
