"""The traffic light or stop sign that governs the vehicle's road."""

import math

from roadwitness.context.strengths import ASSUMED_SPEED_M_S, ramp
from roadwitness.values import SECOND_NS
from roadwitness.values.driving import Factor
from roadwitness.values.objects import Measurement, Tracks

MIN_SCORE = 0.3
MAX_BEARING = 0.5  # Tangent. A signal further to the side than this is being passed, or is for another road.
MAX_OFFSET_M = 6.0
OFFSET_PER_M = 0.05
MIN_SPEED_M_S, MAX_CURVATURE = 5.0, 0.008  # Anything tighter is a corner or a swerve, not the road's own bend.
RISE_S, FADE_S = 0.25, 0.6
BELIEVED = 0.45
FACTOR_NAMES = {"red": "red_light", "yellow": "yellow_light", "stop_sign": "stop_sign"}


class Signals:
    """Believes a signal after it has shown for a moment, and through a few frames without it."""

    def __init__(self) -> None:
        self._belief = dict.fromkeys(("red", "yellow", "green", "stop_sign"), 0.0)
        self._last: dict[str, tuple[int, float]] = {}
        self._stamp_ns: int | None = None

    def read(self, tracks: Tracks) -> tuple[str, list[Factor]]:
        """The light's colour, and the signals that call for a stop."""
        now_ns = tracks.stamp_ns
        elapsed_s = 0.0 if self._stamp_ns is None else (now_ns - self._stamp_ns) / SECOND_NS
        self._stamp_ns = now_ns
        seen = {item.detection.lamp if _is_light(item) else item.detection.label: item for item in governing(tracks)}
        for name, belief in self._belief.items():
            if name in seen:
                self._belief[name] += (1 - belief) * -math.expm1(-elapsed_s / RISE_S)
                self._last[name] = now_ns, seen[name].range_m
            else:
                replaced = bool(seen.keys() - {"stop_sign"}) and name != "stop_sign"
                self._belief[name] *= math.exp(-elapsed_s / (RISE_S if replaced else FADE_S))

        colour = max(("red", "yellow", "green"), key=self._belief.__getitem__)
        speed = tracks.ego_speed_m_s if math.isfinite(tracks.ego_speed_m_s) else ASSUMED_SPEED_M_S
        factors = []
        for name in (colour, "stop_sign"):
            if name in FACTOR_NAMES and self._belief[name] > BELIEVED:
                seen_ns, range_m = self._last[name]
                strength = ramp(range_m, 45 + 5 * speed, 25 + 4 * speed)
                factors.append(Factor(FACTOR_NAMES[name], strength, seen_ns, "camera", distance_m=range_m))
        return colour if self._belief[colour] > BELIEVED else "unknown", [f for f in factors if f.strength > 0]


def governing(tracks: Tracks) -> list[Measurement]:
    """The lit light and the stop sign of this frame that are meant for the vehicle's road, if any."""
    curvature = tracks.ego_yaw_rate_rad_s / max(tracks.ego_speed_m_s, MIN_SPEED_M_S)
    curvature = curvature if abs(curvature) < MAX_CURVATURE else 0.0

    def offset_m(item: Measurement) -> float:
        return abs(item.lateral_m - curvature * item.range_m**2 / 2)

    facing = sorted((item for item in tracks.signals if _faces_the_road(item, offset_m(item))), key=offset_m)
    signs = [item for item in facing if item.detection.label == "stop_sign"]
    return [*filter(_is_light, facing)][:1] + signs[:1]


def _is_light(item: Measurement) -> bool:
    return item.detection.lamp in ("red", "yellow", "green")


def _faces_the_road(item: Measurement, offset_m: float) -> bool:
    reach_m = min(MAX_OFFSET_M + OFFSET_PER_M * item.range_m, MAX_BEARING * item.range_m)
    return item.detection.score >= MIN_SCORE and offset_m < reach_m
