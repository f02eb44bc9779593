"""Joining a stage's input streams by stamp, the same way for every host."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import Any

from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Published, Qos, Stamped, Topic
from roadwitness.values import SECOND_NS, nanoseconds

RESET_STEP_NS = SECOND_NS
COMPANION_BUFFER = 32


class Join:
    """Feeds one stage in stamp order, whatever the order in which its topics arrive.

    All waiting is measured on the stamps themselves. A topic that lets `wait_s` pass is silent, and is not waited
    for again until it speaks.
    """

    def __init__(self, stage: Stage[Any]) -> None:
        self.stage = stage
        self.dropped: Counter[str] = Counter()
        self.resets = 0
        self._inputs = {item.topic: item for item in stage.inputs}
        self._awaited = [item.topic for item in stage.inputs if item.timing is Timing.AWAITED]
        self._wait_ns, self._tolerance_ns = nanoseconds(stage.wait_s), nanoseconds(stage.tolerance_s)
        # For each input that needs neither pairing nor decoding: the others that it waits for, and its method.
        self._plain = {
            item.topic: (set(self._awaited) - {item.topic}, getattr(stage, item.method))
            for item in stage.inputs
            if item.timing is not Timing.IMMEDIATE and not item.companions and not item.topic.bulky
        }
        self._clear()
        self.topics = (*self._inputs, *self._companions)

    def _clear(self) -> None:
        ordered = [item for item in self.stage.inputs if item.timing is not Timing.IMMEDIATE]
        self._queues: dict[Input, deque[Stamped]] = {item: deque() for item in ordered}
        self._companions: dict[Topic[Any], deque[Stamped]] = {
            topic: deque(maxlen=COMPANION_BUFFER) for item in ordered for topic in item.companions
        }
        self._newest_ns: dict[Topic[Any], int] = {}
        self._period_ns: dict[Topic[Any], int] = {}
        self._silent: set[Topic[Any]] = set()
        self._queued = 0

    def push(self, topic: Topic[Any], value: Stamped) -> Iterable[Published]:
        """Take one value, and give what the stage makes of everything that is now ready."""
        stamp_ns = value.stamp_ns
        if topic in self._plain and not self._queued and stamp_ns > self._newest_ns.get(topic, stamp_ns):
            others, take = self._plain[topic]
            if others == self._silent:  # Nothing is ahead of it, or can come to be: the way of most IMU samples.
                self._newest_ns[topic] = stamp_ns
                return take(value) or ()
        item = self._inputs.get(topic)
        if item and item.timing is Timing.IMMEDIATE:
            return self._deliver(item, value)
        if (newest_ns := self._newest_ns.get(topic)) is not None:
            if stamp_ns > newest_ns:
                self._period_ns[topic] = stamp_ns - newest_ns
            elif stamp_ns <= newest_ns - RESET_STEP_NS:
                return self._start_again(topic, value)
            elif stamp_ns < newest_ns or topic.qos is not Qos.EVENT:
                self.dropped[topic.name] += 1
                return ()
        self._newest_ns[topic] = stamp_ns
        self._silent.discard(topic)
        self._queued += bool(item)
        (self._queues[item] if item else self._companions[topic]).append(value)
        return self._release(waiting=True)

    def _start_again(self, topic: Topic[Any], value: Stamped) -> Iterator[Published]:
        yield from self.flush()
        self.reset()
        yield from self.push(topic, value)

    def flush(self) -> Iterator[Published]:
        yield from self._release(waiting=False)
        yield from self.stage.flush()

    def reset(self) -> None:
        self.stage.reset()
        self._clear()
        self.resets += 1

    def _release(self, *, waiting: bool) -> Iterator[Published]:
        while self._queued:
            oldest, stamp_ns = None, 0
            for item, queue in self._queues.items():
                if queue and (oldest is None or queue[0].stamp_ns < stamp_ns):
                    oldest, stamp_ns = item, queue[0].stamp_ns
            if oldest is None or (waiting and not self._ready(oldest, stamp_ns)):
                return
            self._queued -= 1
            yield from self._deliver(oldest, self._queues[oldest].popleft())

    def _ready(self, item: Input, stamp_ns: int) -> bool:
        behind = [topic for topic in self._awaited if self._behind(topic, stamp_ns)]
        behind += [topic for topic in item.companions if self._behind(topic, stamp_ns - self._reach_ns(topic))]
        if behind and max(self._newest_ns.values()) - stamp_ns <= self._patience_ns(behind):
            return False
        self._silent.update(behind)
        return True

    def _patience_ns(self, behind: list[Topic[Any]]) -> int:
        return self._wait_ns

    def _behind(self, topic: Topic[Any], stamp_ns: int) -> bool:
        return topic not in self._silent and self._newest_ns.get(topic, stamp_ns - 1) < stamp_ns

    def _reach_ns(self, topic: Topic[Any]) -> int:
        # On a fast camera the tolerance alone would let a frame pair with its partner's predecessor.
        return min(self._tolerance_ns, self._period_ns.get(topic, 2 * self._tolerance_ns) // 2)

    def _companion(self, topic: Topic[Any], stamp_ns: int) -> Stamped | None:
        buffer, reach_ns = self._companions[topic], self._reach_ns(topic)
        while buffer and buffer[0].stamp_ns < stamp_ns - reach_ns:
            buffer.popleft()
        return buffer.popleft() if buffer and buffer[0].stamp_ns <= stamp_ns + reach_ns else None

    def _deliver(self, item: Input, value: Stamped) -> Iterable[Published]:
        companions = [self._companion(topic, value.stamp_ns) for topic in item.companions]
        return getattr(self.stage, item.method)(value, *companions) or ()
