"""What the join needs when values arrive in real time."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.join import Join
from roadwitness.graph.meter import Meter
from roadwitness.graph.source import DamagedSampleError, loaded
from roadwitness.graph.stage import Input, Stage
from roadwitness.graph.topics import Published, Qos, Stamped, Topic
from roadwitness.values import nanoseconds
from roadwitness.values.health import Level

FRAME_RESULTS = frozenset({topics.DETECTIONS, topics.MEASUREMENTS, topics.TRACKS, topics.RISKS, topics.SCENE})
SLOWEST_FRAME_NS = nanoseconds(1.5)
JITTER = 0.1
log = logging.getLogger(__name__)


@contextmanager
def guarded(stage: Stage[Any], meter: Meter) -> Iterator[None]:
    """A fault costs one value and is reported. It does not end the graph."""
    try:
        yield
    except DamagedSampleError as error:
        meter.dropped["damaged"] += 1
        meter.tell("damaged", Level.WARN, str(error))
    except InputError as error:
        meter.tell("failure", Level.ERROR, str(error))
    except Exception as error:
        problem = f"failed, and started again: {error!r}"
        if (Level.ERROR, problem) not in meter.problems():
            log.exception("%s failed.", stage.name)
        meter.tell("failure", Level.ERROR, problem)
        stage.reset()


class LiveJoin(Join):
    """The same order as offline, with waits that add no latency. Images are decoded only if they are delivered."""

    def __init__(self, stage: Stage[Any], meter: Meter) -> None:
        super().__init__(stage)
        self.meter, self.dropped = meter, meter.dropped
        self.pushes = self.steady_pushes = 0
        self._motion_steps_ns: deque[int] = deque(maxlen=3)

    def push(self, topic: Topic[Any], value: Stamped) -> Iterable[Published]:
        if self.stage.on_demand and not self.stage.wanted and topic.qos is not Qos.LATCHED:
            if self._newest_ns:
                self._clear()
            return ()
        self.pushes += 1
        self.steady_pushes += topic in self.meter.inputs
        if topic is topics.MOTION and value.stamp_ns > self._newest_ns.get(topic, value.stamp_ns):
            self._motion_steps_ns.append(value.stamp_ns - self._newest_ns[topic])
        with guarded(self.stage, self.meter):
            return list(super().push(topic, value))
        return ()

    def release(self) -> list[Published]:
        """Stop waiting for what has not come. Stamps cannot time a wait when nothing at all arrives."""
        with guarded(self.stage, self.meter):
            return list(self._release(waiting=False))
        return []

    def flush(self) -> Iterator[Published]:
        with guarded(self.stage, self.meter):
            yield from super().flush()

    def _start_again(self, topic: Topic[Any], value: Stamped) -> Iterator[Published]:
        self.meter.resets += 1
        self.meter.tell("time", Level.WARN, "time went backwards, so it started again")
        return super()._start_again(topic, value)

    def _behind(self, topic: Topic[Any], stamp_ns: int) -> bool:
        if topic is topics.MOTION and self._motion_steps_ns and topic in self._newest_ns:
            step_ns = min(self._motion_steps_ns)
            # Motion is regular. If the next is due after this stamp, or comes from GPS alone, waiting gains nothing.
            if step_ns > self._wait_ns or stamp_ns < self._newest_ns[topic] + (1 - JITTER) * step_ns:
                return False
        return super()._behind(topic, stamp_ns)

    def _patience_ns(self, behind: list[Topic[Any]]) -> int:
        # On a small computer a frame's results are far behind the IMU, and still have to come before what followed.
        return self._wait_ns if FRAME_RESULTS.isdisjoint(behind) else max(self._wait_ns, SLOWEST_FRAME_NS)

    def _companion(self, topic: Topic[Any], stamp_ns: int) -> Stamped | None:
        value = super()._companion(topic, stamp_ns)
        with guarded(self.stage, self.meter):
            return loaded(value)
        return None

    def _deliver(self, item: Input, value: Stamped) -> Iterable[Published]:
        return super()._deliver(item, loaded(value))
