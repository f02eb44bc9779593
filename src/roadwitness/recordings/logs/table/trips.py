"""Tables that hold several trips or drivers."""

import unicodedata
from functools import lru_cache

import numpy as np
import pandas as pd

from roadwitness.errors import InputError
from roadwitness.recordings.files import Place
from roadwitness.recordings.logs.table.clock import NO_STAMP
from roadwitness.recordings.logs.table.columns import Column
from roadwitness.values import Array, nanoseconds

PAUSE_NS = nanoseconds(60)


@lru_cache(maxsize=256)
def name_key(name: str) -> str:
    """One name is one name, whatever its case, spacing or form of accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


class Trips:
    """Follows one pass over a file. A trip whose clock starts again is put after the last, with a pause."""

    def __init__(self, place: Place, columns: list[Column], wanted: str) -> None:
        self._place, self.columns, self._wanted = place, columns, wanted
        self._seen: dict[str, None] = {}
        self._current: str | None = None
        self._shift_ns = self._last_ns = 0

    def select(self, chunk: pd.DataFrame) -> pd.DataFrame:
        if not self._wanted:
            return chunk
        if not self.columns:
            return chunk[:0]
        return chunk[
            np.any(
                [chunk[column.position].fillna("").map(name_key) == name_key(self._wanted) for column in self.columns],
                axis=0,
            )
        ]

    def end_to_end(self, chunk: pd.DataFrame, stamps_ns: Array) -> Array:
        """The stamps, with each trip that would start before the last one's end moved to after it."""
        timed = np.flatnonzero(stamps_ns != NO_STAMP)
        if not self.columns or not len(timed):
            return stamps_ns
        names = chunk[[column.position for column in self.columns]].iloc[timed].ffill().fillna("").to_numpy(str)
        stamps_ns = stamps_ns.copy()
        starts = np.flatnonzero(np.r_[True, (names[1:] != names[:-1]).any(axis=1)])
        for start, rows in zip(starts, np.split(timed, starts[1:]), strict=True):
            name = name_key(" ".join(names[start]))
            if name != self._current and (name or self._current is None):
                if name in self._seen:
                    raise InputError(
                        f"{self._place}, line {chunk.index[rows[0]]}: the rows of {name!r} are mixed with others. "
                        "Choose one with --set input.trip=NAME, or sort the file by trip."
                    )
                first_ns = stamps_ns[rows[0]]
                self._shift_ns = self._last_ns + PAUSE_NS - first_ns if self._seen and first_ns <= self._last_ns else 0
                self._current, self._seen[name] = name, None
            stamps_ns[rows] += self._shift_ns
            self._last_ns = stamps_ns[rows[-1]]
        return stamps_ns

    def finish(self) -> None:
        if self._wanted and not self._seen:
            raise InputError(f"{self._place} has no trip or driver {self._wanted!r}.")
