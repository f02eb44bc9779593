"""A trace of any rate as one-minute segments at 1 Hz."""

from typing import NamedTuple

import numpy as np

from roadwitness.values import Array
from roadwitness.values.fleet import Trace
from roadwitness.values.geodesy import MAX_SPEED_M_S, steps_m

SEGMENT_S = 60
MARGIN_S = 5
"""A segment is seen with this much on either side, so that what happens at its edge counts like the rest."""
MAX_STEP_S = 3.5
"""Samples further apart have a gap between them, across which nothing is interpolated."""
REACH_S = MARGIN_S + MAX_STEP_S
"""No sample further than this from a segment bears on it."""
HELD_S = 0.6
MOVING_M_S = 2.0
NO_COURSE = -1
"""As loggers write it. Any other number is an angle: some count from -180, or on past 360."""
OFFSETS_S = np.arange(-MARGIN_S, SEGMENT_S + MARGIN_S + 1)
INSIDE = slice(MARGIN_S, MARGIN_S + SEGMENT_S)


class Seconds(NamedTuple):
    """A row for each segment, and a column for each of OFFSETS_S. NaN in a gap."""

    latitude_deg: Array
    longitude_deg: Array
    steps_m: Array
    """To the next second's position, as north + i east. One column fewer."""
    speed_m_s: Array
    course_deg: Array


def wrapped_deg(angle_deg: Array) -> Array:
    return angle_deg - 360 * np.rint(angle_deg / 360)


def since(time_s: Array, start_s: float) -> Array:
    """To the millisecond, so that a clock's zero leaves no rounding error behind."""
    return np.round(time_s - start_s, 3)


def has_neighbour(time_s: Array) -> Array:
    """A sample alone, such as one with a wild stamp, starts no trip and no segment."""
    near = np.abs(np.diff(time_s)) <= SEGMENT_S
    return (np.r_[near, False] | np.r_[False, near])[: len(time_s)]


def _without_repeats(trace: Trace) -> Trace:
    """A logger without a new fix writes the last one again, which would look like a stop and then a leap."""
    time_s, latitude, longitude, speed, course = trace
    nowhere = (latitude == 0) & (longitude == 0)
    same = np.r_[False, (latitude[1:] == latitude[:-1]) & (longitude[1:] == longitude[:-1])]
    held = same & ((speed > MOVING_M_S) | (np.diff(time_s, prepend=0) < HELD_S))
    stale = nowhere | (held & (speed > 0) & (speed == np.roll(speed, 1)))
    unplaced = nowhere | held | ~((np.abs(latitude) <= 90) & (np.abs(longitude) <= 180))
    return Trace(
        time_s,
        np.where(unplaced, np.nan, latitude),
        np.where(unplaced, np.nan, longitude),
        np.where(stale | (speed < 0) | (speed > MAX_SPEED_M_S), np.nan, speed),
        np.where(stale | (course == NO_COURSE) | np.isinf(course), np.nan, course),
    )


def _resampled(time_s: Array, values: Array, grid_s: Array, *, angle: bool = False) -> Array:
    known = ~np.isnan(values)
    time_s, values = time_s[known], values[known]
    first = np.diff(time_s, prepend=-np.inf) > 0
    time_s, values = time_s[first], values[first]
    if len(time_s) < 2:
        return np.full(grid_s.shape, np.nan)
    before = np.clip(np.searchsorted(time_s, grid_s, "right") - 1, 0, len(time_s) - 2)
    step_s, change = np.diff(time_s)[before], (wrapped_deg(np.diff(values)) if angle else np.diff(values))[before]
    share = (grid_s - time_s[before]) / step_s
    between = (share == 0) | (share == 1) | ((share > 0) & (share < 1) & (step_s <= MAX_STEP_S))
    return np.where(between, values[before] + share * change, np.nan)


def each_second(trace: Trace, starts_s: Array) -> Seconds:
    """The segments that start at these times, of a trace that is in the order of time."""
    time_s, latitude, longitude, speed, course = _without_repeats(trace)
    grid_s = starts_s[:, None] + OFFSETS_S
    latitude, longitude = _resampled(time_s, latitude, grid_s), _resampled(time_s, longitude, grid_s, angle=True)
    return Seconds(
        latitude,
        wrapped_deg(longitude),
        steps_m(latitude, longitude),
        _resampled(time_s, speed, grid_s),
        _resampled(time_s, course, grid_s, angle=True),
    )
