"""The host for live sensors: the newest frame first, and never a backlog."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from threading import Event, Thread
from time import monotonic
from typing import Any

from roadwitness.graph.bus import Bus, Listener
from roadwitness.graph.inbox import Inbox
from roadwitness.graph.join import COMPANION_BUFFER
from roadwitness.graph.live_join import FRAME_RESULTS, LiveJoin, guarded
from roadwitness.graph.meter import Meter
from roadwitness.graph.source import loaded
from roadwitness.graph.stage import Stage
from roadwitness.graph.topics import Topic
from roadwitness.values import nanoseconds

POLL_S = 0.1
WAITING_RESULTS, WAITING_SAMPLES = 3, 2_000
STALL_S = 0.5
ENDED_S, ENDED_STEP_S = 3.0, 0.2


def _limit(topic: Topic[Any]) -> int:
    return WAITING_RESULTS if topic in FRAME_RESULTS else COMPANION_BUFFER if topic.bulky else WAITING_SAMPLES


@dataclass
class _Quiet:
    """Since when a join has had no steady input, by the wall clock and by the graph's."""

    pushes: int = 0
    steady_pushes: int = 0
    since_s: float = 0.0
    since_ns: int = 0
    ended: bool = True


class LiveRunner:
    """Each stateless stage works on a thread of its own, on the newest value. One more thread runs the rest in order.

    `publish` hears what the stages make. `order` is that of the whole graph, upstream first.
    """

    def __init__(
        self,
        stages: Sequence[Stage[Any]],
        meters: Mapping[str, Meter],
        publish: Listener,
        now_ns: Callable[[], int],
        order: Sequence[str],
    ) -> None:
        self._meters, self._now_ns, self._order = meters, now_ns, order
        self._joins = {stage: LiveJoin(stage, meters[stage.name]) for stage in stages if not stage.stateless}
        self._quiet = {join: _Quiet() for join in self._joins.values() if join.meter.inputs}
        self._bus = Bus(self._joins, self._joins.__getitem__)
        self._bus.listen(publish, *(topic for stage in stages for topic in stage.outputs))
        self._inbox, self._ordered = Inbox(_limit), {topic for join in self._bus.joins for topic in join.topics}
        self._newest = {stage: Inbox(lambda _: 1) for stage in stages if stage.stateless}
        self._stopping = Event()
        self.threads = [Thread(target=self._run_alone, args=(stage,), daemon=True) for stage in self._newest]
        self.threads.append(Thread(target=self._run_in_order, daemon=True))

    def post(self, topic: Topic[Any], value: Any) -> None:
        """Take a value from outside, on any thread."""
        if topic in self._ordered:
            self._inbox.put(topic, value)
        for stage, inbox in self._newest.items():
            if topic is stage.inputs[0].topic:
                inbox.put(topic, value)

    def shed(self, stage: Stage[Any]) -> int:
        """How many inputs the stage never saw, because newer ones were waiting."""
        if stage.stateless:
            return sum(self._newest[stage].dropped[item.topic] for item in stage.inputs)
        return sum(self._inbox.dropped[topic] for topic in self._joins[stage].topics)

    def close(self) -> None:
        """Finish what has come, and whatever is under way."""
        self._stopping.set()
        for thread in self.threads:
            thread.join()
        while entry := self._inbox.get(0):
            self._bus.publish([entry])
        self._bus.flush()

    def _run_alone(self, stage: Stage[Any]) -> None:
        work = getattr(stage, stage.inputs[0].method)
        while (entry := self._newest[stage].get(POLL_S)) or not self._stopping.is_set():
            if entry:
                with guarded(stage, self._meters[stage.name]):
                    value = loaded(entry[1])
                    for published in stage.follow(value, list(work(value)) if stage.is_due(value.stamp_ns) else []):
                        self._inbox.put(*published)

    def _run_in_order(self) -> None:
        checked_s = 0.0
        while not self._stopping.is_set():
            if entry := self._inbox.get(POLL_S):
                self._bus.publish([entry])
            if (now_s := monotonic()) - checked_s >= POLL_S:
                checked_s = now_s
                for join, quiet in self._quiet.items():
                    self._mind_silence(join, quiet, now_s)

    def _mind_silence(self, join: LiveJoin, quiet: _Quiet, now_s: float) -> None:
        """When every input stops, what is under way ends, as at the end of a recording. A paused bag stops the clock.

        A stage further down waits a little longer, because what ends above it is its input. Such an event does not
        start its wait again.
        """
        now_ns = self._now_ns()
        quiet.ended &= join.pushes == quiet.pushes
        quiet.pushes = join.pushes
        if join.steady_pushes != quiet.steady_pushes or now_ns < quiet.since_ns or not quiet.since_ns:
            quiet.steady_pushes, quiet.since_s, quiet.since_ns = join.steady_pushes, now_s, now_ns
        elif not quiet.ended and now_s - quiet.since_s > STALL_S:
            ended_s = ENDED_S + ENDED_STEP_S * self._order.index(join.stage.name)
            quiet.ended = now_s - quiet.since_s > ended_s and now_ns - quiet.since_ns > nanoseconds(ENDED_S)
            if quiet.ended:
                self._bus.publish(list(join.flush()))
                join.reset()
            else:
                self._bus.publish(join.release())
