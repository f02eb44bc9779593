"""Distances between GPS fixes, and what a road vehicle can do between them."""

import math

import numpy as np

from roadwitness.values import SECOND_NS, Array
from roadwitness.values.sensors import Fix, Velocity

EARTH_RADIUS_M = 6_371_008.8
MAX_SPEED_M_S = 110.0
MAX_ACCEL_M_S2 = 11.0
SPEED_NOISE_M_S = 0.5


def displacement_m(earlier: Fix, later: Fix) -> complex:
    """East + i north, over a short distance."""
    east = math.radians(math.remainder(later.longitude_deg - earlier.longitude_deg, 360))
    north = math.radians(later.latitude_deg - earlier.latitude_deg)
    return EARTH_RADIUS_M * complex(east * math.cos(math.radians(later.latitude_deg)), north)


def steps_m(latitude_deg: Array, longitude_deg: Array) -> Array:
    """From each position to the next, as north + i east, so that the angle is the compass course."""
    east_deg = np.diff(longitude_deg)
    east_deg -= 360 * np.rint(east_deg / 360)
    degrees = np.diff(latitude_deg) + 1j * (east_deg * np.cos(np.radians(latitude_deg[..., 1:])))
    return math.radians(EARTH_RADIUS_M) * degrees


def is_reachable(earlier: Velocity, later: Velocity) -> bool:
    elapsed_s = abs(later.stamp_ns - earlier.stamp_ns) / SECOND_NS
    return abs(later.speed_m_s - earlier.speed_m_s) <= MAX_ACCEL_M_S2 * elapsed_s + SPEED_NOISE_M_S


def heading_rad(course_deg: float) -> float:
    """From a compass course, clockwise from north, to anticlockwise from east. Loggers write -1 for none."""
    return math.remainder(math.radians(90 - course_deg), math.tau) if 0 <= course_deg <= 360 else math.nan
