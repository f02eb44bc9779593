"""What is around the vehicle, from boxes in the image to collision risk."""

import math
from dataclasses import dataclass
from typing import NamedTuple

Box = tuple[float, float, float, float]


class Size(NamedTuple):
    """The typical size of a class, and the relative spread of its height."""

    length_m: float
    width_m: float
    height_m: float
    spread: float


SIZES = {
    "car": Size(4.2, 1.75, 1.55, 0.12),
    "truck": Size(6.5, 2.2, 2.6, 0.28),
    "bus": Size(11.0, 2.5, 3.1, 0.15),
    "motorcycle": Size(2.0, 0.8, 1.45, 0.2),
    "cyclist": Size(1.75, 0.6, 1.75, 0.1),
    "pedestrian": Size(0.5, 0.55, 1.72, 0.12),
    "animal": Size(1.0, 0.6, 0.9, 0.5),
    "traffic_light": Size(0.3, 0.35, 1.0, 0.25),
    "stop_sign": Size(0.1, 0.8, 0.8, 0.2),
}
VEHICLES = frozenset({"car", "truck", "bus"})
SIGNALS = frozenset({"traffic_light", "stop_sign"})
SEEING = ("clear", "hazy")
INTENTIONS = ("left", "front", "right")


@dataclass(frozen=True, slots=True)
class View:
    state: str = "absent"
    lighting: str = "unknown"
    weather: str = "unknown"

    @property
    def usable(self) -> bool:
        """Whether seeing nothing means that nothing was there."""
        return self.state in SEEING


@dataclass(frozen=True, slots=True)
class Detection:
    label: str
    score: float
    box: Box
    lamp: str = "unknown"


@dataclass(frozen=True, slots=True)
class Detections:
    stamp_ns: int
    width: int
    height: int
    view: View
    objects: tuple[Detection, ...]


@dataclass(frozen=True, slots=True)
class Viewpoint:
    x_m: float
    y_m: float
    z_m: float
    focal_px: float
    ahead_column_px: float
    horizon_row_px: float
    width: int
    height: int
    calibrated: bool = True


@dataclass(frozen=True, slots=True)
class Measurement:
    detection: Detection
    source: str
    range_m: float
    range_variance_m2: float
    lateral_m: float
    lateral_variance_m2: float
    height_ratio: float = math.nan
    disparity_px: float = math.nan
    disparity_variance_px2: float = math.nan


@dataclass(frozen=True, slots=True)
class Measurements:
    stamp_ns: int
    viewpoint: Viewpoint
    view: View
    objects: tuple[Measurement, ...]
    turn_rad: float = math.nan
    unchanged_s: float = 0.0


@dataclass(frozen=True, slots=True)
class Track:
    track_id: int
    label: str
    score: float
    box: Box
    source: str
    age_s: float
    unseen_s: float
    x_m: float
    y_m: float
    vx_m_s: float
    vy_m_s: float
    ax_m_s2: float
    covariance: tuple[float, ...]
    heading_rad: float
    heading_variance_rad2: float
    height_m: float
    lamp: str


@dataclass(frozen=True, slots=True)
class Tracks:
    stamp_ns: int
    viewpoint: Viewpoint
    view: View
    ego_speed_m_s: float
    ego_accel_m_s2: float
    ego_yaw_rate_rad_s: float
    objects: tuple[Track, ...]
    signals: tuple[Measurement, ...] = ()


@dataclass(frozen=True, slots=True)
class Risk:
    track_id: int
    intention: str
    intention_probability: tuple[float, ...]
    collision_probability: float
    table: tuple[float, ...]
    ttc_s: float
    gap_m: float
    closing_speed_m_s: float
    path_offset_m: float
    path_drift_m_s: float
    path_sigma_m: float
    path_clearance_m: float
    miss_m: float
    paths_m: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Risks:
    stamp_ns: int
    path_step_s: float
    objects: tuple[Risk, ...]


@dataclass(frozen=True, slots=True)
class CollisionWarning:
    stamp_ns: int
    start_ns: int
    active: bool
    text: str
    peak_probability: float
    track: Track
    risk: Risk
