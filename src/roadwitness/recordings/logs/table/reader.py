"""A table as a log."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import Skipped
from roadwitness.graph.topics import Published
from roadwitness.recordings.files import Place
from roadwitness.recordings.logs.log import Log, Reading
from roadwitness.recordings.logs.table.clock import NO_STAMP, choose_clock
from roadwitness.recordings.logs.table.columns import VECTORS, Column, Mapping
from roadwitness.recordings.logs.table.layout import Layout, find_table
from roadwitness.recordings.logs.table.trips import Trips
from roadwitness.recordings.logs.table.units import MIN_MOVING_M_S, accel_scale, speed_ratios, speed_scale
from roadwitness.recordings.params import InputParams
from roadwitness.recordings.recording import UNDATED_START_NS
from roadwitness.values import Array, nanoseconds
from roadwitness.values.geodesy import heading_rad
from roadwitness.values.sensors import GRAVITY_M_S2, Fix, Velocity

GPS_ROLES = ("lat", "lon", "altitude", "accuracy", "speed", "course", "fix")
NO_FIX = r"(?i)\s*(?:0(?:\.0)?|false|no|none|no.?fix|v|invalid)\s*"
HELD_ROW_NS, HELD_FIX_NS = nanoseconds(0.6), nanoseconds(2.0)
ENOUGH_SPANS = 20
CHUNKS_TO_CHECK = 10


class Rows(NamedTuple):
    lines: Array
    stamps_ns: Array
    values: Array
    """A column for each that was asked for, in the file's own units; NaN where empty or absent."""
    garbled: Array
    """Which rows hold something that is neither a number nor a usual sign for a missing one."""


class Table:
    def __init__(self, layout: Layout, mapping: Mapping, params: InputParams) -> None:
        self.layout, self._mapping, self._params = layout, mapping, params
        place = layout.place
        if missing := [name for role, name in mapping.headings.items() if not self.column(role)]:
            raise InputError(
                f"{place}, line {layout.first_line}: input.columns names {missing[0]!r}, which is not a heading."
            )
        if not layout.sample:
            raise InputError(f"{place} has headings but no rows.")
        self._clock = choose_clock(layout, params.date_order, fast=bool(self.column("ax") or self.column("gz")))

    def column(self, role: str) -> Column | None:
        """Of several, the first that is not empty. The vehicle's own speed goes before that of GPS."""
        candidates = [column for column in self.layout.columns if column.role == role]
        candidates.sort(key=lambda column: not re.search("obd|wheel", column.heading, re.IGNORECASE))
        filled = (
            c
            for c in candidates
            if any(c.position < len(row) and any(map(str.isdigit, row[c.position])) for row in self.layout.sample)
        )
        return next(filled, candidates[0] if candidates else None)

    def rows(self, roles: Sequence[str]) -> Iterator[Rows]:
        """One pass over the file."""
        layout, clock, columns = self.layout, self._clock.restarted(), [self.column(role) for role in roles]
        trips = Trips(layout.place, [c for c in map(self.column, ("driver", "trip")) if c], self._params.trip)
        text = [*trips.columns, *(clock.columns if clock.is_text else ())]
        for whole in layout.chunks([*clock.columns, *trips.columns, *filter(None, columns)], text):
            chunk = trips.select(whole)
            values, garbled = np.full((len(chunk), len(roles)), math.nan), np.zeros(len(chunk), bool)
            for i, column in enumerate(columns):
                if column and column.role == "fix":
                    values[:, i] = ~chunk[column.position].astype(str).str.fullmatch(NO_FIX, na=False)
                elif column:
                    values[:, i] = layout.numbers(cells := chunk[column.position])
                    unread = np.isnan(values[:, i]) & cells.notna().to_numpy()
                    if unread.sum() > max(cells.notna().sum() / 2, 1):
                        line, cell = next(cells[unread].items())
                        raise InputError(
                            f"{layout.place}, line {line}: {cell!r} in column {column.heading!r} is not a number."
                        )
                    garbled |= unread
            yield Rows(chunk.index.to_numpy(), trips.end_to_end(chunk, clock.stamps(chunk)), values, garbled)
        trips.finish()

    def log(self) -> Log:
        log = Log(self.layout.place, dated=self._clock.dated, notes=list(self._clock.notes))
        for channel, prefix in VECTORS.items():
            if not (channel in ("linear", "gravity") and "accel" in log.channels):
                self._add_vector(log, channel, [prefix + axis for axis in "xyz"])
        if (self.column("lat") is None) != (self.column("lon") is None):
            raise InputError(
                f"{log.place}, line {self.layout.first_line}: only one of latitude and longitude is recognised. "
                "Name the other in input.columns."
            )
        if self.column("lat") or self.column("speed"):
            log.gps = partial(self._gps, self._gps_scales(log))
        first = next(self.rows([]), None)
        stamps_ns = first.stamps_ns[first.stamps_ns != NO_STAMP] if first else np.zeros(0)
        if len(stamps_ns) > 2 and (np.diff(stamps_ns) < 0).mean() > 0.4:
            raise InputError(f"{log.place} is not in the order of time. Sort it with the oldest row first.")
        if len(stamps_ns) and not log.dated and 0 <= stamps_ns[0] - UNDATED_START_NS < nanoseconds(5):
            log.zero_ns = UNDATED_START_NS
        return log

    def _first_values(self, roles: Sequence[str]) -> Array:
        """The first chunk's rows that are whole."""
        for rows in self.rows(roles):
            if (whole := np.isfinite(rows.values).all(axis=1)).any():
                return rows.values[whole]
        return np.zeros((0, len(roles)))

    def _add_vector(self, log: Log, channel: str, roles: list[str]) -> None:
        present = [role for role in roles if self.column(role)]
        # A level logger may leave out what points up, or give the rate of turn alone.
        if not set(roles[2:] if channel == "gyro" else roles[:2]) <= set(present):
            if present:
                log.notes.append(f"{log.place.name} has too few axes to use {', '.join(present)}.")
            return
        values = self._first_values(present)
        if not len(values):
            return
        columns = [column for role in present if (column := self.column(role))]
        overridden = next((c.scale for c in columns if self._mapping.gives_unit(c.role)), None)
        scale = overridden or next((column.scale for column in columns if column.scale), None)
        where, stated = f"{log.place.name}: {columns[0].heading!r}", scale is not None
        if channel == "gyro":
            log.gyro_unit_known = stated
        elif len(present) == 3 and channel != "linear":
            scale, has_gravity, note = accel_scale(where, scale, values, overridden=bool(overridden))
            channel = channel if has_gravity else "linear"
            log.notes += filter(None, [note])
        else:
            channel = "linear"
        if channel == "linear":
            log.linear_unit_known = stated
        scale = scale or 1.0
        if scale == GRAVITY_M_S2 and columns[0].heading.lower().startswith(("accelerometeracceleration", "motion")):
            scale = -scale  # These are Core Motion's names, and its signs are opposite to ROS's.
        log.channels.setdefault(channel, partial(self._readings, roles, scale))

    def _readings(self, roles: list[str], scale: float) -> Iterator[Reading]:
        absent = [self.column(role) is None for role in roles]
        for rows in self.rows(roles):
            used = ~np.isnan(rows.values).all(axis=1) | rows.garbled
            values = np.where(absent, 0.0, rows.values[used] * scale)
            readings = zip(rows.stamps_ns[used].tolist(), zip(*values.T.tolist(), strict=True), strict=True)
            unread = (rows.garbled | (rows.stamps_ns == NO_STAMP))[used]
            if unread.any():
                for reading, line, bad in zip(readings, rows.lines[used].tolist(), unread.tolist(), strict=True):
                    yield self._skipped(line) if bad else reading
            else:
                yield from readings

    def _skipped(self, line: int) -> Skipped:
        return Skipped(0, f"{self.layout.place}, line {line}, has a time or a number that cannot be read.")

    def _gps_scales(self, log: Log) -> Array:
        scales = np.array([(column and column.scale) or 1.0 for column in map(self.column, GPS_ROLES)])
        if self.column("lat"):
            places = self._first_values(("lat", "lon")) * scales[:2]
            if len(places) and (np.median(np.abs(places), axis=0) > (90, 180)).any():
                raise InputError(
                    f"{log.place}: {places[0, 0]:g}, {places[0, 1]:g} is not a latitude and longitude in degrees."
                )
        if speed := self.column("speed"):
            ratios = np.zeros(0)
            for rows in islice(self.rows(("lat", "lon", "speed")), CHUNKS_TO_CHECK if self.column("lat") else 0):
                timed = rows.stamps_ns != NO_STAMP
                ratios = np.append(
                    ratios, speed_ratios(rows.stamps_ns[timed], *(rows.values[timed] * (*scales[:2], 1)).T)
                )
                if len(ratios) >= ENOUGH_SPANS:
                    break
            where = f"{log.place.name}: {speed.heading!r}"
            scales[GPS_ROLES.index("speed")], note = speed_scale(
                where, speed, ratios, overridden=self._mapping.gives_unit("speed")
            )
            log.notes += filter(None, [note])
        return scales

    def _gps(self, scales: Array) -> Iterator[Published]:
        """A logger that writes faster than its receiver repeats the last fix on every row; the repeats are no fixes."""
        last: list[float] = []
        sent_ns = row_ns = 0
        was_moving = False
        for rows in self.rows(GPS_ROLES):
            used = ~np.isnan(rows.values[:, [0, 1, 4]]).all(axis=1) | rows.garbled
            lines, stamps_ns, garbled = (array[used].tolist() for array in (rows.lines, rows.stamps_ns, rows.garbled))
            for line, stamp_ns, bad, row in zip(
                lines, stamps_ns, garbled, (rows.values[used] * scales).tolist(), strict=True
            ):
                if bad or stamp_ns == NO_STAMP:
                    yield topics.FIX, self._skipped(line)
                    continue
                latitude, longitude, altitude_m, sigma_m, speed_m_s, course_deg, fixed = row
                # Some loggers go on writing a speed of zero when the receiver has lost its position.
                if fixed == 0 or (was_moving and speed_m_s == 0 and latitude != latitude):
                    yield topics.FIX, Skipped(stamp_ns, "", "no_fix")
                    continue
                was_moving = speed_m_s > MIN_MOVING_M_S and latitude == latitude
                now = [value if value == value else -1.0 for value in (latitude, longitude, speed_m_s)]
                held = 0 < stamp_ns - row_ns < HELD_ROW_NS and stamp_ns - sent_ns < HELD_FIX_NS
                row_ns = stamp_ns
                if held and now == last:
                    continue
                if (latitude == latitude or longitude == longitude) and not (held and now[:2] == last[:2]):
                    yield topics.FIX, Fix(stamp_ns, latitude, longitude, altitude_m, sigma_m)
                last, sent_ns = now, stamp_ns
                if speed_m_s >= 0 and not latitude == longitude == 0:
                    yield topics.VELOCITY, Velocity(stamp_ns, speed_m_s, heading_rad(course_deg))


def open_table(place: Place, params: InputParams) -> Log | None:
    """None when the file is no table of sensors."""
    mapping = Mapping(params.columns)
    layout = find_table(place, mapping)
    sensing = {"lat", "lon", "speed", *(prefix + axis for prefix in VECTORS.values() for axis in "xyz")}
    if layout is None or sensing.isdisjoint(column.role for column in layout.columns):
        return None
    return Table(layout, mapping, params).log()
