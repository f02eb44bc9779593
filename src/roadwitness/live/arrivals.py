"""Messages from other processes as the values that stages take."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from roadwitness.graph import topics
from roadwitness.graph.source import DamagedSampleError, Deferred, Skipped
from roadwitness.graph.topics import Published, Topic
from roadwitness.messages import diagnostic, incoming
from roadwitness.messages.codec import Encoded, decode_result
from roadwitness.messages.typestore import STORE
from roadwitness.recordings.bags.pictures import Pictures
from roadwitness.recordings.tidy import fault
from roadwitness.values.frames import Mounts
from roadwitness.values.sensors import IMU_FRAME, Fix, Transform, Transforms, Velocity

NO_TURN = (0.0, 0.0, 0.0, 1.0)
CAMERA_FRAMES = {topic: frame_id for frame_id, pair in topics.CAMERAS.items() for topic in pair}
SENSORS = {
    topics.IMU: incoming.imu,
    topics.FIX: incoming.fix,
    topics.VELOCITY: incoming.velocity,
    topics.WHEEL: incoming.velocity,
}


def _checked(topic: Topic[Any], value: Any) -> Any:
    """As a recording's samples are. Some drivers give zeros while they have no reading."""
    cause = fault(topic, value)
    if cause == "not_a_reading" and topic is topics.IMU:
        raise DamagedSampleError("it holds no possible reading")
    if cause == "not_a_reading":
        return Velocity(value.stamp_ns, math.nan)
    return Fix(value.stamp_ns, math.nan, math.nan) if cause == "no_fix" else value


class Arrivals:
    """Any driver's messages, under roadwitness's own frame names.

    `names` gives each topic's name on DDS, which for a camera says whether its images are rectified.
    """

    def __init__(self, names: dict[Topic[Any], str]) -> None:
        self._names = names
        self._pictures = {
            topic: Pictures(names[topic].removesuffix("/compressed"), CAMERA_FRAMES[topic], None, {})
            for topic in topics.UNCOMPRESSED
        }
        self._links: dict[str, Transform] = {}
        self._frames: dict[str, str] = {}
        self._newest_ns = 0

    def convert(self, form: Topic[Any], data: bytes, now_ns: int) -> Iterator[Published]:
        """A message without a stamp gets `now_ns`."""
        topic = topics.OTHER_FORMS.get(form, form)
        if form.message_type.startswith("roadwitness_msgs/"):
            yield topic, decode_result(topic, data)
        elif topic in SENSORS or topic in CAMERA_FRAMES:
            message = STORE.deserialize_cdr(data, form.message_type)
            self._newest_ns = incoming.stamp_of(message) or now_ns
            yield from self._sensor(topic, message, self._newest_ns)
        elif topic is topics.TF_STATIC:
            yield topic, self.with_mounts(incoming.transforms(STORE.deserialize_cdr(data, form.message_type)))
        elif topic is topics.IMU_MOUNT:
            mount = incoming.transforms(STORE.deserialize_cdr(data, form.message_type))
            yield topic, replace(mount, stamp_ns=self._newest_ns)
        elif topic is topics.DISPARITY:
            yield topic, incoming.disparity(STORE.deserialize_cdr(data, form.message_type))
        elif topic is topics.DIAGNOSTICS:
            yield topic, diagnostic.from_message(STORE.deserialize_cdr(data, form.message_type))
        else:
            yield topic, Encoded(self._newest_ns or now_ns, data)

    def _sensor(self, topic: Topic[Any], message: Any, stamp_ns: int) -> Iterator[Published]:
        frame_id, theirs = IMU_FRAME if topic is topics.IMU else CAMERA_FRAMES.get(topic), incoming.frame_of(message)
        if frame_id and theirs and theirs != frame_id and frame_id not in self._frames:
            self._frames[frame_id] = theirs
            yield topics.TF_STATIC, self.with_mounts(Transforms(0, ()))
        if topic in SENSORS:
            yield topic, _checked(topic, SENSORS[topic](message, stamp_ns))
        elif topic in self._pictures:
            for picture in self._pictures[topic].add(message, stamp_ns):
                if isinstance(picture, Skipped):
                    raise DamagedSampleError(picture.reason)
                yield topic, Deferred(picture.stamp_ns, cache(picture.load))
        elif frame_id:
            rectified = incoming.is_rectified(self._names[topics.CAMERAS[frame_id][0]])
            if info := incoming.camera_info(message, frame_id, rectified=rectified):
                yield topic, replace(info, stamp_ns=stamp_ns)

    def with_mounts(self, more: Transforms) -> Transforms:
        """Every static transform so far. Where TF places a driver's own frame, ours is put in the same spot."""
        self._links |= {link.child: link for link in more.transforms}
        links, mounts = dict(self._links), Mounts()
        mounts.add(Transforms(0, tuple(links.values())))
        for ours, theirs in self._frames.items():
            if mounts.pose(theirs) is not None:
                links[ours] = Transform(theirs, ours, (0.0, 0.0, 0.0), NO_TURN)
        return Transforms(more.stamp_ns, tuple(links.values()))
