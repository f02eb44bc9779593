"""A queue between threads that sheds old values rather than grow."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from itertools import count
from threading import Condition
from typing import Any

from roadwitness.graph.topics import Published, Topic


class Inbox:
    """First in, first out. When more of a topic wait than `limit` allows, its oldest is dropped and counted."""

    def __init__(self, limit: Callable[[Topic[Any]], int]) -> None:
        self.dropped: Counter[Topic[Any]] = Counter()
        self._limit = limit
        self._waiting: OrderedDict[int, Published] = OrderedDict()
        self._keys: dict[Topic[Any], deque[int]] = defaultdict(deque)
        self._next_key, self._changed = count(), Condition()

    def put(self, topic: Topic[Any], value: Any) -> None:
        with self._changed:
            keys = self._keys[topic]
            keys.append(next(self._next_key))
            self._waiting[keys[-1]] = topic, value
            if len(keys) > self._limit(topic):
                del self._waiting[keys.popleft()]
                self.dropped[topic] += 1
            self._changed.notify()

    def get(self, timeout_s: float) -> Published | None:
        with self._changed:
            if not self._changed.wait_for(self._waiting.__len__, timeout_s):
                return None
            topic, value = self._waiting.popitem(last=False)[1]
            self._keys[topic].popleft()
            return topic, value
