"""What the stages found amiss during a run, including what mended itself before the end."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from roadwitness.graph import topics
from roadwitness.graph.stage import Stage
from roadwitness.graph.topics import Topic
from roadwitness.values import SECOND_NS

TOPICS = (topics.TRACKS, topics.WINDOWS)
"""At which to look: every frame, and without a camera every few seconds."""
LASTING_S = 1.0  # A stage may doubt for a moment before it has checked again.


class Troubles:
    """A listener for `TOPICS`."""

    def __init__(self, stages: Sequence[Stage[Any]], start_ns: int) -> None:
        self._stages, self._start_ns = stages, start_ns
        self._since_s: dict[tuple[str, str], float] = {}
        self._lasting: dict[tuple[str, str], tuple[str, float, float]] = {}

    def _present(self) -> dict[tuple[str, str], str]:
        """By stage and kind. Warnings that differ only in their figures are of one kind."""
        warned = (stage for stage in self._stages if stage.warning)
        return {(stage.name, re.sub(r"\d+", "", stage.warning)): stage.warning for stage in warned}

    def __call__(self, topic: Topic[Any], value: Any) -> None:
        now_s = (value.stamp_ns - self._start_ns) / SECOND_NS
        present = self._present()
        self._since_s = {kind: self._since_s.get(kind, now_s) for kind in present}
        for kind, since_s in self._since_s.items():
            if now_s - since_s >= LASTING_S:
                self._lasting[kind] = present[kind], self._lasting.get(kind, ("", since_s))[1], now_s

    def notes(self) -> Iterator[str]:
        present = self._present()
        for kind, (text, first_s, last_s) in self._lasting.items():
            if kind not in present:
                yield f"{kind[0]}, between {first_s:.1f} and {last_s:.1f} s: {text}"
        yield from (f"{name}: {text}" for (name, _), text in present.items())
