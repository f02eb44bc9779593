"""Turning the odd samples of a real recording into counted skips, so that each costs only itself."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from roadwitness.graph import topics
from roadwitness.graph.source import Deferred, Skipped
from roadwitness.graph.topics import Published, Topic
from roadwitness.values import DAY_NS, SECOND_NS
from roadwitness.values.geodesy import MAX_ACCEL_M_S2, MAX_SPEED_M_S, displacement_m, is_reachable
from roadwitness.values.sensors import Fix

LAST_STAMP_NS = 2**31 * SECOND_NS  # The seconds of a ROS time are 32 signed bits.
POSITION_NOISE_M = 15.0
MAX_FORCE_M_S2, MAX_TURN_RAD_S = 2_000.0, 40.0
SUDDEN = 1.6  # A step this many times the usual one is checked.
MAX_HELD_SAMPLES, MAX_HELD_IMAGES = 4_000, 24
FIRST_SAMPLES = 9
LAST_GAP_NS = 600 * SECOND_NS
WILD_START_NS = 30 * DAY_NS
Slot = list[Published]


def fault(topic: Topic[Any], value: Any) -> str:
    """What is wrong with a sample on its own."""
    if topic is topics.IMU:
        gyro = math.hypot(*value.gyro_rad_s)
        no_gyro = gyro != gyro and all(map(math.isnan, value.gyro_rad_s))
        if not (0 < math.hypot(*value.accel_m_s2) < MAX_FORCE_M_S2 and (gyro < MAX_TURN_RAD_S or no_gyro)):
            return "not_a_reading"
    elif topic is topics.FIX:
        latitude, longitude = value.latitude_deg, value.longitude_deg
        if not (abs(latitude) <= 90 and abs(longitude) <= 180) or latitude == longitude == 0:
            return "no_fix"
    elif topic in (topics.VELOCITY, topics.WHEEL) and not abs(value.speed_m_s) <= MAX_SPEED_M_S:
        return "not_a_reading"
    return "" if 0 <= value.stamp_ns < LAST_STAMP_NS else "bad_stamp"


class _Stream:
    """One topic. A sample that does not follow from the last is a suspect, until the next shows which is odd."""

    def __init__(self, topic: Topic[Any]) -> None:
        self.topic = topic
        self.last: Any = None
        self.usual_step_ns = 0
        self.suspect: Any = None
        self.slot: Slot = []
        self._speed_m_s = MAX_SPEED_M_S

    def _is_reachable(self, earlier: Any, value: Any) -> bool:
        if self.topic is topics.FIX:
            elapsed_s = abs(value.stamp_ns - earlier.stamp_ns) / SECOND_NS
            reach_m = (self._speed_m_s + MAX_ACCEL_M_S2 * elapsed_s / 2) * elapsed_s + POSITION_NOISE_M
            return abs(displacement_m(earlier, value)) <= reach_m
        return self.topic is not topics.VELOCITY or is_reachable(earlier, value)

    def add(self, value: Any) -> Slot:
        """The slot of this sample in the output, which stays empty while it is a suspect."""
        if self.suspect:
            self.settle(value)
        if self.last is None:
            return [self._accept(value)]
        step_ns = value.stamp_ns - self.last.stamp_ns
        if -SECOND_NS < step_ns <= 0:
            return [self.skip(value, "out_of_order")]
        if 0 < step_ns <= SUDDEN * self.usual_step_ns and self._is_reachable(self.last, value):
            return [self._accept(value)]
        self.suspect, self.slot = value, []
        return self.slot

    def settle(self, following: Any = None) -> None:
        """Judge the suspect by the sample after it, or without one."""
        last, suspect, self.suspect = self.last, self.suspect, None
        step_ns, reachable = suspect.stamp_ns - last.stamp_ns, self._is_reachable(last, suspect)
        if following is None:
            good = 0 < step_ns < LAST_GAP_NS and reachable
        elif step_ns < 0:  # Time started again, if the next one carries on from there.
            good = suspect.stamp_ns < following.stamp_ns < last.stamp_ns - SECOND_NS // 2
        elif last.stamp_ns < following.stamp_ns < suspect.stamp_ns:
            good = False
        else:
            good = reachable or self._is_reachable(suspect, following)
        self.slot.append(self._accept(suspect) if good else self.skip(suspect, "jump"))

    def _accept(self, value: Any) -> Published:
        if self.last and (step_ns := value.stamp_ns - self.last.stamp_ns) > 0:
            self.usual_step_ns = min(step_ns, 2 * self.usual_step_ns or step_ns)
            if isinstance(value, Fix):
                self._speed_m_s = min(abs(displacement_m(self.last, value)) * SECOND_NS / step_ns, MAX_SPEED_M_S)
        self.last = value
        return self.topic, value

    def skip(self, value: Any, cause: str) -> Published:
        return self.topic, Skipped(0, f"{self.topic.name} at {value.stamp_ns / SECOND_NS:.3f} s", cause)


def _without_wild_start(samples: Iterator[Published]) -> Iterator[Published]:
    """A first sample has no predecessor to be judged by, so those are judged by the ones just after."""
    first = list(islice(samples, FIRST_SAMPLES))
    stamps_ns = sorted(value.stamp_ns for _, value in first if type(value) is not Skipped)
    later_ns = stamps_ns[len(stamps_ns) // 2 :] or [0]
    limit_ns = min(WILD_START_NS, LAST_GAP_NS + 100 * (later_ns[-1] - later_ns[0]))
    for topic, value in first:
        wild = type(value) is not Skipped and abs(value.stamp_ns - later_ns[0]) > limit_ns
        yield topic, Skipped(0, "", "bad_stamp") if wild else value
    yield from samples


def tidy(samples: Iterable[Published]) -> Iterator[Published]:
    """A lone wild stamp, position or speed is dropped. One that its successor bears out is a gap, and stays.

    The order is kept: whatever comes after a suspect waits for the verdict, up to a limit.
    """
    streams: dict[Topic[Any], _Stream] = {}
    waiting: deque[Slot] = deque()
    images = 0
    for sample in _without_wild_start(iter(samples)):
        topic, value = sample
        stream = streams.get(topic) or streams.setdefault(topic, _Stream(topic))
        if type(value) is Skipped:
            waiting.append([sample])
        elif cause := fault(topic, value):
            waiting.append([stream.skip(value, cause)])
        elif (
            topic is topics.IMU
            and not waiting
            and stream.last
            and 0 < value.stamp_ns - stream.last.stamp_ns <= SUDDEN * stream.usual_step_ns
        ):
            stream.last = value  # Most samples of most recordings take this short way.
            yield sample
            continue
        else:
            waiting.append(stream.add(value))
        images = images + (type(value) is Deferred) if len(waiting) > 1 else 0
        if images > MAX_HELD_IMAGES or len(waiting) > MAX_HELD_SAMPLES:
            for other in streams.values():
                if other.suspect and other.slot is waiting[0]:
                    other.settle()
            images = 0
        while waiting and waiting[0]:
            yield waiting.popleft()[0]
    for stream in streams.values():
        if stream.suspect:
            stream.settle()
    yield from (slot[0] for slot in waiting)
