"""Times written as numbers: seconds to nanoseconds, from 1970 or from the start, or a spreadsheet's days."""

import numpy as np
import pandas as pd

from roadwitness.recordings.logs.table.clock import NO_STAMP, Clock
from roadwitness.recordings.logs.table.columns import Column
from roadwitness.recordings.logs.table.layout import Layout
from roadwitness.recordings.recording import UNDATED_START_NS
from roadwitness.values import DAY_NS, SECOND_NS, Array
from roadwitness.values.geodesy import MAX_SPEED_M_S

SPREADSHEET_EPOCH_NS = -25_569 * DAY_NS
UNIX_SECONDS = (3e8, 2**31)
UNITS_S = (1.0, 1e-3, 1e-6, 1e-9)
METRES_PER_DEGREE = 111_000


class NumberClock(Clock):
    def __init__(self, layout: Layout, column: Column, sample: Array, *, fast: bool) -> None:
        """`fast` says that the rows come from an IMU, so many a second."""
        super().__init__(column)
        self._layout = layout
        values = sample[np.isfinite(sample)]
        steps = np.diff(values)
        if (steps < 0).sum() > 0.3 * len(steps):
            steps = np.diff(np.sort(values))
        # The last ones, because a logger may count from zero until it learns the time.
        middle, step = (float(np.median(array)) if len(array) else 0.0 for array in (values[-9:], steps[steps > 0]))
        scale = column.scale or next((u for u in UNITS_S if UNIX_SECONDS[0] < middle * u < UNIX_SECONDS[1]), None)
        if column.scale is None and scale and step * scale > (3600 if not fast else 60):
            scale = None  # A counter that merely looks like Unix time.
        if scale is None and 25_569 < middle < 50_000 and 0 < step < 1e-3:
            self._scale_ns, self._zero_ns, self.dated = DAY_NS, SPREADSHEET_EPOCH_NS, True
        else:
            scale = scale or self._counter_unit_s(step, fast=fast)
            self._scale_ns, self.dated = round(scale * SECOND_NS), middle * scale > UNIX_SECONDS[0]
            self._zero_ns = 0 if self.dated else UNDATED_START_NS
        self._may_be_set = self._scale_ns != DAY_NS
        self._recent_ns = np.zeros(0, np.int64)

    def _counter_unit_s(self, step: float, *, fast: bool) -> float:
        if step <= 1.5:
            return 1.0
        longest_s = 1.5 if fast else 5 if self._row_m() < MAX_SPEED_M_S * step / 1000 else 60
        scale = next((unit for unit in UNITS_S if step * unit <= longest_s), 1e-9)
        where = f"{self._layout.place.name}: {self.column.heading!r}"
        self.notes.append(f"{where} states no unit; its rows are taken to be {step * scale:g} s apart.")
        return scale

    def _row_m(self) -> float:
        """About how far the vehicle gets from row to row where it is fastest, or NaN without positions."""
        layout = self._layout
        degrees = [layout.numbers(pd.Series(layout.sampled(c))) for c in layout.columns if c.role in ("lat", "lon")]
        steps = [np.abs(np.diff(values[np.isfinite(values)])) for values in degrees]
        return METRES_PER_DEGREE * max((float(np.percentile(s, 90)) for s in steps if len(s)), default=np.nan)

    def stamps(self, chunk: pd.DataFrame) -> Array:
        stamps_ns = self._read(chunk[self.column.position])
        if self._may_be_set and len(stamps_ns):
            self._join_if_set(stamps_ns)
        return stamps_ns

    def _read(self, cells: pd.Series) -> Array:
        if cells.dtype.kind == "i" and self._scale_ns == 1:
            return cells.to_numpy() + self._zero_ns
        microseconds = np.rint(self._layout.numbers(cells) * (self._scale_ns / 1000))
        if self._scale_ns == DAY_NS:  # A spreadsheet keeps milliseconds, and writes them with too few digits.
            microseconds = np.round(microseconds, -3)
        good = np.abs(microseconds) < 4e15
        return np.where(good, np.where(good, microseconds, 0).astype(np.int64) * 1000 + self._zero_ns, NO_STAMP)

    def _join_if_set(self, stamps_ns: Array) -> None:
        """Put the rows from before the logger learned the time just ahead of the first that has it, once."""
        is_set = stamps_ns > self._zero_ns + round(UNIX_SECONDS[0]) * SECOND_NS
        if is_set.sum() <= 2:  # A wild stamp or two are no clock being set.
            self._recent_ns = np.r_[self._recent_ns, stamps_ns[(stamps_ns != NO_STAMP) & ~is_set][-9:]][-9:]
            return
        late = np.flatnonzero(is_set)
        early = np.flatnonzero(stamps_ns[: late[0]] != NO_STAMP)
        before_ns = np.r_[self._recent_ns, stamps_ns[early][-9:]]
        steps_ns = np.diff(stamps_ns[late[:99]])
        if len(before_ns):
            jump_ns = int(stamps_ns[late[0]]) - round(np.median(steps_ns)) - int(before_ns[-1])
            if self.dated:
                stamps_ns[early] += jump_ns
            elif jump_ns > DAY_NS:
                stamps_ns[late] -= jump_ns
                self._zero_ns -= jump_ns
        self._may_be_set = False
