"""Times written as text: dates in any usual spelling, and times of day."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from roadwitness.recordings.logs.table.clock import NO_STAMP, Clock
from roadwitness.recordings.logs.table.columns import Column
from roadwitness.recordings.logs.table.layout import Layout
from roadwitness.recordings.logs.table.time_text import MINUTES, TIME_OF_DAY, Respelling, midnight_ns
from roadwitness.recordings.recording import UNDATED_START_NS
from roadwitness.values import DAY_NS, SECOND_NS, Array

DAY_AND_MONTH = re.compile(r"(?<![\d/-])(\d{1,2})([/-])(\d{1,2})\2\d{2,4}")
BETWEEN_DATE_AND_TIME = re.compile(r"(?<=\d)[T_](?=\d)")
SHORTEST_DATE = 6
LONGEST_CELL = 64
ZERO = np.uint32(ord("0"))


def _alike(letters: Array) -> Iterator[Array | slice]:
    """The rows that differ only in their digits, which is nearly all the rows of one logger."""
    shapes = np.where(letters - ZERO <= 9, ZERO, letters)
    if (shapes == shapes[:1]).all():
        yield slice(None)
        return
    kinds = np.unique(shapes.view(f"U{shapes.shape[1]}").ravel(), return_inverse=True)[1]
    order = np.argsort(kinds, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1)


def _number(letters: Array, places: range) -> Array:
    """What the digits at these places spell, in each row."""
    value: Array = np.zeros(len(letters), np.int64)
    for place in places:
        value = 10 * value + (letters[:, place] - ZERO)
    return value


class TextClock(Clock):
    """One cell of each shape is parsed; the digits of the others are then read from the same places."""

    def __init__(
        self, layout: Layout, column: Column, sample: list[str], respelling: Respelling | None, date_order: str
    ) -> None:
        super().__init__(column)
        self._respelling = respelling
        self._turn_ns = 3600 * SECOND_NS if respelling is MINUTES else DAY_NS
        if respelling is MINUTES:
            self.notes.append(f"{layout.place.name}: {column.heading!r} is read as minutes and seconds.")
        has_date = any(len(TIME_OF_DAY.sub("", cell)) >= SHORTEST_DATE for cell in sample)
        self._date = None if has_date else next((c for c in layout.columns if c.role == "date" and c != column), None)
        self.text_columns = [column, *([self._date] if self._date else [])]
        self.dated = has_date or bool(self._date)
        self._day_first = self._find_order(layout.sampled(self._date) if self._date else sample, date_order)
        counted = (TIME_OF_DAY.search(cell) for cell in sample if cell.count(":") > 2)
        in_microseconds = any(match and match[4] == ":" and len(match[5]) > 3 for match in counted)
        self._counted_ns = 1000 if in_microseconds else 1_000_000
        self._last_ns = self._midnights = 0

    def _find_order(self, dates: list[str], given: str) -> bool:
        """Whether the day comes before the month. A date with dots always has it so."""
        pairs = {(int(match[1]), int(match[3])): match[0] for cell in dates if (match := DAY_AND_MONTH.search(cell))}
        if given != "auto" or any(max(pair) > 12 for pair in pairs):
            return given == "dmy" or (given == "auto" and any(first > 12 for first, _ in pairs))
        firsts, seconds = ({pair[i] for pair in pairs} for i in (0, 1))
        if len(firsts) == len(seconds):
            self.ambiguous_date = next((text for (first, second), text in pairs.items() if first != second), "")
        return len(firsts) >= len(seconds)  # The part that changes within a log is the day.

    def stamps(self, chunk: pd.DataFrame) -> Array:
        column = chunk[self.column.position]
        if self._respelling:
            column = column.astype(str).str.replace(*self._respelling, regex=True)
        cells = np.asarray(chunk[self._date.position] + " " + column if self._date else column, object)
        stamps_ns = np.full(len(cells), NO_STAMP)
        if not len(cells):
            return stamps_ns
        text = cells.astype(f"U{LONGEST_CELL}")  # An empty cell becomes "nan", which holds no time either.
        letters = text.view(np.uint32).reshape(len(cells), -1)[:, : max(np.char.str_len(text).max(), 1)].copy()
        for rows in _alike(letters):
            stamps_ns[rows] = self._read(text[rows], letters[rows])
        return stamps_ns if self.dated else self._counting_midnights(stamps_ns)

    def _read(self, text: Array, letters: Array) -> Array | int:
        """Cells of one shape. Without a date, the time of day."""
        match = TIME_OF_DAY.search(BETWEEN_DATE_AND_TIME.sub(" ", text[0]))
        if not match or not match[0].isascii():
            return NO_STAMP
        hour, minute, second, fraction = (_number(letters, range(*match.span(part))[:9]) for part in (1, 2, 3, 5))
        hour = hour % 12 + 12 * (match[6] in "Pp") if match[6] else hour
        # After a colon comes a count, which loggers do not pad: 5:28:19638 is 28.019638 s.
        fraction_ns = fraction * (self._counted_ns if match[4] == ":" else 10 ** max(9 - len(match[5] or ""), 0))
        good = (hour <= 23) & (minute <= 59) & (second <= 60) & (fraction_ns < SECOND_NS)
        stamps_ns = ((hour * 60 + minute) * 60 + second) * SECOND_NS + fraction_ns
        if self.dated:
            rest = np.delete(letters, slice(*match.span()), axis=1)
            changes = np.flatnonzero(np.r_[True, (rest[1:] != rest[:-1]).any(axis=1)])
            days_ns = [self._midnight_ns(cell[: match.start()], cell[match.end() :]) for cell in text[changes].tolist()]
            day_ns = np.repeat(days_ns, np.diff(changes, append=len(rest)))
            good, stamps_ns = good & (day_ns != NO_STAMP), stamps_ns + day_ns
        return np.where(good, stamps_ns, NO_STAMP)

    def _midnight_ns(self, before: str, after: str) -> int:
        before = before[:-1] if before[-1:] in "T_" and before[-2:-1].isdigit() else before
        try:
            stamp_ns = midnight_ns(f"{before} 00:00 {after}", self._day_first)
        except (ValueError, OverflowError):
            return NO_STAMP
        return stamp_ns if abs(stamp_ns) < 2**62 else NO_STAMP

    def _counting_midnights(self, stamps_ns: Array) -> Array:
        timed = stamps_ns != NO_STAMP
        if timed.any():
            of_day_ns = stamps_ns[timed]
            midnights = self._midnights + np.cumsum(np.diff(of_day_ns, prepend=self._last_ns) < -self._turn_ns // 2)
            self._last_ns, self._midnights = int(of_day_ns[-1]), int(midnights[-1])
            stamps_ns[timed] += UNDATED_START_NS + midnights * self._turn_ns
        return stamps_ns
