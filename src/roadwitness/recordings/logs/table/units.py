"""Checking a table's units against its own data."""

import numpy as np

from roadwitness.errors import InputError
from roadwitness.recordings.logs.table.columns import BRACKETED, UNITS, Column
from roadwitness.values import SECOND_NS, Array
from roadwitness.values.geodesy import EARTH_RADIUS_M
from roadwitness.values.sensors import GRAVITY_M_S2

SPEED_UNITS = {"m/s": "ms", "km/h": "kmh", "mph": "mph", "knots": "kn"}
SPAN_NS = 3 * SECOND_NS
MIN_MOVING_M_S = 2.0
MIN_SPANS = 2
SPEED_TOLERANCE = 1.25
BLOCK_ROWS = 25


def speed_ratios(stamps_ns: Array, latitude: Array, longitude: Array, speed: Array) -> Array:
    """For stretches of a few seconds in motion: the speed from the positions, in m/s, over the logged one."""
    good = np.isfinite(latitude + longitude) & (speed >= 0) & (latitude != 0)
    stamps_ns, latitude, longitude, speed = (array[good] for array in (stamps_ns, latitude, longitude, speed))
    starts = np.flatnonzero(np.diff(stamps_ns // SPAN_NS, prepend=-1))
    if len(starts) < 2:
        return np.zeros(0)
    north, east = np.radians(np.diff(latitude[starts])), np.radians((np.diff(longitude[starts]) + 180) % 360 - 180)
    metres = EARTH_RADIUS_M * np.hypot(north, east * np.cos(np.radians(latitude[starts[1:]])))
    logged = (
        np.diff(np.cumsum(np.diff(stamps_ns, prepend=stamps_ns[0]) * (speed + np.roll(speed, 1)) / 2)[starts])
        / SECOND_NS
    )
    seconds = np.diff(stamps_ns[starts]) / SECOND_NS
    moving = (seconds > 1) & (seconds < 30) & (metres > MIN_MOVING_M_S * seconds) & (logged > 0)
    return metres[moving] / logged[moving]


def speed_scale(where: str, column: Column, ratios: Array, *, overridden: bool) -> tuple[float, str]:
    """The factor to m/s, and a note when it had to be worked out."""
    hint = "State it: --set 'input.columns=speed=[km/h]'."
    if overridden or len(ratios) < MIN_SPANS:
        if not column.scale and (bracketed := BRACKETED.fullmatch(column.heading)) and "/" in bracketed[2]:
            raise InputError(f"{where} is in a unit that is not known. {hint}")
        assumed = (
            ""
            if column.scale
            else f"{where} states no unit and no positions can check it, so it is read as m/s. {hint}"
        )
        return column.scale or 1.0, assumed
    ratio = float(np.median(ratios))
    name = min(SPEED_UNITS, key=lambda name: abs(np.log(UNITS["speed"][SPEED_UNITS[name]] / ratio)))
    scale = column.scale or UNITS["speed"][SPEED_UNITS[name]]
    if abs(np.log(scale / ratio)) > np.log(SPEED_TOLERANCE):
        raise InputError(
            f"{where} does not agree with the positions, by which 1 of its unit is {ratio:.3g} m/s. {hint}"
        )
    return scale, "" if column.scale or name == "m/s" else f"{where} states no unit; by the positions it is {name}."


def accel_scale(where: str, stated: float | None, readings: Array, *, overridden: bool) -> tuple[float, bool, str]:
    """The factor to m/s2, whether the readings include gravity, and a note when the unit had to be worked out."""
    readings = readings[np.isfinite(readings).all(axis=1)]
    blocks = np.array_split(readings, max(len(readings) // BLOCK_ROWS, 1))
    steady = float(np.median([np.linalg.norm(np.median(block, axis=0)) for block in blocks]))
    # Driving alone can average 1 m/s2, but only gravity keeps the size of every reading nearly the same.
    low, high = np.percentile(np.linalg.norm(readings, axis=1), (25, 75))
    units = {"m/s²": 1.0, "g": GRAVITY_M_S2, "mg": GRAVITY_M_S2 / 1000}
    for name, scale in ({"": stated} if stated else units).items():
        if 0.8 < steady * scale / GRAVITY_M_S2 < 1.25 and (stated or scale == 1 or high - low < 0.25 * steady):
            return scale, True, f"{where} states no unit; by gravity it is {name}." if scale != 1 and name else ""
    if steady * (stated or 1.0) < GRAVITY_M_S2 / 2:
        return stated or 1.0, False, ""
    if overridden and stated:
        return stated, True, ""
    hint = "State the unit: --set 'input.columns=ax=[g]'."
    raise InputError(
        f"{where} rests at {steady:.4g}, which is neither gravity nor zero "
        f"in {'its' if stated else 'any known'} unit. {hint}"
    )
