"""The topic table: the one place that gives each topic its name, type and QoS."""

from dataclasses import dataclass
from enum import Enum
from typing import Any, Generic, Protocol, TypeVar

from roadwitness.values import crash, drawings, driving, fleet, health, objects, sensors


class Stamped(Protocol):
    @property
    def stamp_ns(self) -> int: ...


V = TypeVar("V", bound=Stamped)
NAMESPACE = "/roadwitness"
BULKY_DEPTH = 3


class Qos(Enum):
    """Latched (transient local), and queue depth. Publishers are reliable, which suits every subscriber."""

    SENSOR = (False, 200)
    STATE = (False, 50)
    EVENT = (False, 100)
    LATCHED = (True, 1)

    def __init__(self, latched: bool, depth: int) -> None:
        self.latched, self.depth = latched, depth


@dataclass(frozen=True, eq=False)
class Topic(Generic[V]):
    """A name without a leading slash is relative to the graph's namespace."""

    name: str
    value_type: type[V]
    message_type: str
    qos: Qos
    description: str
    frame_id: str = sensors.BASE_FRAME

    @property
    def full_name(self) -> str:
        return self.name if self.name.startswith("/") else f"{NAMESPACE}/{self.name}"

    @property
    def bulky(self) -> bool:
        return self.value_type in (sensors.Frame, sensors.Disparity, drawings.Cloud)

    @property
    def depth(self) -> int:
        return BULKY_DEPTH if self.bulky else self.qos.depth


def _own(name: str, value_type: type[V], qos: Qos, description: str, frame_id: str = sensors.BASE_FRAME) -> Topic[V]:
    return Topic(name, value_type, f"roadwitness_msgs/msg/{value_type.__name__}", qos, description, frame_id)


def _camera(side: str, role: str) -> tuple[Topic[sensors.Frame], Topic[sensors.Frame], Topic[sensors.CameraInfo]]:
    image = f"camera/{side}/image_raw"
    return (
        Topic(f"{image}/compressed", sensors.Frame, "sensor_msgs/msg/CompressedImage", Qos.SENSOR, role),
        Topic(image, sensors.Frame, "sensor_msgs/msg/Image", Qos.SENSOR, "The same, for frames that came uncompressed"),
        Topic(
            f"camera/{side}/camera_info",
            sensors.CameraInfo,
            "sensor_msgs/msg/CameraInfo",
            Qos.SENSOR,
            "Its calibration",
        ),
    )


LEFT, LEFT_RAW, LEFT_INFO = _camera("left", "The left or only camera")
RIGHT, RIGHT_RAW, RIGHT_INFO = _camera("right", "The right camera")
CAMERAS = {sensors.LEFT_FRAME: (LEFT, LEFT_INFO), sensors.RIGHT_FRAME: (RIGHT, RIGHT_INFO)}
UNCOMPRESSED = {LEFT: LEFT_RAW, RIGHT: RIGHT_RAW}
"""Stages get every frame on the first topic; the second is its form in a bag or on the wire."""
IMU = Topic("imu/data_raw", sensors.Imu, "sensor_msgs/msg/Imu", Qos.SENSOR, "Specific force and rate of turn")
FIX = Topic("gps/fix", sensors.Fix, "sensor_msgs/msg/NavSatFix", Qos.SENSOR, "Position")
VELOCITY = Topic("gps/vel", sensors.Velocity, "geometry_msgs/msg/TwistStamped", Qos.SENSOR, "Velocity over the ground")
WHEEL = Topic("wheel/twist", sensors.Velocity, "geometry_msgs/msg/TwistStamped", Qos.SENSOR, "Wheel speed, if any")
ODOMETRY = Topic("wheel/odom", sensors.Velocity, "nav_msgs/msg/Odometry", Qos.SENSOR, "The same, as odometry")
OTHER_FORMS: dict[Topic[Any], Topic[Any]] = {LEFT_RAW: LEFT, RIGHT_RAW: RIGHT, ODOMETRY: WHEEL}
"""Stages get what arrives on the first topic of each pair as the second."""
TF_STATIC = Topic("/tf_static", sensors.Transforms, "tf2_msgs/msg/TFMessage", Qos.LATCHED, "Sensor mounts")

TF = Topic("/tf", sensors.Transforms, "tf2_msgs/msg/TFMessage", Qos.EVENT, "odom to base_link, by dead reckoning")
DETECTIONS = _own("detections", objects.Detections, Qos.STATE, "Boxes, lamps and visibility", sensors.LEFT_FRAME)
MEASUREMENTS = _own("measurements", objects.Measurements, Qos.STATE, "Detections with a range")
DISPARITY = Topic(
    "disparity", sensors.Disparity, "stereo_msgs/msg/DisparityImage", Qos.SENSOR, "On demand, or with `depth.dense`"
)
MOTION = _own("motion", driving.Motion, Qos.STATE, "The vehicle's own motion")
IMU_MOUNT = Topic(
    "imu/mount", sensors.Transforms, "tf2_msgs/msg/TFMessage", Qos.STATE, "The IMU's rotation, once it is estimated"
)
TRACKS = _own("tracks", objects.Tracks, Qos.STATE, "Road users with position and velocity")
RISKS = _own("risks", objects.Risks, Qos.STATE, "Intention, paths and collision probability")
WARNINGS = _own("warnings", objects.CollisionWarning, Qos.EVENT, "Start and end of each collision warning")
MANEUVERS = _own("maneuvers", driving.Maneuver, Qos.EVENT, "Harsh maneuvers, as each ends")
ROAD_BUMPS = _own("road_bumps", driving.Maneuver, Qos.EVENT, "Jolts from the road")
IMPACTS = _own("impacts", crash.Impact, Qos.EVENT, "Crash pulses, with the seconds before")
SCENE = _own("scene", driving.Scene, Qos.STATE, "Micro-events")
CAUSES = _own("causes", driving.Cause, Qos.EVENT, "Ranked factors for each maneuver")
WINDOWS = _own("windows", driving.Window, Qos.EVENT, "The driving score and its terms")
EXPLANATIONS = _own("explanations", driving.Explanation, Qos.EVENT, "A sentence for each maneuver")
NARRATION = _own("narration", driving.Narration, Qos.EVENT, "A sentence for each calm window")
SCORE_CHANGES = _own("score_changes", driving.Narration, Qos.EVENT, "A sentence when the score moves")
MINUTES = _own("minutes", fleet.DrivingMinute, Qos.EVENT, "Each minute's abnormality against a fleet model")
MARKERS = Topic("markers", drawings.Shapes, "visualization_msgs/msg/MarkerArray", Qos.STATE, "Tracks and paths in 3D")
OVERLAY = Topic(
    "overlay",
    drawings.Overlay,
    "visualization_msgs/msg/ImageMarker",
    Qos.STATE,
    "Boxes over the left image",
    sensors.LEFT_FRAME,
)
ANNOTATED = Topic(
    "annotated/compressed",
    sensors.Frame,
    "sensor_msgs/msg/CompressedImage",
    Qos.STATE,
    "On demand: tracks on the image",
)
ANNOTATED_RAW = Topic("annotated", sensors.Frame, "sensor_msgs/msg/Image", Qos.STATE, "The same, uncompressed")
CLOUD = Topic("points", drawings.Cloud, "sensor_msgs/msg/PointCloud2", Qos.STATE, "On demand: the disparity in 3D")
TRAIL = Topic("gps/trail", drawings.Trail, "nav_msgs/msg/Path", Qos.STATE, "Live: recent fixes, in odom")
WARNING_TEXT, EXPLANATION_TEXT, NARRATION_TEXT = (
    Topic(f"{name}/text", drawings.Text, "std_msgs/msg/String", Qos.EVENT, "The sentence alone")
    for name in ("warnings", "explanations", "narration")
)
DIAGNOSTICS = Topic(
    "/diagnostics", health.Diagnostics, "diagnostic_msgs/msg/DiagnosticArray", Qos.EVENT, "Live: the state of each node"
)
CLOCK = Topic("/clock", health.Clock, "rosgraph_msgs/msg/Clock", Qos.EVENT, "The time of a recording that is replayed")

TOPICS: tuple[Topic[Any], ...] = tuple(value for value in globals().values() if isinstance(value, Topic))
Published = tuple[Topic[Any], Any]
