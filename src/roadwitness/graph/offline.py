"""The host for recordings: every sample, in order, on all cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from time import perf_counter
from typing import Any, NamedTuple

from roadwitness.graph.bus import Bus
from roadwitness.graph.laps import Laps
from roadwitness.graph.source import DamagedSampleError, Deferred, Skipped
from roadwitness.graph.stage import Stage
from roadwitness.graph.topics import Published, Topic

JOBS_PER_WORKER = 4
MAX_QUEUED_SAMPLES = 4096


def core_count() -> int:
    """ROADWITNESS_CORES lowers it, for processes that share a machine."""
    if (share := os.environ.get("ROADWITNESS_CORES", "")).isdecimal():
        return max(int(share), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Batch(NamedTuple):
    """A sample, what each stateless stage that was due made of it, and the seconds that each step took."""

    sample: Published
    made: dict[Stage[Any], list[Published]]
    seconds: dict[str, float]


class OfflineRunner:
    """Workers decode samples and run the stateless stages ahead; one thread runs the rest in recording order.

    Results therefore do not depend on the number of cores or on timing, and the bounded lead keeps memory flat.
    """

    def __init__(self, stages: Sequence[Stage[Any]], *, workers: int | None = None) -> None:
        self.bus = Bus(stage for stage in stages if not stage.stateless)
        self.on_skip: Callable[[Topic[Any], Skipped], None] = lambda topic, skipped: None
        self._workers = workers or core_count() + 1  # The spare one covers for a worker that waits for the interpreter.
        self._stateless: dict[Topic[Any], list[Stage[Any]]] = {}
        for stage in stages:
            if stage.stateless:
                self._stateless.setdefault(stage.inputs[0].topic, []).append(stage)
        self._stopping = False
        self._laps, self._lap = Laps(), 0

    def stop(self) -> None:
        """Read no further. Safe in a signal handler: `run` finishes what it has read and returns False."""
        self._stopping = True

    def run(self, samples: Iterable[Published]) -> bool:
        """Run the graph over the samples, and say whether it reached their end."""
        queue: deque[Future[_Batch] | Published] = deque()
        jobs, complete = 0, True
        pool = ThreadPoolExecutor(self._workers)
        try:
            for sample in samples:
                if self._stopping:
                    complete = False
                    break
                if isinstance(sample[1], Deferred) or sample[0] in self._stateless:
                    stages = () if isinstance(sample[1], Skipped) else self._stateless.get(sample[0], ())
                    due = [stage for stage in stages if stage.is_due(sample[1].stamp_ns)]
                    queue.append(pool.submit(self._work, *sample, due))
                    jobs += 1
                elif queue:
                    queue.append(sample)
                else:
                    self._publish_values([sample])
                while queue and (not jobs or jobs > JOBS_PER_WORKER * self._workers or len(queue) > MAX_QUEUED_SAMPLES):
                    jobs -= self._publish(queue.popleft())
            while queue:
                self._publish(queue.popleft())
        finally:
            pool.shutdown(cancel_futures=True)
        self.bus.flush()
        return complete

    def _work(self, topic: Topic[Any], value: Any, due: list[Stage[Any]]) -> _Batch:
        started = perf_counter()
        if isinstance(value, Deferred):
            try:
                value = value.load()
            except DamagedSampleError as error:
                value = Skipped(value.stamp_ns, str(error))
        batch = _Batch((topic, value), {}, {"read": perf_counter() - started})
        for stage in () if isinstance(value, Skipped) else due:
            started = perf_counter()
            batch.made[stage] = list(getattr(stage, stage.inputs[0].method)(value))
            batch.seconds[stage.name] = perf_counter() - started
        return batch

    def _publish(self, entry: Future[_Batch] | Published) -> bool:
        """Publish one entry of the queue, and say whether it was a worker's job."""
        if not isinstance(entry, Future):
            self._publish_values([entry])
            return False
        (topic, value), made, seconds = entry.result()
        values = [(topic, value)]
        for stage in () if isinstance(value, Skipped) else self._stateless.get(topic, ()):
            started = perf_counter()
            values += stage.follow(value, made.get(stage, []))
            self.bus.seconds[stage.name] += perf_counter() - started
        for name, spent in seconds.items():
            self.bus.seconds[name] += spent
        self._publish_values(values)
        return True

    def _publish_values(self, values: list[Published]) -> None:
        topic, sample = values[0]
        if isinstance(sample, Skipped):
            self.on_skip(topic, sample)
        else:
            # All stages start again at once, or what one still holds from before would reset the next once more.
            if not topic.qos.latched and self._laps.of(topic, sample.stamp_ns) > self._lap:
                self._lap += 1
                self.bus.restart()
            self.bus.publish(values)
