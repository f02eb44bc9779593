"""A table's time column, as stamps."""

from abc import ABC, abstractmethod
from copy import copy

import numpy as np
import pandas as pd

from roadwitness.recordings.logs.table.columns import Column
from roadwitness.values import Array

NO_STAMP = np.iinfo(np.int64).min


class Clock(ABC):
    dated: bool
    ambiguous_date = ""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.text_columns: list[Column] = []
        """Those that have to be read as text."""
        self.notes: list[str] = []

    def restarted(self) -> "Clock":
        """A copy for one pass over the file, which may learn from one chunk how to read the next."""
        return copy(self)

    @abstractmethod
    def stamps(self, chunk: pd.DataFrame) -> Array:
        """NO_STAMP where a cell holds no time."""


class SpreadClock(Clock):
    """For times that were rounded to a tick, so that several rows of a steady sensor share each."""

    def __init__(self, rounded: Clock, tick_ns: int, rows_a_tick: float) -> None:
        super().__init__(rounded.column)
        self.dated, self.text_columns, self.notes = rounded.dated, rounded.text_columns, rounded.notes
        self._rounded, self._tick_ns, self._period_ns = rounded, tick_ns, round(tick_ns / rows_a_tick)
        self._last_ns, self._last_place = NO_STAMP, 0

    def restarted(self) -> "Clock":
        clock = copy(self)
        clock._rounded = self._rounded.restarted()
        return clock

    def stamps(self, chunk: pd.DataFrame) -> Array:
        stamps_ns = self._rounded.stamps(chunk).copy()
        if len(ticks_ns := stamps_ns[timed := stamps_ns != NO_STAMP]):
            rows, starts = np.arange(len(ticks_ns)), ticks_ns != np.r_[self._last_ns, ticks_ns[:-1]]
            places = rows - np.maximum.accumulate(np.where(starts, rows, -1 - self._last_place))
            self._last_ns, self._last_place = int(ticks_ns[-1]), int(places[-1])
            stamps_ns[timed] += np.minimum(places * self._period_ns, self._tick_ns - self._period_ns // 2)
        return stamps_ns
