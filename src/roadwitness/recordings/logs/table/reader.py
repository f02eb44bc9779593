"""A table as a log."""

import numpy as np

from roadwitness.errors import InputError
from roadwitness.recordings.files import Place
from roadwitness.recordings.logs.log import Log
from roadwitness.recordings.logs.table.clock import NO_STAMP
from roadwitness.recordings.logs.table.gps import add_gps
from roadwitness.recordings.logs.table.imu import AXES, add_channels
from roadwitness.recordings.logs.table.table import Table
from roadwitness.recordings.params import InputParams
from roadwitness.recordings.recording import UNDATED_START_NS
from roadwitness.values import nanoseconds

SENSING = {"lat", "lon", "speed", *(role for roles in AXES.values() for role in roles)}


def open_table(place: Place, params: InputParams) -> Log | None:
    """None when the file is no table of sensors."""
    if not (table := Table.at(place, params, SENSING)):
        return None
    log = Log(place, dated=table.clock.dated, notes=list(table.clock.notes))
    add_channels(table, log)
    if table.column("lat") or table.column("speed"):
        add_gps(table, log)
    first = next(table.rows([]), None)
    stamps_ns = first.stamps_ns[first.stamps_ns != NO_STAMP] if first else np.zeros(0)
    if len(stamps_ns) > 2 and (np.diff(stamps_ns) < 0).mean() > 0.4:
        raise InputError(f"{log.place} is not in the order of time. Sort it with the oldest row first.")
    if len(stamps_ns) and not log.dated and 0 <= stamps_ns[0] - UNDATED_START_NS < nanoseconds(5):
        log.zero_ns = UNDATED_START_NS
    return log
