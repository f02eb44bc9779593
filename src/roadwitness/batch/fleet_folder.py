"""The folder of a fleet's result, and what may be replaced in it."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from roadwitness import __version__
from roadwitness.errors import InputError
from roadwitness.results.claims import locked, refuse_file, taken
from roadwitness.stored import read_json, write_json

FORMAT_VERSION = 1
TABLES = ("segments.csv", "trips.csv", "days.csv", "drivers.csv")
SUMMARY, MODEL, REPORT = "fleet.json", "model.json", "report.html"
FILES = (SUMMARY, MODEL, REPORT, *TABLES)


@dataclass
class _Made:
    """How a result came about."""

    status: str
    paths: list[str]
    options: dict[str, Any]


class FleetFolder:
    def __init__(self, path: Path, inputs: Sequence[Path], options: dict[str, Any]) -> None:
        self.path, self.cache = path, path / ".cache"
        self._made = _Made("partial", sorted({os.path.realpath(each) for each in inputs}), options)

    def check(self, *, force: bool) -> None:
        """A result is brought up to date by the command that made it, which may name more paths by now."""
        refuse_file(self.path)
        present = [name for name in FILES if (self.path / name).exists()]
        for name in present:
            real = (self.path / name).resolve()
            searched = name in TABLES and SUMMARY not in present and any(map(real.is_relative_to, self._made.paths))
            if searched or str(real) in self._made.paths:
                raise InputError(f"{self.path / name} is an input, and would be replaced. Choose another --out.")
        if force or not present:
            return
        holds = present[0]
        if holds == SUMMARY:
            earlier = read_json(self.path / SUMMARY, FORMAT_VERSION, _Made)
            same = earlier.options == self._made.options and set(earlier.paths) <= set(self._made.paths)
            if same or present == [SUMMARY]:
                return
            holds = "a result of other paths or options"
        raise taken(self.path, holds)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder against other runs. A new one is removed again if the input turns out to be bad."""
        is_new = not self.path.exists()
        lock = locked(self.path, self.cache / "lock")
        try:
            with lock:
                yield
        except InputError:
            if is_new:
                shutil.rmtree(self.cache, ignore_errors=True)
                with suppress(OSError):
                    self.path.rmdir()
            raise

    def write_summary(self, **content: Any) -> None:
        """Without content it says `partial`, as it must while the other files are being replaced."""
        content = {"roadwitness_version": __version__, **asdict(self._made), **content}
        write_json(self.path / SUMMARY, FORMAT_VERSION, content, indent=2)
