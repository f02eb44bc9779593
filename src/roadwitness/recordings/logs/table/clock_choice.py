"""Which column of a table tells the time, and in what way."""

import re

import numpy as np
import pandas as pd

from roadwitness.errors import InputError
from roadwitness.recordings.logs.table.clock import NO_STAMP, Clock, SpreadClock
from roadwitness.recordings.logs.table.columns import Column
from roadwitness.recordings.logs.table.layout import Layout
from roadwitness.recordings.logs.table.number_clock import NumberClock
from roadwitness.recordings.logs.table.text_clock import TextClock
from roadwitness.recordings.logs.table.time_text import TIME_OF_DAY, find_respelling, holds_for
from roadwitness.values import SECOND_NS, Array

MIN_ROWS_TO_JUDGE = 20
MAX_TICK_NS = SECOND_NS // 4
MINUTE_NS = 60 * SECOND_NS


def _clock(layout: Layout, column: Column, date_order: str, *, fast: bool) -> Clock:
    cells = list(filter(None, layout.sampled(column)))
    respelling = None if column.scale else find_respelling(cells)
    cells = [re.sub(*respelling, cell) for cell in cells] if respelling else cells
    if holds_for(lambda cell: ":" in cell and TIME_OF_DAY.search(cell.replace("T", " ")), cells, 0.25):
        return TextClock(layout, column, cells, respelling, date_order)
    return NumberClock(layout, column, layout.numbers(pd.Series(cells, dtype=object)), fast=fast)


def _lacks_seconds(layout: Layout, stamps_ns: Array) -> bool:
    """Whether each vehicle has many rows with the same time, and the times are whole minutes."""
    timed = np.flatnonzero(stamps_ns != NO_STAMP)
    if len(timed) <= MIN_ROWS_TO_JUDGE or (stamps_ns[timed] % MINUTE_NS).any():
        return False
    names = [layout.sampled(column) for column in layout.columns if column.role in ("driver", "trip")]
    return len({(stamps_ns[row], *(cells[row] for cells in names)) for row in timed}) < len(timed) / 4


def choose_clock(layout: Layout, date_order: str, *, fast: bool) -> Clock:
    """Of several time columns, the one that tells the most rows apart; among equals, one with a date."""
    having = {role: [column for column in layout.columns if column.role == role] for role in ("time", "date")}
    candidates = having["time"] or having["date"][:1]
    if not candidates:
        raise InputError(
            f"{layout.place}, line {layout.first_line}: no column is the time. Add --set input.columns=time=HEADING."
        )
    rows = pd.DataFrame({c.position: layout.sampled(c) for c in (*candidates, *having["date"])}, dtype=object)
    ranked = []
    for column in candidates:
        clock = _clock(layout, column, date_order, fast=fast)
        stamps_ns = clock.restarted().stamps(rows)
        ranked.append((len(np.unique(stamps_ns[stamps_ns != NO_STAMP])), clock, stamps_ns))
    most = max(item[0] for item in ranked)
    count, clock, stamps_ns = max((item for item in ranked if item[0] >= 0.9 * most), key=lambda item: item[1].dated)
    where = f"{layout.place}, column {clock.column.heading!r}"
    if not count:
        raise InputError(f"{where}: {rows[clock.column.position].iat[0]!r} is not a time that can be read.")
    if _lacks_seconds(layout, stamps_ns):
        raise InputError(f"{where}: the times are cut to whole minutes. Save the table with their seconds.")
    if clock.ambiguous_date:
        raise InputError(f"{where}: {clock.ambiguous_date} is ambiguous. Add --set input.date_order=dmy, or mdy.")
    if fast and count < len(rows) / 4 and len(rows) > MIN_ROWS_TO_JUDGE:
        steps_ns = np.diff(np.unique(stamps_ns[stamps_ns != NO_STAMP]))
        if len(steps_ns) < 3 or (tick_ns := round(np.median(steps_ns))) > MAX_TICK_NS:
            raise InputError(f"{where}: {len(rows)} rows share the same few times; were fractions of a second lost?")
        _, runs = np.unique(stamps_ns[stamps_ns != NO_STAMP], return_counts=True)
        clock = SpreadClock(clock, tick_ns, float(runs[1:-1].mean()))
        clock.notes.append(
            f"{layout.place.name}: the times are rounded to {tick_ns / SECOND_NS:g} s, so the rows that share one are "
            "spread evenly after it."
        )
    return clock
