"""Fixes and velocities, gathered into a trace."""

import math
from array import array

import numpy as np

from roadwitness.values import SECOND_NS
from roadwitness.values.fleet import Trace
from roadwitness.values.sensors import Fix, Velocity

WIDTH = len(Trace._fields)


class Samples:
    """A fix and a velocity with the same stamp share a row."""

    def __init__(self) -> None:
        self._cells = array("d")

    def add(self, value: Fix | Velocity) -> None:
        cells, time_s = self._cells, value.stamp_ns / SECOND_NS
        if not cells or cells[-WIDTH] != time_s:
            cells.extend((time_s, math.nan, math.nan, math.nan, math.nan))
        if isinstance(value, Fix):
            cells[-4], cells[-3] = value.latitude_deg, value.longitude_deg
        else:
            cells[-2], cells[-1] = abs(value.speed_m_s), (90 - math.degrees(value.heading_rad)) % 360

    def trace(self) -> Trace:
        """In the order of their arrival."""
        return Trace(*np.array(self._cells).reshape(-1, WIDTH).T)

    def forget_before(self, time_s: float) -> None:
        rows = np.array(self._cells).reshape(-1, WIDTH)
        self._cells = array("d", rows[rows[:, 0] >= time_s].tobytes())
