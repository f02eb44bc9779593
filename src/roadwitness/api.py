"""Running a recording from Python. docs/api.md is the manual."""

import sys
from collections import Counter
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from os import PathLike, fspath
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Any

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.offline import OfflineRunner
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Published, Qos, Topic, V
from roadwitness.pipeline.settings import Setting, from_mapping, from_profile, section
from roadwitness.recordings.find import open_recording
from roadwitness.recordings.params import InputParams
from roadwitness.replay import Replay
from roadwitness.results.events import EVENT_TOPICS, Event, Events
from roadwitness.results.folder import ResultFolder

__all__ = ["Input", "InputError", "Params", "Qos", "Run", "Stage", "Timing", "Topic", "number", "option", "topics"]

AHEAD = 16
"""Values that may wait for the caller. Each may be an image."""
PathName = str | PathLike[str]


class Run:
    """One recording, and the graph to run on it. Each iteration and each `write` runs it from the start."""

    def __init__(
        self,
        recording: PathName,
        *,
        model: PathName | None = None,
        config: PathName | None = None,
        params: Mapping[str, Mapping[str, Any]] | None = None,
        stages: Sequence[Stage[Any]] = (),
    ) -> None:
        self._settings = [*(from_profile(Path(config)) if config else ()), *from_mapping(params or {}, "params")]
        if model is not None:
            self._settings.append(Setting("detector", "model", fspath(model), "model"))
        self._stages = list(stages)
        self._source = open_recording(Path(recording), section(self._settings, InputParams))
        self._events = Events(self._source.start_ns)
        self.skipped: Counter[str] = Counter()
        """The samples that the latest iteration has left out so far, by cause."""

    @property
    def notes(self) -> list[str]:
        """What the reader had to assume."""
        return self._source.notes

    def seconds(self, stamp_ns: int) -> float:
        """From the start of the recording."""
        return self._events.seconds(stamp_ns)

    def messages(self, *wanted: Topic[Any]) -> Generator[Published, None, None]:
        """(topic, value) for these topics, in the order in which the graph makes them."""
        stages = self._replay().stages
        known = {*topics.TOPICS, *(topic for stage in stages for topic in stage.outputs)}
        if not wanted or not known.issuperset(wanted):
            raise InputError("Name one or more topics: from `topics`, or among the outputs of your own stages.")
        runner = OfflineRunner(stages)
        self.skipped = Counter()
        runner.on_skip = lambda _, sample: self.skipped.update([sample.cause])
        return _pulled(runner, self._source.samples(), set(wanted))

    def values(self, topic: Topic[V]) -> Generator[V, None, None]:
        with closing(self.messages(topic)) as messages:
            yield from (value for _, value in messages)

    def events(self) -> Generator[Event, None, None]:
        """The objects of events.jsonl."""
        with closing(self.messages(*EVENT_TOPICS)) as messages:
            yield from filter(None, (self._events.describe(*message) for message in messages))

    def write(self, out: PathName, *, force: bool = False) -> dict[str, Any]:
        """The folder that `roadwitness run` writes. Returns its summary."""
        folder = ResultFolder(Path(out))
        folder.check_apart_from(Path(self._source.description))
        folder.check(force=force)
        return self._replay().run(folder, force=force)

    def _replay(self) -> Replay:
        replay = Replay(self._source, self._settings)
        for stage in self._stages:
            stage.reset()
        replay.stages += self._stages
        return replay


def _pulled(
    runner: OfflineRunner, samples: Iterable[Published], wanted: set[Topic[Any]]
) -> Generator[Published, None, None]:
    """The runner pushes, so it gets a thread of its own, which waits whenever the caller falls behind."""
    queue: Queue[Published | None] = Queue(AHEAD)
    errors: list[BaseException] = []

    def work() -> None:
        try:
            runner.run(samples)
        except BaseException as error:  # Raised again where the caller can catch it.
            errors.append(error)
        queue.put(None)

    runner.bus.listen(lambda topic, value: queue.put((topic, value)), *wanted)
    worker = Thread(target=work, name="roadwitness", daemon=True)  # An abandoned iterator must not hold up the exit.
    worker.start()
    try:
        yield from iter(queue.get, None)
    finally:
        runner.stop()
        while worker.is_alive() and not sys.is_finalizing():
            while not queue.empty():
                queue.get()
            worker.join(0.01)
    if errors:
        raise errors[0]
