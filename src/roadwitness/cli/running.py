"""`run` and `demo`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from roadwitness.cli.terminal import Storyteller, notes, progress_bar, story
from roadwitness.errors import InputError
from roadwitness.graph.source import Source
from roadwitness.pipeline.settings import Setting, from_assignments, from_profile, resolve
from roadwitness.recordings.kitti import KittiDrive
from roadwitness.replay import Replay
from roadwitness.results.folder import ResultFolder


def user_settings(model: str | None, config: Path | None, assignments: list[str]) -> list[Setting]:
    if model is not None and not model.strip():
        raise InputError("--model is empty. Name a model, or leave the option out for the default.")
    settings = [*(from_profile(config) if config else ()), *from_assignments(assignments)]
    if model:
        settings.append(Setting("detector", "model", model, "--model"))
    resolve(settings)
    return settings


def run_recordings(inputs: list[Path], out: Path, settings: list[Setting], *, force: bool) -> int:
    """The exit status. Every input and folder is checked before the first is run."""
    sources = [KittiDrive(path) for path in inputs]
    folders = [ResultFolder(out / name) for name in _folder_names(inputs)] if len(inputs) > 1 else [ResultFolder(out)]
    for folder in folders:
        folder.check(force=force)
    finished = (_replay(source, folder, settings, force=force) for source, folder in zip(sources, folders, strict=True))
    return 0 if all(finished) else 1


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


def _folder_names(inputs: list[Path]) -> list[str]:
    names: list[str] = []
    for path in inputs:
        name = stem = path.resolve().name
        copies = 1
        while name in names:
            copies += 1
            name = f"{stem}-{copies}"
        names.append(name)
    return names


def _replay(source: Source, folder: ResultFolder, settings: list[Setting], *, force: bool, kept: bool = True) -> bool:
    """Whether it ran to the end."""
    cv2.setNumThreads(1)  # Every core already has a frame of its own.
    replay = Replay(source, settings)
    if detector := replay.detector:
        width, height = detector["input_size"]
        notes.print(
            f"Detector: {detector['name']} ({detector['precision']}, {width}x{height}) on {detector['backend']}"
        )
    with progress_bar() as bar, _stopping_on_signal(replay):
        summary = replay.run(folder, force=force, listeners=[Storyteller(source.start_ns, bar, source.frame_count)])
    complete, skipped = summary["status"] == "complete", sum(summary["skipped"].values())
    counts = f"{summary['frames']} frames at {summary['fps']:.0f} a second" + (
        f", {skipped} skipped" if skipped else ""
    )
    where = (
        f"The {'' if complete else 'partial '}result is in {folder.path}." if kept else "--out DIR keeps the result."
    )
    notes.print(f"{'Done:' if complete else 'Interrupted after'} {counts}. {where}")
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
