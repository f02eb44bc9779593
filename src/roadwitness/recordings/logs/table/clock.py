"""A table's time column, as stamps."""

import re
from copy import copy
from datetime import datetime, timezone
from functools import lru_cache

import numpy as np
import pandas as pd
from dateutil import parser

from roadwitness.errors import InputError
from roadwitness.recordings.logs.table.columns import Column
from roadwitness.recordings.logs.table.layout import Layout
from roadwitness.recordings.recording import UNDATED_START_NS
from roadwitness.values import SECOND_NS, Array

NO_STAMP = np.iinfo(np.int64).min
DAY_NS = 86_400 * SECOND_NS
SPREADSHEET_EPOCH_NS = -25_569 * DAY_NS
UNIX_SECONDS = (3e8, 2**31)
TIME_OF_DAY = re.compile(
    r"(?<![\d+:-])(\d{1,2}):(\d{1,2})(?::(\d{1,2})(?:([.,:])(\d+))?)?(?:\s*([AP])\.?M\.?)?", re.IGNORECASE
)
DAY_AND_MONTH = re.compile(r"(?<![\d/-])(\d{1,2})([/-])(\d{1,2})\2\d{2,4}")
SOME_MIDNIGHT = datetime(2000, 1, 1, tzinfo=timezone.utc)


@lru_cache(maxsize=64)
def _midnight_ns(text: str, day_first: bool) -> int:
    """From what is left of a cell without its time of day: a date, perhaps with a zone. UTC unless it says."""
    text = re.sub(r"(?:GMT|UTC)(?=[-+])", "", text)  # dateutil reads GMT+8 as POSIX does, eight hours behind.
    when = parser.parse(
        text,
        dayfirst=day_first and not re.match(r"\s*\d{4}", text),
        default=SOME_MIDNIGHT,
        tzinfos=lambda *zone: zone[1] or 0,
    )
    return round(when.timestamp()) * SECOND_NS


class Clock:
    """Reads numbers in any unit, dates in any usual spelling, and times of day."""

    def __init__(self, layout: Layout, column: Column, date: Column | None, date_order: str, *, fast: bool) -> None:
        """`fast` says that the rows come from an IMU, so many a second."""
        self._layout, self.column = layout, column
        cells = [row[column.position] for row in layout.sample if column.position < len(row) and row[column.position]]
        self.is_text = sum(bool(TIME_OF_DAY.search(cell.replace("T", " "))) for cell in cells) > len(cells) / 4
        self._date = (
            date if self.is_text and date != column and all(len(TIME_OF_DAY.sub("", c)) < 6 for c in cells) else None
        )
        self.columns = [column, *([self._date] if self._date else [])]
        self.dated, self._scale_ns, self._zero_ns = True, 1, 0
        if self.is_text:
            dates = (
                [row[self._date.position] for row in layout.sample if self._date.position < len(row)]
                if self._date
                else cells
            )
            self._day_first = self._find_order(dates, date_order)
            fractions = [match[5] for cell in cells if (match := TIME_OF_DAY.search(cell)) and match[4] == ":"]
            self._counted_ns = 1000 if any(len(digits) > 3 for digits in fractions) else 1_000_000
            self.dated = bool(self._date) or any(len(TIME_OF_DAY.sub("", cell)) >= 6 for cell in cells)
        else:
            self._find_unit(layout.numbers(pd.Series(cells, dtype=object)), fast=fast)
        self._last_ns = self._midnights = 0

    def restarted(self) -> "Clock":
        """A copy for one pass over the file, in which it counts midnights."""
        return copy(self)

    def _find_order(self, dates: list[str], given: str) -> bool:
        """Whether the day comes before the month. A date with dots always has it so."""
        pairs = {(int(match[1]), int(match[3])): match[0] for cell in dates if (match := DAY_AND_MONTH.search(cell))}
        self.ambiguous_date = ""
        if given != "auto" or any(max(pair) > 12 for pair in pairs):
            return given == "dmy" or (given == "auto" and any(first > 12 for first, _ in pairs))
        firsts, seconds = ({pair[i] for pair in pairs} for i in (0, 1))
        if len(firsts) == len(seconds):
            self.ambiguous_date = next((text for (first, second), text in pairs.items() if first != second), "")
        return len(firsts) >= len(seconds)  # The part that changes within a log is the day.

    def _find_unit(self, values: Array, *, fast: bool) -> None:
        self.ambiguous_date, values = "", values[np.isfinite(values)]
        steps = np.diff(values)
        middle, step = (float(np.median(array)) if len(array) else 0.0 for array in (values, steps[steps > 0]))
        units = (1.0, 1e-3, 1e-6, 1e-9)
        scale = self.column.scale or next(
            (unit for unit in units if UNIX_SECONDS[0] < middle * unit < UNIX_SECONDS[1]), None
        )
        if self.column.scale is None and scale and step * scale > (3600 if not fast else 60):
            scale = None  # A counter that merely looks like Unix time.
        if scale is None and 25_569 < middle < 50_000 and 0 < step < 1e-3:
            self._scale_ns, self._zero_ns = DAY_NS, SPREADSHEET_EPOCH_NS
            return
        scale = scale or next((unit for unit in units if step * unit <= (2 if fast else 60)), 1e-9)
        self._scale_ns = round(scale * SECOND_NS)
        self.dated = middle * scale > UNIX_SECONDS[0]
        self._zero_ns = 0 if self.dated else UNDATED_START_NS

    def stamps(self, chunk: pd.DataFrame) -> Array:
        """NO_STAMP where a cell holds no time."""
        cells = chunk[self.column.position]
        if self.is_text:
            return self._from_text(chunk[self._date.position] + " " + cells if self._date else cells)
        if cells.dtype.kind == "i" and self._scale_ns == 1:
            return cells.to_numpy() + self._zero_ns
        microseconds = np.rint(self._layout.numbers(cells) * (self._scale_ns / 1000))
        if self._scale_ns == DAY_NS:  # A spreadsheet keeps milliseconds, and writes them with too few digits.
            microseconds = np.round(microseconds, -3)
        good = np.abs(microseconds) < 4e15
        return np.where(good, np.where(good, microseconds, 0).astype(np.int64) * 1000 + self._zero_ns, NO_STAMP)

    def _from_text(self, cells: pd.Series) -> Array:
        iso = cells.where(cells.str.match(r"(?:19|20)\d\d-\d\d-\d\d[T ]\d\d:\d\d", na=False))
        stamps = pd.to_datetime(iso, format="ISO8601", utc=True, errors="coerce").dt.tz_localize(None)
        stamps = stamps.to_numpy("datetime64[ns]").astype(np.int64)
        for row in np.flatnonzero((stamps == NO_STAMP) & cells.notna().to_numpy()):
            stamps[row] = self._from_cell(cells.iat[row])
        return stamps

    def _from_cell(self, cell: str) -> int:
        match = TIME_OF_DAY.search(cell := re.sub(r"(?<=\d)[T_](?=\d)", " ", cell))
        if not match:
            return NO_STAMP
        hour, minute, second = (int(part or 0) for part in match.groups()[:3])
        hour = hour % 12 + 12 * (match[6] in "Pp") if match[6] else hour
        # After a colon comes a count, which loggers do not pad: 5:28:19638 is 28.019638 s.
        fraction_ns = int(match[5]) * self._counted_ns if match[4] == ":" else int((match[5] or "").ljust(9, "0")[:9])
        if hour > 23 or minute > 59 or second > 60 or fraction_ns >= SECOND_NS:
            return NO_STAMP
        of_day_ns = ((hour * 60 + minute) * 60 + second) * SECOND_NS + fraction_ns
        if not self.dated:
            self._midnights += of_day_ns < self._last_ns - DAY_NS // 2
            self._last_ns = of_day_ns
            return UNDATED_START_NS + self._midnights * DAY_NS + of_day_ns
        try:
            stamp_ns = _midnight_ns(f"{cell[: match.start()]} 00:00 {cell[match.end() :]}", self._day_first) + of_day_ns
        except (ValueError, OverflowError):
            return NO_STAMP
        return stamp_ns if abs(stamp_ns) < 2**62 else NO_STAMP


def choose_clock(layout: Layout, date_order: str, *, fast: bool) -> Clock:
    """Of several time columns, the one that tells the most rows apart; among equals, one with a date."""
    date = next((column for column in layout.columns if column.role == "date"), None)
    candidates = [column for column in layout.columns if column.role == "time"] or ([date] if date else [])
    if not candidates:
        raise InputError(
            f"{layout.place}, line {layout.first_line}: no column is the time. Add --set input.columns=time=HEADING."
        )
    rows = pd.DataFrame(layout.sample, dtype=object).reindex(columns=range(len(layout.headings))).fillna("").astype(str)
    ranked = []
    for column in candidates:
        clock = Clock(layout, column, date, date_order, fast=fast)
        stamps = clock.restarted().stamps(rows)
        ranked.append((len(np.unique(stamps[stamps != NO_STAMP])), clock))
    most = max(count for count, _ in ranked)
    count, clock = max((item for item in ranked if item[0] >= 0.9 * most), key=lambda item: item[1].dated)
    where = f"{layout.place}, column {clock.column.heading!r}"
    if not count:
        raise InputError(f"{where}: {rows[clock.column.position].iat[0]!r} is not a time that can be read.")
    if clock.ambiguous_date:
        raise InputError(f"{where}: {clock.ambiguous_date} is ambiguous. Add --set input.date_order=dmy, or mdy.")
    if fast and count < len(rows) / 4 and len(rows) > 20:
        raise InputError(f"{where}: {len(rows)} rows share the same few times; were fractions of a second lost?")
    return clock
