"""The columns of a table, as numbers and stamps."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from roadwitness.errors import InputError
from roadwitness.graph.source import Skipped
from roadwitness.recordings.files import Place
from roadwitness.recordings.logs.log import EmptyLogError
from roadwitness.recordings.logs.table.clock_choice import choose_clock
from roadwitness.recordings.logs.table.columns import Column, Mapping
from roadwitness.recordings.logs.table.layout import Layout, find_table
from roadwitness.recordings.logs.table.trips import Trips
from roadwitness.recordings.params import InputParams
from roadwitness.values import Array

NO_FIX = re.compile(r"\s*(?:0(?:\.0)?|false|no|none|no.?fix|v|invalid)\s*", re.IGNORECASE)


class Rows(NamedTuple):
    lines: Array
    stamps_ns: Array
    values: Array
    """A column for each that was asked for, in the file's own units; NaN where empty or absent."""
    garbled: Array
    """Which of those cells hold something that is neither a number nor a usual sign for a missing one."""


class Table:
    def __init__(self, layout: Layout, mapping: Mapping, params: InputParams) -> None:
        self.layout, self.mapping, self.params = layout, mapping, params
        place, heading_line = layout.place, f"{layout.place}, line {layout.first_line}"
        if missing := [name for role, name in mapping.headings.items() if not self.column(role)]:
            raise InputError(f"{heading_line}: input.columns names {missing[0]!r}, which is not a heading.")
        if not layout.sample:
            raise EmptyLogError(f"{place} has headings but no rows.")
        self.clock = choose_clock(layout, params.date_order, fast=bool(self.column("ax") or self.column("gz")))
        if (self.column("lat") is None) != (self.column("lon") is None):
            raise InputError(
                f"{heading_line}: only one of latitude and longitude is recognised. Name the other in input.columns."
            )

    @classmethod
    def at(cls, place: Place, params: InputParams, roles: set[str]) -> "Table | None":
        """None when the file is no table, or has none of these roles."""
        mapping = Mapping(params.columns)
        layout = find_table(place, mapping)
        return cls(layout, mapping, params) if layout and any(c.role in roles for c in layout.columns) else None

    def column(self, role: str) -> Column | None:
        """Of several, the first that is not empty. The vehicle's own speed goes before that of GPS."""
        candidates = [column for column in self.layout.columns if column.role == role]
        if len(candidates) > 1:
            candidates.sort(
                key=lambda c: (not any(self.filled(c)), not re.search("obd|wheel", c.heading, re.IGNORECASE))
            )
        return candidates[0] if candidates else None

    def filled(self, column: Column) -> Array:
        """Which rows of the sample have a number in it."""
        return np.array([any(map(str.isdigit, cell)) for cell in self.layout.sampled(column)])

    def trips(self) -> Trips:
        return Trips(self.layout.place, list(filter(None, map(self.column, ("driver", "trip")))), self.params.trip)

    def rows(self, roles: Sequence[str]) -> Iterator[Rows]:
        """One pass over the file, with its trips one after another."""
        clock, trips, columns = self.clock.restarted(), self.trips(), [self.column(role) for role in roles]
        text = [*trips.columns, *clock.text_columns]
        for whole in self.layout.chunks([clock.column, *text, *filter(None, columns)], text):
            chunk = trips.select(whole)
            stamps_ns = trips.end_to_end(chunk, clock.stamps(chunk))
            yield Rows(chunk.index.to_numpy(), stamps_ns, *self.values(chunk, columns))
        trips.finish()

    def values(self, chunk: pd.DataFrame, columns: Sequence[Column | None]) -> tuple[Array, Array]:
        """The last two fields of `Rows`."""
        values = np.full((len(chunk), len(columns)), math.nan, order="F")
        garbled = np.zeros(values.shape, bool, order="F")
        for i, column in enumerate(columns):
            if column and column.role == "fix":
                codes, kinds = pd.factorize(chunk[column.position], use_na_sentinel=False)
                values[:, i] = np.array([not NO_FIX.fullmatch(str(kind)) for kind in kinds], bool)[codes]
            elif column:
                values[:, i] = self.layout.numbers(cells := chunk[column.position])
                if cells.dtype.kind not in "iuf":
                    garbled[:, i] = unread = np.isnan(values[:, i]) & cells.notna().to_numpy()
                    if unread.sum() > max(cells.notna().sum() / 2, 1):
                        line, cell = next(cells[unread].items())
                        raise InputError(
                            f"{self.layout.place}, line {line}: {cell!r} in column {column.heading!r} is not a number."
                        )
        return values, garbled

    def first_values(self, roles: Sequence[str]) -> Array:
        """The whole rows of the first chunk that has any."""
        for rows in self.rows(roles):
            if (whole := np.isfinite(rows.values).all(axis=1)).any():
                return rows.values[whole]
        return np.zeros((0, len(roles)))

    def skipped(self, line: int) -> Skipped:
        return Skipped(0, f"{self.layout.place}, line {line}, has a time or a number that cannot be read.")
