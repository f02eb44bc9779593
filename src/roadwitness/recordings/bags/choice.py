"""Which of a bag's topics are the cameras, the IMU and the GPS."""

import re
from typing import NamedTuple

from roadwitness.errors import InputError
from roadwitness.graph.topics import WHEEL
from roadwitness.messages.incoming import is_rectified
from roadwitness.recordings.bags.bag import Bag
from roadwitness.recordings.params import InputParams

IMAGE_TYPES = ("Image", "CompressedImage", "CompressedVideo", "FFMPEGPacket")
VELOCITY_TYPES = ("TwistStamped", "TwistWithCovarianceStamped", "Odometry")
NOT_A_VIEW = re.compile(r"depth|disparity|confidence|mask|segment|debug|annotat|overlay|thermal", re.IGNORECASE)
NOT_MEASURED = re.compile(r"cmd|command|setpoint|target|desired")
TRANSPORT = re.compile(r"/(?:compressed|compressed_video|ffmpeg|foxglove|h264|video)$")
VARIANT = re.compile(r"[/_]?(?:image)?(?:_(?:raw|rect|rectified|color|mono|gray))*$")
SIDES = (
    ("left", "right"),
    ("Left", "Right"),
    ("cam0", "cam1"),
    ("infra1", "infra2"),
    ("fisheye1", "fisheye2"),
    ("_02", "_03"),
    ("_00", "_01"),
)


class Camera(NamedTuple):
    topic: str
    info_topic: str | None

    @property
    def is_rectified(self) -> bool:
        return is_rectified(self.topic)


class Choice(NamedTuple):
    left: Camera | None
    right: Camera | None
    imu: str | None
    fix: str | None
    velocity: str | None
    wheel: str | None


def _of_type(bag: Bag, *names: str) -> list[str]:
    """The busiest first."""
    found = [channel for channel in bag.channels.values() if channel.message_type.rpartition("/")[2] in names]
    return [channel.topic for channel in sorted(found, key=lambda channel: (-channel.count, channel.topic))]


def _named(bag: Bag, option: str, name: str, candidates: list[str]) -> str | None:
    if name == "none":
        return None
    for topic in candidates:
        if topic.lstrip("/") == name.lstrip("/"):
            return topic
    raise InputError(
        f"input.{option}: {bag.place} has no such topic {name}. It has: {', '.join(candidates) or 'none'}."
    )


def _sensor(bag: Bag, option: str, name: str, candidates: list[str]) -> str | None:
    if name:
        return _named(bag, option, name, candidates)
    if len(candidates) > 1:
        bag.notes.append(f"Of {', '.join(candidates)}, the first is used; input.{option} chooses another.")
    return candidates[0] if candidates else None


def _views(bag: Bag) -> list[str]:
    """One topic for each camera: colour before grey, and rectified before raw."""
    by_camera: dict[str, str] = {}
    images = [topic for topic in _of_type(bag, *IMAGE_TYPES) if not NOT_A_VIEW.search(topic)]
    for topic in sorted(images, key=lambda topic: ("color" not in topic, "rect" not in topic, len(topic))):
        by_camera.setdefault(VARIANT.sub("", TRANSPORT.sub("", topic)), topic)
    return sorted(by_camera.values())


def _partner(topic: str, views: list[str]) -> str | None:
    partners = (topic.replace(left, right) for left, right in SIDES if left in topic)
    return next((partner for partner in partners if partner in views), None)


def _cameras(bag: Bag, params: InputParams) -> tuple[str | None, str | None]:
    images, views = _of_type(bag, *IMAGE_TYPES), _views(bag)
    left = _named(bag, "camera", params.camera, images) if params.camera else None
    if not params.camera and views:
        pairs = [topic for topic in views if _partner(topic, views)]
        choices = [topic for topic in pairs if re.search("colou?r|rgb|_02", topic)] or pairs or views
        if len(choices) > 1:
            raise InputError(
                f"{bag.place} has several cameras: {', '.join(views)}. Choose the one that looks ahead with "
                "--set input.camera=TOPIC, and for a stereo pair also input.right_camera."
            )
        left = choices[0]
    if params.right_camera:
        return left, _named(bag, "right_camera", params.right_camera, images)
    return left, _partner(left, images) if left else None


def _camera(bag: Bag, topic: str | None) -> Camera | None:
    """With the CameraInfo that sits beside its images, as ROS has it."""
    if topic is None:
        return None
    infos, image = _of_type(bag, "CameraInfo"), TRANSPORT.sub("", topic)
    beside = (f"{image.rpartition('/')[0]}/camera_info", f"{image}/camera_info")
    lone = infos[0] if len(infos) == 1 and len(_views(bag)) == 1 and not NOT_A_VIEW.search(infos[0]) else None
    return Camera(topic, next((info for info in beside if info in infos), lone))


def choose_topics(bag: Bag, params: InputParams) -> Choice:
    left, right = _cameras(bag, params)
    velocities = [
        topic for topic in _of_type(bag, *VELOCITY_TYPES) if params.velocity or not NOT_MEASURED.search(topic)
    ]
    # Beside another velocity, or in a bag of the recorder's, the wheels' is an input of its own, as it is live.
    wheels = [t for t in velocities if "wheel" in t and (len(velocities) > 1 or t == WHEEL.full_name)]
    wheel = wheels[0] if wheels and not params.velocity else None
    choice = Choice(
        _camera(bag, left),
        _camera(bag, right) if left else None,
        _sensor(bag, "imu", params.imu, _of_type(bag, "Imu")),
        _sensor(bag, "gps", params.gps, _of_type(bag, "NavSatFix")),
        _sensor(bag, "velocity", params.velocity, [topic for topic in velocities if topic != wheel]),
        wheel,
    )
    if not any(choice):
        held = ", ".join(f"{c.topic} ({c.message_type})" for c in list(bag.channels.values())[:12])
        raise InputError(f"{bag.place} has no camera, Imu, NavSatFix or velocity topic. It has: {held}.")
    return choice
