"""The accelerometer and the gyro in a table."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from roadwitness.recordings.logs.log import Log, Reading
from roadwitness.recordings.logs.table.clock import NO_STAMP
from roadwitness.recordings.logs.table.columns import VECTORS
from roadwitness.recordings.logs.table.table import Table
from roadwitness.recordings.logs.table.units import accel_scale
from roadwitness.values.sensors import GRAVITY_M_S2

AXES = {channel: [prefix + axis for axis in "xyz"] for channel, prefix in VECTORS.items()}
MIN_SHARE_TOGETHER = 0.8


def add_channels(table: Table, log: Log) -> None:
    for channel, roles in AXES.items():
        if not (channel in ("linear", "gravity") and "accel" in log.channels):
            _add_vector(table, log, channel, roles)


def _add_vector(table: Table, log: Log, channel: str, roles: list[str]) -> None:
    present = [role for role in roles if table.column(role)]
    # A level logger may leave out what points up, or give the rate of turn alone.
    if not set(roles[2:] if channel == "gyro" else roles[:2]) <= set(present):
        if present:
            log.notes.append(f"{log.place.name} has too few axes to use {', '.join(present)}.")
        return
    values = table.first_values(present)
    if not len(values):
        return
    columns = [column for role in present if (column := table.column(role))]
    overridden = next((c.scale for c in columns if table.mapping.gives_unit(c.role)), None)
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
    log.channels.setdefault(channel, partial(_readings, table, log, channel, roles, scale))


def _with_rows_of_their_own(table: Table, roles: list[str]) -> list[str]:
    """The other sensors' columns that the logger fills on rows which leave these roles blank."""
    filled = {
        role: table.filled(column) for role in {c.role for c in table.layout.columns} if (column := table.column(role))
    }
    ours = np.any([filled[role] for role in roles if role in filled], axis=0)
    others = ("lat", "speed", *(role for axes in AXES.values() for role in axes if role not in roles))
    return [r for r in others if r in filled and (filled[r] & ours).sum() <= MIN_SHARE_TOGETHER * filled[r].sum()]


def _readings(table: Table, log: Log, channel: str, roles: list[str], scale: float) -> Iterator[Reading]:
    """A sample is made of all the table's channels, so the first of them tells of a bad row, whichever cell is bad."""
    absent = [table.column(role) is None for role in roles]
    leads = channel == next(iter(log.channels))
    along = [role for other in ("gravity", "gyro") if other in log.channels for role in AXES[other]] * leads
    for rows in table.rows([*roles, *along, *_with_rows_of_their_own(table, roles) * leads]):
        blank, untimed = np.isnan(rows.values[:, :3]).all(axis=1), rows.stamps_ns == NO_STAMP
        anothers = ~np.isnan(rows.values[:, 3 + len(along) :]).all(axis=1)
        unread = rows.garbled[:, : 3 + len(along)].any(axis=1) | (untimed & ~blank) | (blank & ~untimed & ~anothers)
        used = ~blank | unread if leads else ~blank & ~unread
        values = np.where(absent, 0.0, rows.values[used, :3] * scale)
        readings = zip(rows.stamps_ns[used].tolist(), zip(*values.T.tolist(), strict=True), strict=True)
        if unread[used].any():
            for reading, line, bad in zip(readings, rows.lines[used].tolist(), unread[used].tolist(), strict=True):
                yield table.skipped(line) if bad else reading
        else:
            yield from readings
