"""Finding a fleet's GPS files, and whose they are."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from roadwitness.batch.pool import Failure
from roadwitness.errors import InputError
from roadwitness.recordings.files import Place, children, open_zip, stem, suffix
from roadwitness.recordings.find import BAG_ENDINGS
from roadwitness.recordings.kitti.raw import is_raw_drive
from roadwitness.recordings.limits import MAX_FOLDER_DEPTH
from roadwitness.recordings.logs.find import LOG_SUFFIXES

FIRST_WORD = re.compile(r"(?i)(?:driver|vehicle|car|van|truck|bus)[-_ ]?\d+|driver[-_ ][^\W_]+|[^\W\d_][^\W_]*")
NO_ONES_NAME = re.compile(r"(?i)(?:trip|drive|journey|ride|route|track|tracklog|log|gps|day|data|export|part|t)\d*")


class Source(NamedTuple):
    place: Place
    named: bool
    """By the user, who then expects GPS in it; else it was merely found in a folder."""

    def __str__(self) -> str:
        return str(self.place)

    @property
    def trip(self) -> str:
        return self.place.name if self.place.is_dir() else stem(self.place)


class Search:
    def __init__(self, own_files: set[str], marker: str) -> None:
        """`own_files` are passed over in a folder that holds `marker`, because they are an earlier result."""
        self._own_files, self._marker = own_files, marker
        self._seen: set[Path] = set()
        self.failures: list[Failure] = []

    def sources(self, paths: Sequence[Path]) -> list[Source]:
        """Each once, and in an order that does not depend on that of the paths."""
        for path in paths:
            if not path.exists() and len(paths) == 1:
                raise InputError(f"{path} does not exist.")
        ordered = sorted((Path(os.path.abspath(path)) for path in paths), key=lambda p: (p.is_dir(), p))  # noqa: PTH100
        return sorted((source for path in ordered for source in self._guarded(path, 0)), key=str)

    def _guarded(self, place: Place, depth: int) -> Iterator[Source]:
        try:
            yield from self._under(place, depth)
        except InputError as error:
            self.failures.append(Failure(str(error), 2))

    def _under(self, place: Place, depth: int) -> Iterator[Source]:
        if isinstance(place, Path):
            if not place.exists():
                raise InputError(f"{place} does not exist.")
            if (real := place.resolve()) in self._seen:
                return
            self._seen.add(real)
        if depth > MAX_FOLDER_DEPTH + 1:
            raise InputError(f"{place} lies deeper than the limit of {MAX_FOLDER_DEPTH} folders.")
        if isinstance(place, Path) and suffix(place) == ".zip" and place.is_file():
            place = open_zip(place)
        if not place.is_dir():
            if not depth or place.name.lower().endswith((*LOG_SUFFIXES, *BAG_ENDINGS)):
                yield Source(place, not depth)
            return
        inside = children(place)
        names = {child.name for child in inside}
        if "metadata.yaml" in names or {"summary.json", "bag"} <= names or is_raw_drive(place):
            yield Source(place, not depth)
            return
        for child in inside:
            if not (self._marker in names and child.name in self._own_files):
                yield from self._guarded(child, depth + 1)


def _by_file(source: Source) -> str:
    word = FIRST_WORD.match(source.trip)
    return word[0] if word and not NO_ONES_NAME.fullmatch(word[0]) else PurePath(str(source)).parent.name


def _by_pattern(sources: Sequence[Source], rule: str) -> list[str]:
    try:
        pattern = re.compile(rule)
    except re.error as error:
        raise InputError(f"--drivers {rule}: not a regular expression ({error}).") from error
    if pattern.groups != 1:
        raise InputError(f"--drivers {rule}: expected auto, folder, file, or a regular expression with one group.")
    matches = [pattern.search(PurePath(str(source)).as_posix()) for source in sources]
    if unmatched := [source for source, match in zip(sources, matches, strict=True) if not (match and match[1])]:
        raise InputError(f"--drivers {rule} finds no name in {unmatched[0]}.")
    return [match[1] for match in matches if match]


def below_common_folder(sources: Sequence[Source]) -> list[PurePath]:
    paths = [PurePath(str(source)) for source in sources]
    common = len(PurePath(os.path.commonpath({path.parent for path in paths})).parts) if paths else 0
    return [PurePath(*path.parts[common:]) for path in paths]


def drivers_of(sources: Sequence[Source], rule: str) -> list[str]:
    """The driver of each source, for the rows that do not name one."""
    if rule == "folder":
        return [PurePath(str(source)).parent.name for source in sources]
    if rule == "file":
        return [source.trip for source in sources]
    if rule != "auto":
        return _by_pattern(sources, rule)
    paths = below_common_folder(sources)
    return [path.parts[0] if len(path.parts) > 1 else _by_file(s) for s, path in zip(sources, paths, strict=True)]
