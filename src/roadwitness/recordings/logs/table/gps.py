"""The positions and speeds in a table."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import Skipped
from roadwitness.graph.topics import Published
from roadwitness.recordings.logs.log import Log
from roadwitness.recordings.logs.table.clock import NO_STAMP
from roadwitness.recordings.logs.table.table import Table
from roadwitness.recordings.logs.table.units import MIN_MOVING_M_S, speed_ratios, speed_scale
from roadwitness.values import Array, nanoseconds
from roadwitness.values.geodesy import heading_rad
from roadwitness.values.sensors import Fix, Velocity

GPS_ROLES = ("lat", "lon", "altitude", "accuracy", "speed", "course", "fix")
HELD_ROW_NS, HELD_FIX_NS = nanoseconds(0.6), nanoseconds(2.0)
ENOUGH_SPANS = 20
CHUNKS_TO_CHECK = 10


def stated_scales(table: Table, roles: Sequence[str]) -> Array:
    return np.array([(column and column.scale) or 1.0 for column in map(table.column, roles)])


def check_degrees(table: Table, places: Array) -> None:
    if len(places) and (np.median(np.abs(places), axis=0) > (90, 180)).any():
        raise InputError(
            f"{table.layout.place}: {places[0, 0]:g}, {places[0, 1]:g} is not a latitude and longitude in degrees."
        )


def find_speed_scale(table: Table, stretches: Iterable[Sequence[Array]], notes: list[str]) -> float:
    """The factor to m/s. Each stretch has one vehicle's stamps, latitudes, longitudes and speeds as logged."""
    if not (speed := table.column("speed")):
        return 1.0
    ratios = np.zeros(0)
    for stretch in stretches if table.column("lat") else ():
        if len(ratios := np.append(ratios, speed_ratios(*stretch))) >= ENOUGH_SPANS:
            break
    where = f"{table.layout.place.name}: {speed.heading!r}"
    scale, note = speed_scale(where, speed, ratios, overridden=table.mapping.gives_unit("speed"))
    notes += filter(None, [note])
    return scale


def add_gps(table: Table, log: Log) -> None:
    def stretches() -> Iterator[Sequence[Array]]:
        for rows in islice(table.rows(("lat", "lon", "speed")), CHUNKS_TO_CHECK):
            timed = rows.stamps_ns != NO_STAMP
            yield rows.stamps_ns[timed], *(rows.values[timed] * (*scales[:2], 1)).T

    scales = stated_scales(table, GPS_ROLES)
    if table.column("lat"):
        check_degrees(table, table.first_values(("lat", "lon")) * scales[:2])
    scales[GPS_ROLES.index("speed")] = find_speed_scale(table, stretches(), log.notes)
    log.gps = partial(_samples, table, scales)


def _samples(table: Table, scales: Array) -> Iterator[Published]:
    """A logger that writes faster than its receiver repeats the last fix on every row; the repeats are no fixes."""
    last: list[float] = []
    sent_ns = row_ns = 0
    was_moving = False
    for rows in table.rows(GPS_ROLES):
        unread: Array = np.count_nonzero(rows.garbled, axis=1) > 0
        used = ~np.isnan(rows.values[:, [0, 1, 4]]).all(axis=1) | unread
        lines, stamps_ns, garbled = (array[used].tolist() for array in (rows.lines, rows.stamps_ns, unread))
        for line, stamp_ns, bad, row in zip(
            lines, stamps_ns, garbled, (rows.values[used] * scales).tolist(), strict=True
        ):
            if bad or stamp_ns == NO_STAMP:
                yield topics.FIX, table.skipped(line)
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
