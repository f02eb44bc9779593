"""A fleet's segments, judged and summed up by trip, day and driver."""

from collections.abc import Sequence
from datetime import timezone, tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from roadwitness.batch import history
from roadwitness.batch.gather import Fleet
from roadwitness.batch.segments import segments_of, statistics_of
from roadwitness.batch.zones import local_times
from roadwitness.fleet import reasons
from roadwitness.fleet.fit import MIN_DRIVING_S, fit
from roadwitness.fleet.model import FleetModel, Method, labels
from roadwitness.fleet.seconds import SEGMENT_S
from roadwitness.fleet.statistics import harshness
from roadwitness.values import Array
from roadwitness.values.fleet import ABNORMAL, TOO_LITTLE_DATA, UNKNOWN_DAY, Trace

EVIDENCE = (
    "accel_rms_m_s2",
    "peak_braking_m_s2",
    "peak_accel_m_s2",
    "peak_jerk_m_s3",
    "peak_weaving_m_s2",
    "peak_cornering_m_s2",
)
PRIOR_S = SEGMENT_S
"""So much usual driving is added to every mean, so that two minutes have to be harsher than twenty to be flagged."""
MIN_ABNORMAL_DAYS, ABNORMAL_DAY_SHARE = 2, 0.5
LEAST_LEVEL = 0.5
"""Below this, driving is as calm as it gets, and a ratio of two levels would be noise."""


class Tables(NamedTuple):
    segments: pd.DataFrame
    trips: pd.DataFrame
    days: pd.DataFrame
    drivers: pd.DataFrame


def fit_fleet(fleet: Fleet, method: Method) -> FleetModel:
    return fit(method, fleet.segments["row"], statistics_of(fleet.segments), fleet.segments["trip"])


class _Judged:
    def __init__(self, fleet: Fleet, model: FleetModel) -> None:
        self._model, self.statistics = model, statistics_of(fleet.segments)
        self.points = model.points(fleet.segments["row"])
        self.abnormality = model.abnormality(self.statistics, self.points)
        self.labels = labels(self.abnormality, model.segment_threshold)
        self._parts = reasons.parts(self.statistics.features)

    def reasons(self) -> Array:
        statistics, texts = self.statistics, np.full(len(self.labels), "", object)
        for row in np.flatnonzero(self.labels == ABNORMAL):
            shared, evidence = self._parts[row].tolist(), statistics.evidence[row].tolist()
            texts[row] = reasons.of_segment(
                self._model, self.abnormality[row], statistics.speed_m_s[row], shared, evidence
            )
        short = self.labels == TOO_LITTLE_DATA
        texts[short] = [reasons.too_little(moving_s) for moving_s in statistics.moving_s[short]]
        return texts

    def summed(self, groups: Array) -> pd.DataFrame:
        """A row for each group, in the order of their numbers. `level` is the harshness, whatever the method."""
        model, statistics, judged = self._model, self.statistics, self.labels != TOO_LITTLE_DATA
        weights_s = statistics.moving_s * judged
        driven_s, minutes, flagged = (np.bincount(groups, w) for w in (weights_s, judged, self.labels == ABNORMAL))

        def mean(values: Array, prior: float = 0.0, prior_s: float = 1e-9) -> Array:
            return (np.bincount(groups, values * weights_s) + prior * prior_s) / (driven_s + prior_s)

        enough = np.where(driven_s >= MIN_DRIVING_S, 1, np.nan)
        level = mean(harshness(statistics.features), model.usual, PRIOR_S) * enough
        abnormality = flagged / np.maximum(minutes, 1) * enough if model.method == "paper" else level / model.usual
        evidence = pd.DataFrame(statistics.evidence * judged[:, None]).groupby(groups).max().to_numpy(copy=True)
        evidence[:, 0] = np.sqrt(mean(statistics.evidence[:, 0] ** 2))
        shared = np.column_stack([mean(part) for part in self._parts.T])
        label, reason = labels(abnormality, model.threshold), np.full(len(level), "", object)
        for row in np.flatnonzero(label == ABNORMAL):
            counts = int(flagged[row]), int(minutes[row])
            reason[row] = reasons.of_many(model, abnormality[row], *counts, shared[row], evidence[row])
        reason[np.isnan(enough)] = [reasons.too_little(s, MIN_DRIVING_S) for s in driven_s[np.isnan(enough)]]
        return pd.DataFrame(
            {
                "abnormality": abnormality,
                "label": label,
                "reason": reason,
                "minutes": minutes.astype(int),
                "abnormal_minutes": flagged.astype(int),
                "distance_km": np.bincount(groups, statistics.moving_s * statistics.speed_m_s) / 1000,
                **dict(zip(EVIDENCE, np.where(minutes > 0, evidence.T, np.nan), strict=True)),
                "level": np.maximum(level, LEAST_LEVEL),
            }
        )


def _drivers(summed: pd.DataFrame, trips: pd.DataFrame, days: pd.DataFrame, level: pd.Series) -> pd.DataFrame:
    """Ranked. A driver is abnormal by all their minutes together, or by half of their days."""
    dated = days.day != UNKNOWN_DAY
    counts = {
        "trips": trips.groupby("driver").size(),
        "abnormal_trips": (trips.label == ABNORMAL).groupby(trips.driver).sum(),
        "days": (dated & (days.label != TOO_LITTLE_DATA)).groupby(days.driver).sum(),
        "abnormal_days": (dated & (days.label == ABNORMAL)).groupby(days.driver).sum(),
    }
    drivers = summed.join(pd.DataFrame(counts), on="driver").join(history.lately(level, days.driver), on="driver")
    often = drivers.abnormal_days >= np.maximum(ABNORMAL_DAY_SHARE * drivers.days, MIN_ABNORMAL_DAYS)
    worst = days.sort_values("abnormality", kind="stable", na_position="first").groupby("driver").reason.last()
    for row, driver in drivers[often & (drivers.label != ABNORMAL)].iterrows():
        reason = f"{driver.abnormal_days} of {driver.days} days are abnormal. The worst: {worst[driver.driver]}"
        drivers.loc[row, ["label", "reason"]] = ABNORMAL, reason
    return drivers.sort_values("abnormality", ascending=False, kind="stable", key=lambda values: values.round(3))


def tabulate(fleet: Fleet, model: FleetModel, zone: tzinfo) -> Tables:
    judged, trip_of = _Judged(fleet, model), fleet.segments["trip"]
    names, statistics = fleet.trips.iloc[trip_of].reset_index(drop=True), judged.statistics
    start, day = local_times(fleet.segments["time_s"], names.dated.to_numpy(), zone)
    segments = names[["driver", "trip"]].assign(
        day=day,
        start=start,
        start_s=fleet.segments["offset_s"].astype(np.int64),
        abnormality=judged.abnormality,
        label=judged.labels,
        reason=judged.reasons(),
        moving_s=fleet.segments["moving_s"],
        speed_m_s=np.where(statistics.moving_s > 0, statistics.speed_m_s, np.nan),
        **dict(zip(EVIDENCE, np.where(statistics.moving_s > 0, statistics.evidence.T, np.nan), strict=True)),
        **dict(zip(("x1", "x2"), np.where(np.isnan(judged.abnormality), np.nan, judged.points.T), strict=True)),
        cluster=pd.Series(1 + (model.side(judged.points) > 0.5), dtype="Int8").mask(np.isnan(judged.abnormality)),
        lat=statistics.place_deg[:, 0],
        lon=statistics.place_deg[:, 1],
        file=names.file,
    )

    def by(groups: Array, *keys: str) -> pd.DataFrame:
        firsts = segments[list(keys)].iloc[np.unique(groups, return_index=True)[1]].reset_index(drop=True)
        return firsts.join(judged.summed(groups))

    trips = by(trip_of, "driver", "trip", "day", "start")
    trips = trips.join(history.against_earlier(trips.pop("level").where(fleet.trips.dated), trips.driver))
    days = by(segments.groupby(["driver", "day"]).ngroup().to_numpy(), "driver", "day")
    level = days.pop("level").where(days.day != UNKNOWN_DAY)
    days = days.join(history.against_earlier(level, days.driver))
    drivers = by(pd.factorize(fleet.trips.driver)[0][trip_of], "driver").drop(columns="level")
    return Tables(segments, trips.assign(file=fleet.trips.file), days, _drivers(drivers, trips, days, level))


def judge_traces(traces: Sequence[Trace], method: Method = "statistics") -> pd.DataFrame:
    """The table of trips for traces in memory, each by a driver of its own, with a model fitted to them."""
    names = [str(number) for number in range(len(traces))]
    trips = pd.DataFrame({"driver": names, "trip": names, "file": "", "dated": False})
    fleet = Fleet(trips, segments_of(traces, method))
    return tabulate(fleet, fit_fleet(fleet, method), timezone.utc).trips
