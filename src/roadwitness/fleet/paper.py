"""The rows of the paper's method, read literally: every second's changes, side by side."""

import numpy as np

from roadwitness.fleet.seconds import INSIDE, SEGMENT_S, Seconds
from roadwitness.values import Array

QUANTITIES = 6
WIDTH = QUANTITIES * SEGMENT_S


def flattened(seconds: Seconds) -> Array:
    """The changes of speed, course, longitude and latitude, the direction and the turn sharpness. NaN in a gap."""
    travel = np.pad(seconds.steps_m, ((0, 0), (0, 1)), constant_values=np.nan)
    speed = np.where(np.isnan(seconds.speed_m_s), np.abs(travel), seconds.speed_m_s)
    course = np.where(np.isnan(seconds.course_deg), np.degrees(np.angle(travel)), seconds.course_deg) % 360
    changes = [np.diff(each)[:, INSIDE] for each in (speed, course, seconds.longitude_deg, seconds.latitude_deg)]
    east, north = changes[2:]
    return np.hstack([*changes, np.arctan2(north, east), np.hypot(north, east)], dtype=np.float32)


def normalisation(rows: Array) -> tuple[Array, Array]:
    """For each column, the mean and the standard deviation of its quantity over every second of the fleet."""
    moments = []
    for quantity in np.hsplit(rows, QUANTITIES):
        known = quantity[~np.isnan(quantity)].astype(float)
        moments.append((known.mean(), known.std() or 1.0) if len(known) else (0.0, 1.0))
    mean, deviation = np.repeat(moments, SEGMENT_S, axis=0).T
    return mean, deviation
