"""The time at which the recorder logs each message, whatever clocks its sensors stamp with."""

import math
from typing import Any

from roadwitness.graph import topics
from roadwitness.graph.join import RESET_STEP_NS
from roadwitness.graph.topics import Topic
from roadwitness.values import nanoseconds

LEADING, STANDING_IN = (topics.LEFT, topics.IMU), (topics.RIGHT, topics.FIX, topics.VELOCITY, topics.WHEEL)
NEAR_NS, ABSENT_S = nanoseconds(5.0), 2.0


class Timeline:
    """It follows the camera and the IMU, or without them any sensor. One on another clock does not move it."""

    def __init__(self) -> None:
        self.newest_ns = 0
        self._in_step: dict[Topic[Any], int] = {}
        self._moved_s = self._led_s = -math.inf

    @property
    def started(self) -> bool:
        return bool(self._in_step)

    def follow(self, topic: Topic[Any], stamp_ns: int, now_s: float) -> bool:
        """Whether time has started again."""
        if topic in LEADING:
            self._led_s = now_s
        elif topic not in STANDING_IN or now_s - self._led_s < ABSENT_S:
            return False
        before_ns = self._in_step.get(topic)
        if before_ns is not None:
            again = stamp_ns <= before_ns - RESET_STEP_NS
        elif -NEAR_NS < stamp_ns - self.newest_ns < RESET_STEP_NS:
            again = False
        elif now_s - self._moved_s >= ABSENT_S:
            again = stamp_ns < self.newest_ns
        else:
            return False  # On another clock, or the last of the lap before.
        if again or stamp_ns - self.newest_ns > NEAR_NS:
            self._in_step.clear()
        self.newest_ns = stamp_ns if again else max(self.newest_ns, stamp_ns)
        self._in_step[topic], self._moved_s = stamp_ns, now_s
        return again

    def place(self, stamp_ns: int) -> int:
        return stamp_ns if abs(stamp_ns - self.newest_ns) < NEAR_NS else self.newest_ns
