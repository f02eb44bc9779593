"""`run`, `convert` and `demo`."""

import gc
import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2

from roadwitness.batch.pool import Failure, InProcess, Where, exit_status, pool_for
from roadwitness.batch.replays import INDEX, Job, Replayed, find_jobs, finished_summary, replay_on_worker
from roadwitness.cli.terminal import Storyteller, notes, progress_bar, story
from roadwitness.convert import check_target, convert
from roadwitness.errors import printable
from roadwitness.graph.source import Source
from roadwitness.graph.topics import LEFT, TOPICS
from roadwitness.pipeline.settings import Setting, section
from roadwitness.recordings.find import open_recording
from roadwitness.recordings.params import InputParams
from roadwitness.replay import Replay
from roadwitness.results.claims import refuse_file
from roadwitness.results.folder import ResultFolder
from roadwitness.views.html.figures import count

MANY = 4
"""Fewer recordings than this do not pay for starting processes."""
log = logging.getLogger(__name__)


def run_recordings(inputs: list[Path], out: Path, settings: list[Setting], where: Where, *, force: bool) -> int:
    """The exit status."""
    where.check()
    jobs = find_jobs(inputs, out, section(settings, InputParams))
    if len(jobs) > 1:
        return _run_batch(jobs, out, settings, where, force=force)
    jobs[0].folder.check(force=force)
    if where.scheduler:
        return _run_each(jobs, settings, where, force=force)
    return 0 if _replay(jobs[0].open(), jobs[0].folder, settings, force=force) else 1


def _run_batch(jobs: list[Job], out: Path, settings: list[Setting], where: Where, *, force: bool) -> int:
    from roadwitness.batch.index import check_index, write_index  # With pandas, which one recording may not need.

    left = [job for job in jobs if force or not finished_summary(job, settings)]
    refuse_file(out)
    for job in left:
        job.folder.check(force=force)
    check_index(out / INDEX, force=force)
    if len(left) < len(jobs):
        log.info("%s of %s are finished already. --force runs them again.", len(jobs) - len(left), len(jobs))
    status = _run_each(left, settings, where, force=force)
    if out.is_dir():
        counts = write_index(out / INDEX)
        log.info("%s lists %s of %s.", out / INDEX, count(sum(counts), "event"), count(len(counts), "recording"))
    return status


def _run_each(jobs: list[Job], settings: list[Setting], where: Where, *, force: bool) -> int:
    """A bad recording is reported, and does not stop the others."""

    def here(job: Job) -> None:
        story.print(printable(str(job)), style="underline")
        if not _replay(job.open(), job.folder, settings, force=force):
            raise KeyboardInterrupt

    failures = []
    with suppress(KeyboardInterrupt), pool_for(where, len(jobs), worth_processes=len(jobs) >= MANY) as pool:
        work = here if isinstance(pool, InProcess) else partial(replay_on_worker, Path.cwd(), settings, force)
        for job, result in pool.results(work, jobs):
            if isinstance(result, Failure):
                log.warning("roadwitness: %s", result.message)
                failures.append(result)
            elif result:
                _retell(job, result)
        return exit_status(failures)
    log.info("Interrupted. The same command without --force carries on from here.")
    return 1


def _retell(job: Job, replayed: Replayed) -> None:
    story.print(printable(str(job)), style="underline")
    _name_detector(replayed.summary["detector"])
    for level, message in replayed.messages:
        log.log(level, "%s", message)
    topics, teller = {topic.name: topic for topic in TOPICS}, Storyteller(replayed.start_ns, progress_bar(), 0)
    for name, value in replayed.story:
        teller(topics[name], value)
    _sum_up(replayed.summary, job.folder, kept=True)


def run_conversion(path: Path, bag: Path, settings: list[Setting], *, force: bool) -> None:
    check_target(bag, path, force=force)
    source = open_recording(path, section(settings, InputParams))
    with progress_bar() as bar:
        task = bar.add_task("Frames", total=source.frame_count or None)
        counted = convert(source, bag, [lambda topic, _: bar.advance(task) if topic is LEFT else None])
    for note in source.notes:
        log.info("%s", note)
    log.info("Done: %s. The bag is in %s.", _contents(counted), bag)


def _contents(summary: dict[str, Any]) -> str:
    nouns = {"frames": ("frame",), "imu_samples": ("IMU sample",), "gps_fixes": ("GPS fix", "GPS fixes")}
    parts = [count(summary[key], *noun) for key, noun in nouns.items() if summary[key]]
    skipped = [f"{number:,} {cause.replace('_', ' ')}" for cause, number in summary["skipped_by_cause"].items()]
    return (", ".join(parts) or "no frames, IMU samples or GPS fixes") + (
        f" (skipped: {', '.join(skipped)})" if skipped else ""
    )


def run_demo(out: Path | None, seed: int, settings: list[Setting], *, force: bool) -> int:
    from roadwitness.simulator.demo import demo_scenario
    from roadwitness.simulator.drive import SimulatedDrive

    with TemporaryDirectory() as scratch:
        folder = ResultFolder(out or Path(scratch))
        folder.check(force=force)
        story.print(
            "This drive is simulated: the images are rendered, and IMU and GPS are synthetic. The detector is real."
        )
        drive = SimulatedDrive(demo_scenario(), seed=seed, rendered=True)
        return 0 if _replay(drive, folder, settings, force=force, kept=out is not None) else 1


def _replay(source: Source, folder: ResultFolder, settings: list[Setting], *, force: bool, kept: bool = True) -> bool:
    """Whether it ran to the end."""
    cv2.setNumThreads(1)  # Every core already has a frame of its own.
    replay = Replay(source, settings)
    gc.freeze()  # What the libraries have loaded need not be searched for garbage again and again.
    _name_detector(replay.detector)
    with progress_bar() as bar, _stopping_on_signal(replay):
        summary = replay.run(folder, force=force, listeners=[Storyteller(source.start_ns, bar, source.frame_count)])
    return _sum_up(summary, folder, kept=kept)


def _name_detector(detector: dict[str, Any] | None) -> None:
    if detector:
        width, height = detector["input_size"]
        notes.print(
            f"Detector: {detector['name']} ({detector['precision']}, {width}x{height}) on {detector['backend']}"
        )


def _sum_up(summary: dict[str, Any], folder: ResultFolder, *, kept: bool) -> bool:
    for note in summary["notes"]:
        log.info("%s", note)
    complete = summary["status"] == "complete"
    pace = f", {summary['fps']:.0f} frames a second" if summary["frames"] else ""
    where = (
        f"The {'' if complete else 'partial '}result is in {folder.path}." if kept else "--out DIR keeps the result."
    )
    log.info(
        "%s %s in %.1f s%s. %s",
        "Done:" if complete else "Interrupted after",
        _contents(summary),
        summary["seconds"],
        pace,
        where,
    )
    return complete


@contextmanager
def _stopping_on_signal(replay: Replay) -> Iterator[None]:
    """Ctrl-C or a polite kill ends the run between two samples, so that every file is closed whole."""
    earlier = {number: signal.signal(number, lambda *_: replay.stop()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
