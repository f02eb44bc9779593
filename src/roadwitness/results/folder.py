"""The folder of one result, and what may be replaced in it."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from roadwitness import __version__
from roadwitness.errors import InputError
from roadwitness.results.claims import locked, refuse_file, taken
from roadwitness.stored import write_json

FORMAT_VERSION = 1
LOCK = ".lock"


@contextmanager
def _removing(lock: Path) -> Iterator[None]:
    """Before the lock is let go: afterwards the file might be the next run's. Windows removes it on release."""
    try:
        yield
    finally:
        with suppress(OSError):
            lock.unlink()


class ResultFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.bag, self.tracks, self.events = path / "bag", path / "tracks.csv", path / "events.jsonl"
        self.summary, self.report, self.video = path / "summary.json", path / "report.html", path / "annotated.mp4"
        self.impacts = path / "impacts"
        self._contents = (self.bag, self.tracks, self.events, self.report, self.video)

    def _status(self) -> str | None:
        try:
            summary = json.loads(self.summary.read_bytes())
            return summary["status"] if "roadwitness_version" in summary else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def check_apart_from(self, recording: Path) -> None:
        if recording.resolve().is_relative_to(self.bag.resolve()) or (
            recording.resolve() == self.path.resolve() and self.bag.exists()
        ):
            raise InputError(f"{self.path} holds the input's own bag. Choose another --out.")
        if recording.resolve() == self.video.resolve() or (
            recording.resolve() == self.path.resolve() and self.video.exists()
        ):
            raise InputError(f"{self.video} is the input, and would be replaced. Choose another --out.")

    def check(self, *, force: bool) -> None:
        """Only a partial result of ours is replaced unasked."""
        refuse_file(self.path)
        present = [path for path in (self.summary, *self._contents) if path.exists()]
        status = self._status()
        if present and not force and status != "partial":
            holds = "a finished result" if status else present[0].name
            raise taken(self.path, holds)

    @contextmanager
    def claimed(self, *, force: bool) -> Iterator[None]:
        """Hold the folder against other runs, with any earlier result removed. Other files in it are left alone."""
        lock = locked(self.path, self.path / LOCK)
        with lock, _removing(self.path / LOCK):
            self.check(force=force)
            self.write_summary({"status": "partial"})
            for path in self._contents:
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink(missing_ok=True)
            yield

    def write_summary(self, content: dict[str, Any]) -> None:
        write_json(self.summary, FORMAT_VERSION, {"roadwitness_version": __version__, **content}, indent=2)
