"""How the vehicle is driven, and why."""

import math
from dataclasses import dataclass

from roadwitness.values.objects import View

MANEUVERS = ("weaving", "swerving", "side_slip", "abrupt_stop", "sharp_turn", "severe_jerk", "harsh_acceleration")
MICRO_EVENTS = (
    "lead_braking",
    "lead_close",
    "lead_closing",
    "cut_in",
    "congestion",
    "pedestrian",
    "pedestrian_crossing",
    "cyclist",
    "heavy_vehicle",
    "red_light",
    "yellow_light",
    "stop_sign",
    "road_bump",
    "road_type",
    "weather",
    "low_visibility",
)
FACTORS = MANEUVERS + MICRO_EVENTS
NO_TRACK = -1


@dataclass(frozen=True, slots=True)
class Motion:
    stamp_ns: int
    source: str
    mount: str
    speed_m_s: float
    forward_accel_m_s2: float
    left_accel_m_s2: float
    horizontal_accel_m_s2: float
    jolt_m_s2: float
    yaw_rate_rad_s: float
    x_m: float
    y_m: float
    yaw_rad: float


@dataclass(frozen=True, slots=True)
class Maneuver:
    stamp_ns: int
    name: str
    start_ns: int
    end_ns: int
    peak: float
    unit: str
    severity: float
    direction: str
    source: str
    speed_before_m_s: float
    speed_after_m_s: float


@dataclass(frozen=True, slots=True)
class Factor:
    name: str
    strength: float
    seen_ns: int
    signal: str
    track_id: int = NO_TRACK
    detail: str = ""
    distance_m: float = math.nan
    speed_m_s: float = math.nan
    accel_m_s2: float = math.nan
    brake_lights: bool = False
    weight: float = math.nan


@dataclass(frozen=True, slots=True)
class Neighbour:
    track_id: int
    label: str
    role: str
    gap_m: float
    closing_speed_m_s: float


@dataclass(frozen=True, slots=True)
class Scene:
    stamp_ns: int
    view: View
    road_type: str
    traffic_light: str
    collision_probability: float
    neighbours: tuple[Neighbour, ...]
    factors: tuple[Factor, ...]


@dataclass(frozen=True, slots=True)
class Cause:
    stamp_ns: int
    maneuver: Maneuver
    attribution: str
    camera: str
    factors: tuple[Factor, ...]
    som_cell: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class ScoreTerm:
    name: str
    points: float


@dataclass(frozen=True, slots=True)
class Window:
    stamp_ns: int
    start_ns: int
    score: float
    terms: tuple[ScoreTerm, ...]
    earlier_mean: float
    change: str
    calm: bool
    camera: str
    start_speed_m_s: float
    end_speed_m_s: float
    lowest_speed_m_s: float
    highest_speed_m_s: float
    turn_rad: float
    traffic_light: str
    neighbours: tuple[Neighbour, ...]
    factors: tuple[Factor, ...]


@dataclass(frozen=True, slots=True)
class Explanation:
    stamp_ns: int
    text: str
    guideline: str
    cause: Cause


@dataclass(frozen=True, slots=True)
class Narration:
    stamp_ns: int
    text: str
    window: Window
