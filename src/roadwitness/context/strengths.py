"""What the micro-events share: how a measurement becomes a strength from 0 to 1, and a factor."""

import math

from roadwitness.values.driving import Factor
from roadwitness.values.objects import VEHICLES, Risk, Track

MOTORISED = VEHICLES | {"motorcycle"}
ASSUMED_SPEED_M_S = 10.0
STATIONARY_M_S = 1.5


def ramp(value: float, none: float, full: float) -> float:
    """0 at `none` and 1 at `full`, straight in between. NaN is 0."""
    share = (value - none) / (full - none)
    return min(share, 1.0) if share > 0 else 0.0


def nearness(risk: Risk, speed: float) -> float:
    """1 within 3.5 s of travel, or a few metres at a crawl."""
    speed = speed if math.isfinite(speed) else max(ASSUMED_SPEED_M_S, risk.closing_speed_m_s)
    return ramp(risk.gap_m, 10 + 4.5 * speed, 6 + 3 * speed)


def track_factor(
    name: str, strength: float, now_ns: int, track: Track, risk: Risk, speed_m_s: float, accel_m_s2: float = math.nan
) -> Factor:
    distance_m, lit = max(risk.gap_m, 0.0), track.lamp == "braking"
    return Factor(name, strength, now_ns, "camera", track.track_id, track.label, distance_m, speed_m_s, accel_m_s2, lit)
