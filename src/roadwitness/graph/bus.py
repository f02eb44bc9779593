"""Passing values between stages that share a process."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import Any

from roadwitness.graph.join import Join
from roadwitness.graph.stage import Stage
from roadwitness.graph.topics import Published, Topic

Listener = Callable[[Topic[Any], Any], None]


class Bus:
    """Delivers each value to its listeners and stages, in a fixed order, on the caller's thread."""

    def __init__(self, stages: Iterable[Stage[Any]], join_for: Callable[[Stage[Any]], Join] = Join) -> None:
        self.joins = [join_for(stage) for stage in stages]
        self.seconds: dict[str, float] = defaultdict(float)
        self._listeners: dict[Topic[Any], list[Listener]] = defaultdict(list)
        self._subscribers: dict[Topic[Any], list[Join]] = defaultdict(list)
        for join in self.joins:
            for topic in join.topics:
                self._subscribers[topic].append(join)

    def listen(self, listener: Listener, *topics: Topic[Any]) -> None:
        for topic in topics:
            self._listeners[topic].append(listener)

    def publish(self, values: Iterable[Published]) -> None:
        """Deliver these values and everything that follows from them."""
        pending = deque(values)
        while pending:
            topic, value = pending.popleft()
            for listener in self._listeners[topic]:
                listener(topic, value)
            started = perf_counter()
            for join in self._subscribers[topic]:
                pending.extend(join.push(topic, value))
                ended = perf_counter()
                self.seconds[join.stage.name] += ended - started
                started = ended

    def flush(self) -> None:
        """Drain the stages in the order given, which has to be upstream first."""
        for join in self.joins:
            self.publish(list(join.flush()))

    def restart(self) -> None:
        self.flush()
        for join in self.joins:
            join.reset()
