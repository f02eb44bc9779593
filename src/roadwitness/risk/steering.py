"""The vehicle's own path: an arc, and how far to trust it."""

import math
from typing import NamedTuple

from roadwitness.values import SECOND_NS, Array
from roadwitness.values.objects import Tracks

MAX_CURVATURE = 0.15
MIN_TURNING_SPEED_M_S = 3.0
SLOW_M_S = 5.0
TREND_TIME_S = 0.6
# The tighter a bend, the sooner it ends: the curvature ahead is unsure by a share that grows to this limit.
MAX_BEND_SHARE, HALF_SHARE_CURVATURE = 0.9, 0.015
WANDER_M_S2 = {True: 0.12, False: 0.4}  # Sideways acceleration on a straight, by whether the motion is measured.


class EgoPath(NamedTuple):
    curvature: float
    curvature_sigma: float
    wander_m_s2: float

    def sigma_m(self, distance_m: Array, time_s: Array | float) -> Array:
        """Sideways uncertainty of the path where the vehicle will be after that distance and time."""
        return (self.curvature_sigma * distance_m**2 + self.wander_m_s2 * time_s**2) / 2


class Steering:
    """Carries a turn of the wheel on a little, since a driver who is steering usually has not finished."""

    def __init__(self) -> None:
        self._lagging = math.nan
        self._stamp_ns = 0

    def path(self, tracks: Tracks) -> EgoPath:
        known = math.isfinite(tracks.ego_speed_m_s)
        curvature = tracks.ego_yaw_rate_rad_s / (
            max(tracks.ego_speed_m_s, MIN_TURNING_SPEED_M_S) if known else SLOW_M_S
        )
        if math.isnan(curvature):
            self._lagging = math.nan
            return EgoPath(0.0, 0.0, WANDER_M_S2[False])
        kept = math.exp((self._stamp_ns - tracks.stamp_ns) / SECOND_NS / TREND_TIME_S) if self._stamp_ns else 0.0
        trend = kept * (curvature - self._lagging) if math.isfinite(self._lagging) else 0.0
        self._lagging, self._stamp_ns = curvature - trend, tracks.stamp_ns
        bend = abs(curvature)
        if not known:  # A turn then tells that the path bends, but not how much.
            return EgoPath(0.0, bend + abs(trend), WANDER_M_S2[False])
        sigma = math.hypot(MAX_BEND_SHARE * bend**2 / (bend + HALF_SHARE_CURVATURE), trend)
        return EgoPath(min(max(curvature + trend, -MAX_CURVATURE), MAX_CURVATURE), sigma, WANDER_M_S2[True])
