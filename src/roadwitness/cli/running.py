"""`run` and `demo`."""

import gc
import logging
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2

from roadwitness.cli.terminal import Storyteller, notes, progress_bar, story
from roadwitness.convert import check_target, convert
from roadwitness.errors import InputError, printable
from roadwitness.graph.source import Source
from roadwitness.graph.topics import LEFT
from roadwitness.pipeline.settings import Setting, resolve
from roadwitness.recordings.find import Found, find_recordings, open_recording, or_its_error
from roadwitness.recordings.params import InputParams
from roadwitness.replay import Replay
from roadwitness.results.folder import ResultFolder

log = logging.getLogger(__name__)


def _input_params(settings: list[Setting]) -> InputParams:
    params = resolve(settings)["input"]
    assert isinstance(params, InputParams)
    return params


def run_recordings(inputs: list[Path], out: Path, settings: list[Setting], *, force: bool) -> int:
    """The exit status. A bad recording among several is reported, and does not stop the others."""
    params = _input_params(settings)
    recordings = [found for path in inputs for found in or_its_error(path.stem, partial(find_recordings, path, params))]
    several = len(recordings) > 1
    folders = [ResultFolder(out / name) for name in _folder_names(recordings)] if several else [ResultFolder(out)]
    for folder in folders:
        for path in inputs:
            folder.check_apart_from(path)
        folder.check(force=force)
    status = 0
    for found, folder in zip(recordings, folders, strict=True):
        try:
            if several:
                story.print(printable(found.name), style="underline")
            if not _replay(found.open(), folder, settings, force=force):
                return 1
        except InputError as error:
            if not several:
                raise
            log.warning("roadwitness: %s", error)
            status = 2
    return status


def run_conversion(path: Path, bag: Path, settings: list[Setting], *, force: bool) -> None:
    check_target(bag, path, force=force)
    source = open_recording(path, _input_params(settings))
    with progress_bar() as bar:
        task = bar.add_task("Frames", total=source.frame_count or None)
        counted = convert(source, bag, [lambda topic, _: bar.advance(task) if topic is LEFT else None])
    for note in source.notes:
        log.info("%s", note)
    log.info("Done: %s. The bag is in %s.", _contents(counted), bag)


def _contents(summary: dict[str, Any]) -> str:
    counts = (
        (summary["frames"], "frame", "s"),
        (summary["imu_samples"], "IMU sample", "s"),
        (summary["gps_fixes"], "GPS fix", "es"),
    )
    parts = [f"{count:,} {noun}{plural * (count != 1)}" for count, noun, plural in counts if count]
    skipped = [f"{count:,} {cause.replace('_', ' ')}" for cause, count in summary["skipped_by_cause"].items()]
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


def _folder_names(recordings: list[Found]) -> list[str]:
    names: dict[str, None] = {}
    for found in recordings:
        name = stem = re.sub(r"[\\/\x00-\x1f]", "_", found.name).lstrip(".") or "recording"
        copies = 1
        while name in names:
            copies += 1
            name = f"{stem}-{copies}"
        names[name] = None
    return list(names)


def _replay(source: Source, folder: ResultFolder, settings: list[Setting], *, force: bool, kept: bool = True) -> bool:
    """Whether it ran to the end."""
    cv2.setNumThreads(1)  # Every core already has a frame of its own.
    replay = Replay(source, settings)
    gc.freeze()  # What the libraries have loaded need not be searched for garbage again and again.
    if detector := replay.detector:
        width, height = detector["input_size"]
        notes.print(
            f"Detector: {detector['name']} ({detector['precision']}, {width}x{height}) on {detector['backend']}"
        )
    with progress_bar() as bar, _stopping_on_signal(replay):
        summary = replay.run(folder, force=force, listeners=[Storyteller(source.start_ns, bar, source.frame_count)])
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
