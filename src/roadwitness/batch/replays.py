"""Many recordings through the graph: which folder each gets, which are finished, and one on a worker."""

import json
import logging
import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from roadwitness.batch.stopping import STOPPING
from roadwitness.errors import InputError
from roadwitness.graph.source import Source
from roadwitness.graph.topics import Topic
from roadwitness.pipeline.settings import Setting, from_mapping, resolve
from roadwitness.recordings.find import Found, find_recordings, or_its_error
from roadwitness.recordings.params import InputParams
from roadwitness.replay import Replay
from roadwitness.results.events import EVENT_TOPICS
from roadwitness.results.folder import ResultFolder

INDEX = "index.csv"
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Job:
    found: Found
    folder: ResultFolder

    def __str__(self) -> str:
        return self.found.name

    def open(self) -> Source:
        source = self.found.open()
        self.folder.check_apart_from(Path(source.description))
        return source


class Replayed(NamedTuple):
    """What the terminal would have shown, had the recording been run there."""

    summary: dict[str, Any]
    start_ns: int
    story: list[tuple[str, Any]]
    """The name of a topic, and its value."""
    messages: list[tuple[int, str]]


def _folder_names(recordings: list[Found]) -> list[str]:
    names: dict[str, None] = {INDEX: None}
    for found in recordings:
        name = stem = re.sub(r"[\\/\x00-\x1f]", "_", found.name).lstrip(".") or "recording"
        copies = 1
        while name in names:
            copies += 1
            name = f"{stem}-{copies}"
        names[name] = None
    return list(names)[1:]


def _lies_in(folder: Path, found: Found) -> bool:
    try:
        return Path(found.open().description).resolve().is_relative_to(folder)
    except InputError:
        return False


def find_jobs(inputs: Sequence[Path], out: Path, params: InputParams) -> list[Job]:
    recordings, real_out = [], out.resolve()
    for path in inputs:
        found = or_its_error(path.stem, partial(find_recordings, path, params))
        if out.exists() and path.resolve() in real_out.parents:  # The last run's results are no new recordings.
            found = [each for each in found if not _lies_in(real_out, each)] or found
        recordings += found
    folders = [out / name for name in _folder_names(recordings)] if len(recordings) > 1 else [out]
    jobs = [Job(found, ResultFolder(folder)) for found, folder in zip(recordings, folders, strict=True)]
    for job in jobs if out.exists() else ():
        for path in inputs:
            job.folder.check_apart_from(path)
    return jobs


def finished_summary(job: Job, settings: Sequence[Setting]) -> dict[str, Any] | None:
    """That of a whole result in the job's folder, if it is of this recording as it is now, and of these parameters."""
    try:
        summary, written_ns = json.loads(job.folder.summary.read_bytes()), job.folder.summary.stat().st_mtime_ns
        if summary["status"] != "complete":
            return None
        source = job.found.open()
        path, params = Path(source.description), resolve([*from_mapping(source.settings, ""), *settings])
        same_input = Path(summary["input"]).resolve() == path.resolve()
        changed = path.is_file() and path.stat().st_mtime_ns > written_ns
        same_params = summary["parameters"] == {name: each.model_dump(mode="json") for name, each in params.items()}
    except (OSError, ValueError, KeyError, TypeError, InputError):
        return None
    return summary if same_input and same_params and not changed else None


@contextmanager
def _as_at_the_terminal(working_folder: Path) -> Iterator[list[logging.LogRecord]]:
    """Relative paths mean what they did to the user, and messages are kept for them. Both belong to the process."""
    logger, kept = logging.getLogger("roadwitness"), BufferingHandler(capacity=2**31)
    with _one_at_a_time:
        folder, handlers, level = Path.cwd(), logger.handlers, logger.level
        try:
            os.chdir(working_folder)
        except OSError as error:
            raise InputError(f"A worker cannot enter {working_folder}; it has to see the same folders.") from error
        logger.handlers = [kept]
        logger.setLevel(logging.INFO)
        try:
            yield kept.buffer
        finally:
            os.chdir(folder)
            logger.handlers = handlers
            logger.setLevel(level)


def replay_on_worker(working_folder: Path, settings: Sequence[Setting], force: bool, job: Job) -> Replayed:
    story: list[tuple[str, Any]] = []
    stopping = STOPPING.get()

    def listen(topic: Topic[Any], value: Any) -> None:
        if topic in EVENT_TOPICS:
            story.append((topic.name, value))
        if stopping and stopping.is_set():
            replay.stop()

    cv2.setNumThreads(1)
    with _as_at_the_terminal(working_folder) as records:
        source = job.open()
        # A worker may have died between finishing this and saying so.
        if force or not (summary := finished_summary(job, settings)):
            replay = Replay(source, settings)
            summary = replay.run(job.folder, force=force, listeners=[listen])
        return Replayed(summary, source.start_ns, story, [(r.levelno, r.getMessage()) for r in records])
