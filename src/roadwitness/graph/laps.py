"""Telling apart the stretches of a recording whose time starts again."""

from typing import Any

from roadwitness.graph.join import RESET_STEP_NS
from roadwitness.graph.topics import Topic


class Laps:
    """Counts, for each topic, how often its stamps have jumped back."""

    def __init__(self) -> None:
        self._state: dict[Topic[Any], list[int]] = {}

    def of(self, topic: Topic[Any], stamp_ns: int) -> int:
        state = self._state.get(topic) or self._state.setdefault(topic, [0, stamp_ns])
        if stamp_ns <= state[1] - RESET_STEP_NS:
            state[0] += 1
        state[1] = stamp_ns
        return state[0]
