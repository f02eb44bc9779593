"""One vehicle's GPS samples in bulk."""

from typing import NamedTuple

import numpy as np

from roadwitness.errors import InputError
from roadwitness.recordings.files import Place
from roadwitness.recordings.recording import UNDATED_START_NS
from roadwitness.values import DAY_NS
from roadwitness.values.fleet import Trace
from roadwitness.values.geodesy import MAX_SPEED_M_S, steps_m

RESTART_S = 60.0
MOST_RESTARTS = 0.02
ROWS_TO_CHECK = 100_000
ELSEWHERE_M = 200.0
MOST_LEAPS = 0.25


def is_dated(stamp_ns: int) -> bool:
    """A recording without a date is stamped from 2000, or by a clock that was never set from 1970."""
    return stamp_ns > UNDATED_START_NS + 365 * DAY_NS


class Named(NamedTuple):
    """A name is empty when the file gives none."""

    driver: str
    trip: str
    trace: Trace


def _check_one_vehicle(trace: Trace, place: Place) -> None:
    middle = len(trace.time_s) // 2
    trace = trace.rows(slice(max(middle - ROWS_TO_CHECK, 0), middle + ROWS_TO_CHECK))
    trace = trace.rows((np.abs(trace.latitude_deg) <= 90) & (trace.latitude_deg != 0))
    reach_m = ELSEWHERE_M + MAX_SPEED_M_S * np.diff(trace.time_s)
    leaps = np.abs(steps_m(trace.latitude_deg, trace.longitude_deg)) > reach_m
    if leaps.sum() > max(MOST_LEAPS * len(leaps), 20):
        raise InputError(
            f"{place} is in several places at one time. If a column tells its vehicles apart, "
            "add --set input.columns=driver=HEADING."
        )


def in_order(trace: Trace, place: Place, dated: bool) -> Trace:
    """Sorted by time. But a clock without a date that now and then starts again goes on after a pause."""
    time_s = trace.time_s
    if (time_s[1:] < time_s[:-1]).any():
        if not dated and (restarts := np.diff(time_s) < -RESTART_S).mean() < MOST_RESTARTS:
            time_s = time_s + np.r_[0, np.cumsum(restarts * (RESTART_S - np.diff(time_s)))]
        trace = trace._replace(time_s=time_s).rows(np.argsort(time_s, kind="stable"))
    _check_one_vehicle(trace, place)
    return trace
