"""A collision, as the vehicle's own sensors saw it."""

from dataclasses import dataclass

from roadwitness.values.objects import Track


@dataclass(frozen=True, slots=True)
class Impact:
    stamp_ns: int
    start_ns: int
    end_ns: int
    delta_v_m_s: float
    direction_rad: float
    peak_m_s2: float
    clipped: bool
    cut_short: bool
    sample_rate_hz: float
    speeds_m_s: tuple[float, ...]
    traffic_light: str
    other: tuple[Track, ...]
    other_speed_m_s: float
