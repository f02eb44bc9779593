"""Every trip of a table in one pass, however its rows are ordered: an export of a whole fleet."""

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import pandas as pd

from roadwitness.errors import InputError
from roadwitness.recordings.files import size_bytes
from roadwitness.recordings.logs.table.clock import NO_STAMP
from roadwitness.recordings.logs.table.gps import check_degrees, find_speed_scale, stated_scales
from roadwitness.recordings.logs.table.table import Table
from roadwitness.recordings.logs.table.trips import name_key
from roadwitness.recordings.traces import Named, in_order
from roadwitness.values import SECOND_NS, Array
from roadwitness.values.fleet import Trace

ROLES = ("lat", "lon", "speed", "course", "fix")
RECORD = np.dtype([("trip", "i4"), *zip(Trace._fields, ("f8", "f8", "f8", "f4", "f4"), strict=True)])
CHUNK_ROWS = 100_000
PILE_BYTES, MAX_PILES = 32_000_000, 128
"""Trips are dealt to a temporary file for every so many bytes of the table, so that one pile at a time is in memory."""
ROWS_TO_CHECK = 2_000


class _Names:
    """Numbers each pair of driver and trip. A blank cell repeats the one above, as under a merged cell."""

    def __init__(self, table: Table) -> None:
        self._columns = table.column("driver"), table.column("trip")
        self._numbers: dict[tuple[str, str], int] = {}
        self._above = ["", ""]
        self.spelled: list[tuple[str, str]] = []

    def _runs(self, chunk: pd.DataFrame, side: int) -> tuple[Array, list[str]]:
        """For each row an index into the names."""
        if not (column := self._columns[side]):
            return np.zeros(len(chunk), int), [""]
        codes, kinds = pd.factorize(chunk[column.position].to_numpy())
        names = [*(" ".join(kind.split()) for kind in kinds), self._above[side]]
        if (codes < 0).any():
            codes = np.r_[len(kinds), codes][np.maximum.accumulate((codes >= 0) * np.arange(1, len(codes) + 1))]
        self._above[side] = names[codes[-1]]
        return codes, names

    def _number(self, driver: str, trip: str) -> int:
        number = self._numbers.setdefault((name_key(driver), name_key(trip)), len(self._numbers))
        self.spelled[number : number + 1] = [min([(driver, trip), *self.spelled[number : number + 1]])]
        return number

    def of(self, chunk: pd.DataFrame) -> Array:
        (by_driver, drivers), (by_trip, trips) = self._runs(chunk, 0), self._runs(chunk, 1)
        codes, pairs = pd.factorize(by_driver * len(trips) + by_trip)
        return np.array([self._number(drivers[pair // len(trips)], trips[pair % len(trips)]) for pair in pairs])[codes]


class TableTraces:
    """Iterate once. The notes and the count of skipped rows are whole after that."""

    def __init__(self, table: Table) -> None:
        self._table, self._names = table, _Names(table)
        self.dated, self.notes, self.skipped = table.clock.dated, list(table.clock.notes), 0

    def _records(self) -> Iterator[Array]:
        table = self._table
        clock, trips, columns = table.clock.restarted(), table.trips(), [table.column(role) for role in ROLES]
        text, scales = [*trips.columns, *clock.text_columns], stated_scales(table, ROLES)
        scales[ROLES.index("speed")], checked = 1, False
        for whole in table.layout.chunks([clock.column, *text, *filter(None, columns)], text, CHUNK_ROWS):
            if not len(chunk := trips.select(whole)):
                continue
            stamps_ns, (values, garbled) = clock.stamps(chunk), table.values(chunk, columns)
            values *= scales
            if not checked and (placed := np.isfinite(values[:, :2]).all(axis=1)).any():
                check_degrees(table, values[placed, :2][:ROWS_TO_CHECK])
                checked = True
            blank, no_position = np.isnan(values[:, :3]).all(axis=1), np.isnan(values[:, 0])
            # Some loggers go on writing a speed of zero when the receiver has lost its position.
            lost = (values[:, 4] == 0) | (no_position & (values[:, 2] == 0) & checked)
            bad = garbled.any(axis=1) | np.isinf(values).any(axis=1) | (~blank & ((stamps_ns == NO_STAMP) | lost))
            self.skipped += int(bad.sum())
            kept = ~(bad | blank)
            records = np.empty(int(kept.sum()), RECORD)
            records["trip"], records["time_s"] = self._names.of(chunk)[kept], stamps_ns[kept] / SECOND_NS
            for field, column in zip(Trace._fields[1:], values.T, strict=False):
                records[field] = np.clip(column[kept], -1e9, 1e9)
            yield records

    def _in_pile(self, pile: IO[bytes]) -> Iterator[Named]:
        pile.seek(0)
        records = np.frombuffer(pile.read(), RECORD)
        if (records["trip"][1:] < records["trip"][:-1]).any():
            records = records[np.argsort(records["trip"], kind="stable")]
        for rows in np.split(records, np.flatnonzero(records["trip"][1:] != records["trip"][:-1]) + 1):
            if len(rows):
                trace = Trace(*(rows[field] for field in Trace._fields))
                driver, trip = self._names.spelled[rows["trip"][0]]
                yield Named(driver, trip, in_order(trace, self._table.layout.place, self.dated))

    def __iter__(self) -> Iterator[Named]:
        place = self._table.layout.place
        count = min(size_bytes(place) // PILE_BYTES + 1, MAX_PILES)
        with ExitStack() as stack:
            piles: list[IO[bytes]] = [io.BytesIO()]
            if count > 1:
                piles = [stack.enter_context(TemporaryFile()) for _ in range(count)]
            for records in self._records():
                numbers = records["trip"] % count
                for number in pd.unique(numbers):
                    piles[number].write(records[numbers == number].tobytes())
            if not any(pile.tell() for pile in piles):
                wanted = self._table.params.trip
                raise InputError(f"{place} has no " + (f"trip or driver {wanted!r}." if wanted else "usable GPS fix."))
            stretches = (part for pile in piles for named in self._in_pile(pile) for part in _stretches(named.trace))
            scale = find_speed_scale(self._table, stretches, self.notes)
            del stretches  # It holds a pile.
            for pile in piles:
                for named in self._in_pile(pile):
                    yield named._replace(
                        trace=named.trace._replace(speed_m_s=named.trace.speed_m_s * np.float32(scale))
                    )


def _stretches(trace: Trace) -> Iterator[Sequence[Array]]:
    for start in range(0, len(trace.time_s), ROWS_TO_CHECK):
        time_s, latitude, longitude, speed, _ = trace.rows(slice(start, start + ROWS_TO_CHECK))
        yield (time_s * SECOND_NS).astype(np.int64), latitude, longitude, speed.astype(float)
