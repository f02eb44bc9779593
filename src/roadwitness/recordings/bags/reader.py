"""A bag as a recording."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import DamagedSampleError, Deferred, Skipped
from roadwitness.graph.topics import Published, Topic
from roadwitness.messages import incoming
from roadwitness.recordings.bags.bag import Bag
from roadwitness.recordings.bags.choice import Camera, Choice, choose_topics
from roadwitness.recordings.bags.metadata import ABOUT_KEY, FORMAT_VERSION, VERSION_KEY
from roadwitness.recordings.bags.pictures import Pictures
from roadwitness.recordings.images import TRIES_FOR_A_SIZE, Size, check_size
from roadwitness.recordings.params import InputParams
from roadwitness.recordings.recording import Recording
from roadwitness.values import nanoseconds
from roadwitness.values.frames import Mounts, to_transform
from roadwitness.values.sensors import (
    BASE_FRAME,
    GRAVITY_M_S2,
    IMU_FRAME,
    LEFT_FRAME,
    RIGHT_FRAME,
    Frame,
    Imu,
    Transform,
)

OTHER_CLOCK_NS = nanoseconds(5.0)
MESSAGES_TO_CHECK = 300
TRIES_FOR_A_KEY_FRAME = 10 * TRIES_FOR_A_SIZE


@dataclass
class About:
    """What a bag of ours says beyond its messages."""

    start_ns: int = -1
    simulated: bool = False
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    renumbered: dict[int, int] = field(default_factory=dict)


def _about(place: Path) -> About:
    custom: dict[str, str] = {}
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError, ValueError):  # The messages do without it.
        custom = dict(
            yaml.safe_load((place / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]["custom_data"]
        )
    if custom.get(VERSION_KEY, str(FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise InputError(
            f"{place} has format version {custom[VERSION_KEY]}, but this roadwitness reads version {FORMAT_VERSION}."
        )
    try:
        about = TypeAdapter(About).validate_python(json.loads(custom.get(ABOUT_KEY, "{}")))
    except ValueError as error:
        raise InputError(f"{place / 'metadata.yaml'}: {ABOUT_KEY} is damaged.") from error
    # A bag may describe the vehicle and the weather. It may not name models or files to load.
    allowed = {"risk": ("width_m", "front_m"), "scene": ("weather", "road_type")}
    about.settings = {
        s: {k: v for k, v in about.settings[s].items() if k in allowed[s]} for s in allowed if s in about.settings
    }
    return about


def _is_in_g(samples: Sequence[Imu]) -> bool:
    """Some drivers publish g, against the message's definition."""
    return len(samples) >= 10 and sum(0.85 < math.hypot(*s.accel_m_s2) < 1.15 for s in samples) > 0.8 * len(samples)


def _imu_in_g(message: Any, stamp_ns: int) -> Imu:
    sample = incoming.imu(message, stamp_ns)
    x, y, z = (GRAVITY_M_S2 * part for part in sample.accel_m_s2)
    return Imu(stamp_ns, (x, y, z), sample.gyro_rad_s)


class _Reader:
    def __init__(self, bag: Bag, choice: Choice, about: About) -> None:
        self._bag, self._about = bag, about
        self.cameras = {
            frame: camera for frame, camera in ((LEFT_FRAME, choice.left), (RIGHT_FRAME, choice.right)) if camera
        }
        self._sensors: dict[str, tuple[Topic[Any], Any]] = {
            name: (topic, convert)
            for name, topic, convert in (
                (choice.imu, topics.IMU, incoming.imu),
                (choice.fix, topics.FIX, incoming.fix),
                (choice.velocity, topics.VELOCITY, incoming.velocity),
                (choice.wheel, topics.WHEEL, incoming.velocity),
            )
            if name
        }
        self._names = [*self._sensors, *(camera.topic for camera in self.cameras.values())]
        first = [m for m in islice(bag.messages(self._names), MESSAGES_TO_CHECK) if not isinstance(m[2], str)]
        self._by_logging = self._clocks_differ(first)
        if choice.imu and _is_in_g([incoming.imu(m, 0) for topic, _, m in first if topic == choice.imu]):
            bag.notes.append(f"The accelerations on {choice.imu} rest at 1, so they are read as g.")
            self._sensors[choice.imu] = topics.IMU, _imu_in_g
        self.sizes = {frame_id: self._size(frame_id, camera) for frame_id, camera in self.cameras.items()}
        self._infos = {
            frame_id: info
            for frame_id, camera in self.cameras.items()
            if camera.info_topic
            and (info := incoming.camera_info(bag.first(camera.info_topic), frame_id, rectified=camera.is_rectified))
        }

    def _clocks_differ(self, first: Sequence[tuple[str, int, Any]]) -> bool:
        """Sensors that stamp by clocks of their own can only be lined up by when they were recorded."""
        delays: dict[str, list[int]] = {}
        stamps: dict[str, set[int]] = {}
        for topic, logged_ns, message in first:
            if stamp_ns := incoming.stamp_of(message):
                stamps.setdefault(topic, set()).add(stamp_ns)
                delays.setdefault(topic, []).append(logged_ns - stamp_ns)
        usual = [sorted(values)[len(values) // 2] for values in delays.values()]
        stuck = any(len(stamps[topic]) == 1 and len(values) > 20 for topic, values in delays.items())
        if differ := stuck or (bool(usual) and max(usual) - min(usual) > OTHER_CLOCK_NS):
            self._bag.notes.append("The topics are stamped by different clocks, so the times of recording are used.")
        return differ

    def _size(self, frame_id: str, camera: Camera) -> Size:
        problem = "It holds no frame."
        frames = self._read([camera.topic], {frame_id: Pictures(camera.topic, frame_id, None, {})})
        for _, sample in islice(frames, TRIES_FOR_A_KEY_FRAME):
            try:
                if isinstance(sample, Deferred) and isinstance(frame := sample.load(), Frame):
                    return check_size(camera.topic, *frame.size)
                problem = getattr(sample, "reason", problem)
            except DamagedSampleError as error:
                problem = str(error)
        raise InputError(f"{self._bag.place}: no image on {camera.topic} can be decoded. {problem}")

    def samples(self) -> Iterator[Published]:
        """Calibration is sent with each frame, wherever in the bag it was."""
        pictures = {
            frame_id: Pictures(
                camera.topic, frame_id, self.sizes[frame_id], self._about.renumbered if frame_id == LEFT_FRAME else {}
            )
            for frame_id, camera in self.cameras.items()
        }
        infos = {
            topics.CAMERAS[frame_id][0]: (topics.CAMERAS[frame_id][1], info) for frame_id, info in self._infos.items()
        }
        for topic, value in self._read(self._names, pictures):
            if topic in infos and isinstance(value, Deferred):
                yield infos[topic][0], replace(infos[topic][1], stamp_ns=value.stamp_ns)
            yield topic, value

    def _read(self, names: Sequence[str], pictures: dict[str, Pictures]) -> Iterator[Published]:
        cameras = {
            self.cameras[frame_id].topic: (topics.CAMERAS[frame_id][0], camera) for frame_id, camera in pictures.items()
        }
        for name, logged_ns, message in self._bag.messages(names):
            topic, camera = cameras[name] if name in cameras else (self._sensors[name][0], None)
            if isinstance(message, str):
                if camera:
                    camera.lost()
                yield topic, Skipped(logged_ns, message)
                continue
            stamp_ns = logged_ns if self._by_logging else incoming.stamp_of(message) or logged_ns
            if camera:
                yield from ((topic, value) for value in camera.add(message, stamp_ns))
            else:
                yield topic, self._sensors[name][1](message, stamp_ns)
        yield from ((topic, value) for topic, camera in cameras.values() for value in camera.finish())


def _mounts(bag: Bag, sensors: dict[str, str | None]) -> Iterator[Transform]:
    """Each sensor's pose over the road, under our own frame names. `sensors` gives a topic for each of those."""
    static, names = Mounts(), [topic for topic in bag.channels if topic.endswith("tf_static")]
    for _, _, message in islice(bag.messages(names), 1000) if names else ():
        if not isinstance(message, str):
            static.add(incoming.transforms(message))
    for frame_id, topic in sensors.items():
        if topic and (first := bag.first(topic)) and (pose := static.pose(incoming.frame_of(first))) is not None:
            yield to_transform(BASE_FRAME, frame_id, pose)


def open_bag(place: Path, files: Sequence[Path], params: InputParams) -> Recording:
    bag, about = Bag(place, files), _about(place if place.is_dir() else place.parent)
    choice = choose_topics(bag, params)
    reader = _Reader(bag, choice, about)
    sensors = {IMU_FRAME: choice.imu} | {frame_id: camera.topic for frame_id, camera in reader.cameras.items()}
    return Recording(
        str(place),
        [reader.samples],
        list(_mounts(bag, sensors)),
        image_size=reader.sizes.get(LEFT_FRAME),
        frame_count=bag.channels[choice.left.topic].count if choice.left else 0,
        settings=about.settings,
        notes=bag.notes,
        start_ns=about.start_ns if place.is_dir() else -1,
        interleaved=True,
        simulated=about.simulated,
    )
