"""The fields of a case, with their units and limits."""

import math
import unicodedata
from collections.abc import Mapping
from difflib import get_close_matches
from typing import NamedTuple

from roadwitness.errors import InputError
from roadwitness.recordings.logs.table.columns import BRACKETED, UNITS, plain


class Quantity(NamedTuple):
    units: Mapping[str, float]
    """Factors to SI, by the unit's letters and digits. The empty name allows a bare number."""
    unit: str
    """In which the limits are stated."""
    low: float
    high: float


def unit_name(text: str) -> str:
    return plain(unicodedata.normalize("NFKC", text))


def _units(factors: dict[str, float]) -> dict[str, float]:
    return {name: factor for names, factor in factors.items() for name in names.split(" ")}


POUND_KG, POUND_N, INCH_M, DEG = 0.45359237, 4.4482216, 0.0254, math.radians(1)
LENGTH = UNITS["altitude"] | _units({"cm": 0.01, "mm": 0.001, "in inch inches": INCH_M, "yd": 36 * INCH_M})
MASS = _units({"kg kgs": 1.0, "t tonne tonnes": 1000.0, "lb lbs": POUND_KG})
ANGLE = _units({" deg degree degrees": DEG, "rad": 1.0, "oclock": 30 * DEG})
_A = {"nm nperm": 1.0, "ncm npercm": 100.0, "knm knperm": 1000.0, "lbin lbperin": POUND_N / INCH_M}
_B = {"nm2 nperm2": 1.0, "ncm2 npercm2": 1e4, "knm2 knperm2 kpa": 1000.0, "lbin2 lbperin2 psi": POUND_N / INCH_M**2}
SPEED, RATIO = UNITS["speed"], {"": 1.0}
DIRECTION, DEPTH = Quantity(ANGLE, "deg", -360, 360), Quantity(LENGTH, "cm", 0, 250)
POINTS = ("c1", "c2", "c3", "c4", "c5", "c6")
PROFILES = ("crush", "barrier_crush")

Fields = Mapping[str, Quantity | None]
"""None is text."""
CASE_FIELDS: Fields = {
    "title": None,
    "situation": None,
    "angle": DIRECTION,
    "restitution": Quantity(RATIO, "", 0, 0.9),
    "contact_friction": Quantity(RATIO, "", 0, 5),
    "road_friction": Quantity(RATIO, "", 0.02, 1.5),
}
VEHICLE_FIELDS: Fields = {
    **dict.fromkeys(("name", "class", "side", "role", "light", "reversing")),
    "mass": Quantity(MASS, "kg", 20, 60_000),
    "length": Quantity(LENGTH, "m", 0.3, 26),
    "width": Quantity(LENGTH, "m", 0.3, 4),
    "cg_to_front": Quantity(LENGTH, "m", 0.1, 20),
    "yaw_inertia": Quantity(_units({"kgm2": 1.0, "lbft2": POUND_KG * 0.3048**2}), "kg m2", 5, 2e6),
    **dict.fromkeys((*PROFILES, *POINTS), DEPTH),
    "damage_width": Quantity(LENGTH, "cm", 5, 1500),
    "damage_offset": Quantity(LENGTH, "m", -13, 13),
    "force_direction": DIRECTION,
    "stiffness_a": Quantity(_units(_A), "N/cm", 10, 10_000),
    "stiffness_b": Quantity(_units(_B), "N/cm2", 1, 1000),
    "barrier_speed": Quantity(SPEED, "km/h", 15, 120),
    "barrier_mass": Quantity(MASS, "kg", 200, 60_000),
    "barrier_width": Quantity(LENGTH, "cm", 30, 600),
    "ees": Quantity(SPEED, "km/h", 0.5, 200),
    "speed": Quantity(SPEED, "km/h", 0, 300),
    "yaw_rate": Quantity(_units({"degs": DEG, "rads": 1.0}), "deg/s", -360, 360),
    "delta_v": Quantity(SPEED, "km/h", 0.5, 250),
    "min_delta_v": Quantity(SPEED, "km/h", 0.5, 250),
    "runout_distance": Quantity(LENGTH, "m", 0, 500),
    "runout_direction": DIRECTION,
    "drag": Quantity(RATIO, "", 0.01, 1.5),
}
ALIASES = {  # The first five are CRASH3's own.
    **{"l": "damage_width", "d": "damage_offset", "a": "stiffness_a", "b": "stiffness_b", "pdof": "force_direction"},
    **{"damageside": "side", "vehicle": "name", "weight": "mass", "case": "title", "test": "title"},
}


def recognise(label: str, fields: Fields) -> tuple[str, str] | None:
    """The field and the unit in a key or a heading, such as `mass`, `mass_kg` or `Mass (kg)`."""
    names = {plain(name): name for name in fields} | {a: name for a, name in ALIASES.items() if name in fields}
    if (match := BRACKETED.fullmatch(label)) and plain(match[1]) in names:
        return names[plain(match[1])], match[2]
    whole = unit_name(label)
    for split in range(min(len(whole), max(map(len, names))), 0, -1):
        name, unit = names.get(whole[:split]), whole[split:]
        if name and (not unit or ((quantity := fields[name]) and unit in quantity.units)):
            return name, unit
    return None


def field_of(label: str, fields: Fields, where: str) -> tuple[str, str]:
    if found := recognise(label, fields):
        return found
    if fields is not CASE_FIELDS and recognise(label, CASE_FIELDS):
        hint = "It belongs to the case, not to a vehicle."
    elif fields is CASE_FIELDS and recognise(label, VEHICLE_FIELDS):
        hint = "It belongs to a vehicle."
    else:
        close = get_close_matches(label.lower()[:40], list(fields), 1)
        hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(fields)}."
    raise InputError(f"{where}: there is no field {label[:40]!r}. {hint}")
