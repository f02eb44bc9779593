"""Values that travel as standard ROS messages."""

import math
from dataclasses import dataclass, field

from roadwitness.values import Array

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

BASE_FRAME = "base_link"
ODOMETRY_FRAME = "odom"
IMU_FRAME = "imu_link"
LEFT_FRAME = "camera_left_optical"
RIGHT_FRAME = "camera_right_optical"
GRAVITY_M_S2 = 9.80665


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """An 8-bit image, grey (rows, columns) or BGR (rows, columns, 3), with any JPEG or PNG that it came from."""

    stamp_ns: int
    frame_id: str
    pixels: Array
    encoded: bytes
    number: int = 0

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


@dataclass(frozen=True, slots=True)
class CameraInfo:
    """As sensor_msgs/CameraInfo, matrices in row-major order. Two are equal when the calibration is."""

    stamp_ns: int = field(compare=False)
    frame_id: str
    width: int
    height: int
    k: tuple[float, ...]
    p: tuple[float, ...]
    r: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
    d: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0)
    distortion_model: str = "plumb_bob"

    @classmethod
    def pinhole(cls, frame_id: str, width: int, height: int, fov_deg: float, baseline_m: float = 0.0) -> "CameraInfo":
        """An ideal camera with this horizontal field of view, `baseline_m` to the right of the left one."""
        focal = width / 2 / math.tan(math.radians(fov_deg) / 2)
        x, y = (width - 1) / 2, (height - 1) / 2
        k = (focal, 0.0, x, 0.0, focal, y, 0.0, 0.0, 1.0)
        return cls(0, frame_id, width, height, k, (*k[:3], -focal * baseline_m, *k[3:6], 0.0, *k[6:], 0.0))


@dataclass(frozen=True, slots=True)
class Imu:
    """Specific force (gravity included) and rate of turn in the sensor's own axes. NaN without a gyro."""

    stamp_ns: int
    accel_m_s2: Vector
    gyro_rad_s: Vector
    frame_id: str = IMU_FRAME


@dataclass(frozen=True, slots=True)
class Fix:
    """A GPS position. Latitude and longitude are NaN while the receiver has no fix."""

    stamp_ns: int
    latitude_deg: float
    longitude_deg: float
    altitude_m: float = math.nan
    sigma_m: float = math.nan


@dataclass(frozen=True, slots=True)
class Velocity:
    """Speed over the ground. The heading runs anticlockwise from east, and is NaN when the source has none."""

    stamp_ns: int
    speed_m_s: float
    heading_rad: float = math.nan


@dataclass(frozen=True, slots=True)
class Transform:
    """The pose of `child` in `parent`. The rotation is x, y, z, w."""

    parent: str
    child: str
    translation_m: Vector
    rotation: Quaternion


@dataclass(frozen=True, slots=True)
class Transforms:
    stamp_ns: int
    transforms: tuple[Transform, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Disparity:
    """Dense disparity in pixels over the rectified left image; negative where unknown."""

    stamp_ns: int
    frame_id: str
    pixels: Array
    focal_px: float
    baseline_m: float
    max_px: float
