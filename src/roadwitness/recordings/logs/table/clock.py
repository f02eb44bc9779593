"""A table's time column, as stamps."""

import re
from copy import copy

import numpy as np
import pandas as pd

from roadwitness.errors import InputError
from roadwitness.recordings.logs.table.columns import Column
from roadwitness.recordings.logs.table.layout import Layout
from roadwitness.recordings.logs.table.time_text import MINUTES, TIME_OF_DAY, find_respelling, midnight_ns
from roadwitness.recordings.recording import UNDATED_START_NS
from roadwitness.values import DAY_NS, SECOND_NS, Array
from roadwitness.values.geodesy import MAX_SPEED_M_S

NO_STAMP = np.iinfo(np.int64).min
SPREADSHEET_EPOCH_NS = -25_569 * DAY_NS
UNIX_SECONDS = (3e8, 2**31)
DAY_AND_MONTH = re.compile(r"(?<![\d/-])(\d{1,2})([/-])(\d{1,2})\2\d{2,4}")
METRES_PER_DEGREE = 111_000


class Clock:
    """Reads numbers in any unit, dates in any usual spelling, and times of day."""

    def __init__(self, layout: Layout, column: Column, date: Column | None, date_order: str, *, fast: bool) -> None:
        """`fast` says that the rows come from an IMU, so many a second."""
        self._layout, self.column = layout, column
        cells = list(filter(None, layout.sampled(column)))
        series = pd.Series(cells, dtype=object)
        numbers = layout.numbers(series)
        self._respelling = None if column.scale else find_respelling(series, numbers)
        cells = [re.sub(*self._respelling, cell) for cell in cells] if self._respelling else cells
        self._turn_ns = 3600 * SECOND_NS if self._respelling is MINUTES else DAY_NS
        self.notes = []
        if self._respelling is MINUTES:
            self.notes.append(f"{layout.place.name}: {column.heading!r} is read as minutes and seconds.")
        self.is_text = sum(bool(TIME_OF_DAY.search(cell.replace("T", " "))) for cell in cells) > len(cells) / 4
        self._date = (
            date if self.is_text and date != column and all(len(TIME_OF_DAY.sub("", c)) < 6 for c in cells) else None
        )
        self.columns = [column, *([self._date] if self._date else [])]
        self.dated, self._scale_ns, self._zero_ns = True, 1, 0
        if self.is_text:
            dates = layout.sampled(self._date) if self._date else cells
            self._day_first = self._find_order(dates, date_order)
            fractions = [match[5] for cell in cells if (match := TIME_OF_DAY.search(cell)) and match[4] == ":"]
            self._counted_ns = 1000 if any(len(digits) > 3 for digits in fractions) else 1_000_000
            self.dated = bool(self._date) or any(len(TIME_OF_DAY.sub("", cell)) >= 6 for cell in cells)
        else:
            self._find_unit(numbers, fast=fast)
        self._last_ns = self._midnights = 0
        self._synced = False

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
        # The last ones, because a logger may count from zero until it learns the time.
        middle, step = (float(np.median(array)) if len(array) else 0.0 for array in (values[-9:], steps[steps > 0]))
        units = (1.0, 1e-3, 1e-6, 1e-9)
        scale = self.column.scale or next(
            (unit for unit in units if UNIX_SECONDS[0] < middle * unit < UNIX_SECONDS[1]), None
        )
        if self.column.scale is None and scale and step * scale > (3600 if not fast else 60):
            scale = None  # A counter that merely looks like Unix time.
        if scale is None and 25_569 < middle < 50_000 and 0 < step < 1e-3:
            self._scale_ns, self._zero_ns = DAY_NS, SPREADSHEET_EPOCH_NS
            return
        if scale is None:
            longest_s = 1.5 if fast else 5 if self._row_m() < MAX_SPEED_M_S * step / 1000 else 60
            scale = next((unit for unit in units if step * unit <= longest_s), 1e-9)
            if step > 1.5:
                where = f"{self._layout.place.name}: {self.column.heading!r}"
                self.notes.append(f"{where} states no unit; its rows are taken to be {step * scale:g} s apart.")
        self._scale_ns = round(scale * SECOND_NS)
        self.dated = middle * scale > UNIX_SECONDS[0]
        self._zero_ns = 0 if self.dated else UNDATED_START_NS

    def _row_m(self) -> float:
        """About how far the vehicle gets from row to row where it is fastest, or NaN without positions."""
        degrees = [
            self._layout.numbers(pd.Series(self._layout.sampled(c)))
            for c in self._layout.columns
            if c.role in ("lat", "lon")
        ]
        steps = [np.abs(np.diff(values[np.isfinite(values)])) for values in degrees]
        return METRES_PER_DEGREE * max((float(np.percentile(s, 90)) for s in steps if len(s)), default=np.nan)

    def stamps(self, chunk: pd.DataFrame) -> Array:
        """NO_STAMP where a cell holds no time."""
        cells = chunk[self.column.position]
        if self._respelling:
            cells = cells.str.replace(*self._respelling, regex=True)
        if self.is_text:
            return self._from_text(chunk[self._date.position] + " " + cells if self._date else cells)
        stamps_ns = self._from_numbers(cells)
        # Rows from before the logger learned the time are put just ahead of the first that has it.
        late = np.flatnonzero(stamps_ns - self._zero_ns * (stamps_ns != NO_STAMP) > UNIX_SECONDS[0] * SECOND_NS)
        if self._scale_ns != DAY_NS and len(late) > 2 and not self._synced:
            first, step_ns = late[0], round(np.median(np.diff(stamps_ns[late])))
            early = np.flatnonzero(stamps_ns[:first] != NO_STAMP)
            if len(early) and (self.dated or stamps_ns[first] - stamps_ns[early[-1]] > DAY_NS):
                jump_ns = stamps_ns[first] - step_ns - stamps_ns[early[-1]]
                if self.dated:
                    stamps_ns[early] += jump_ns
                else:
                    stamps_ns[late] -= jump_ns
                    self._zero_ns -= jump_ns
            self._synced = self.dated or self._zero_ns != UNDATED_START_NS
        return stamps_ns

    def _from_numbers(self, cells: pd.Series) -> Array:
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
            self._midnights += of_day_ns < self._last_ns - self._turn_ns // 2
            self._last_ns = of_day_ns
            return UNDATED_START_NS + self._midnights * self._turn_ns + of_day_ns
        try:
            stamp_ns = midnight_ns(f"{cell[: match.start()]} 00:00 {cell[match.end() :]}", self._day_first) + of_day_ns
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
    width = len(layout.headings)
    rows = pd.DataFrame([(row + [""] * width)[:width] for row in layout.sample], dtype=str)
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
