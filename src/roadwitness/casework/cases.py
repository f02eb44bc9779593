"""From what was written, in a file or as options, to a checked case."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from roadwitness.casework.fields import CASE_FIELDS, POINTS, PROFILES, VEHICLE_FIELDS, Fields, field_of
from roadwitness.casework.quantities import MAX_CHARACTERS, PROFILE_POINTS, Entry, measured, profile
from roadwitness.crash.case import FLANK, SIDES, Case, Party, Profile
from roadwitness.crash.classes import CLASSES
from roadwitness.crash.draws import length_m_of, width_m_of
from roadwitness.errors import InputError

Entries = dict[str, Entry]
CHOICES: dict[str, Collection[str]] = {
    "class": CLASSES,
    "side": (*SIDES, FLANK),
    "light": ("red", "yellow", "green"),
    "reversing": ("yes", "no"),
}
SYNONYMS = {"back": "rear", "amber": "yellow", "true": "yes", "false": "no"}
STANDING = ("stationary", "parked", "stopped")
PAIRS = (("stiffness_a", "stiffness_b"), ("barrier_speed", "barrier_crush"))
SLACK, CLASS_SLACK = 1.15, 1.5  # Damage is measured round a corner, and a class's size is only typical.


@dataclass
class Sheet:
    """The entries of one case."""

    where: str
    title: str
    case: Entries = field(default_factory=dict)
    vehicles: tuple[Entries, Entries] = field(default_factory=lambda: ({}, {}))

    def assign(self, assignments: Iterable[tuple[str, str, str]]) -> None:
        """Each is an option, a key such as `angle` or `2.mass`, and its value, and replaces what the file says."""
        for option, key, text in assignments:
            number, _, label = key.strip().rpartition(".")
            if number not in ("", "1", "2"):
                raise InputError(f"{option}: {number!r} is no vehicle. Write 1.{label} or 2.{label}.")
            name, unit = field_of(label, VEHICLE_FIELDS if number else CASE_FIELDS, option)
            entries = self.vehicles[int(number) - 1] if number else self.case
            for point in POINTS if name == "crush" else ():
                entries.pop(point, None)
            entries[name] = Entry(name, text.strip(), option, unit)


def enter(entries: Entries, entry: Entry) -> None:
    earlier = entries.setdefault(entry.field, entry)
    if (earlier.text, earlier.unit) != (entry.text, entry.unit):
        entry.refuse(f"contradicts {earlier.text[:60]!r}, given before.")


def identifier(text: str) -> str:
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", text).strip(" .").lower())


def text_of(entry: Entry) -> str:
    if not 0 < len(entry.text) <= MAX_CHARACTERS:
        entry.refuse("is too long." if entry.text else "is missing.")
    if entry.field in ("name", "title", "description"):
        return " ".join(entry.text.split())
    word = identifier(entry.text)
    if entry.field in CHOICES and (word := SYNONYMS.get(word, word)) not in CHOICES[entry.field]:
        entry.refuse(f"is none of {', '.join(CHOICES[entry.field])}.")
    return word


def _value(entry: Entry, fields: Fields) -> Any:
    if not (quantity := fields[entry.field]):
        return text_of(entry)
    if entry.field == "speed" and entry.text.lower() in STANDING:
        entry = replace(entry, text="0")
    return (profile if entry.field in PROFILES else measured)(entry, quantity)


def _gather_points(values: dict[str, Any], entries: Entries, where: str) -> None:
    points = {name: values.pop(name) for name in POINTS if name in values}
    if points and "crush" in values:
        entries["crush"].refuse("is given beside c1 to c6. Leave one out.")
    if points and (tuple(points) != POINTS[: len(points)] or len(points) not in PROFILE_POINTS):
        raise InputError(f"{where}, crush: it has {', '.join(points)}. Give c1 alone, or up to c2, c4 or c6.")
    if points:
        margins = [point.margin for point in points.values() if point.margin is not None]
        values["crush"] = Profile(tuple(point.value for point in points.values()), max(margins, default=None))
        entries["crush"] = replace(entries["c1"], field="crush", text=" ".join(entries[name].text for name in points))


def _check_sizes(party: Party, entries: Entries) -> None:
    length_m, width_m = length_m_of(party), width_m_of(party)
    sizes_m = [length_m * (SLACK if party.length else CLASS_SLACK), width_m * (SLACK if party.width else CLASS_SLACK)]
    deep_m, wide_m = sizes_m if party.side in ("front", "rear") else sizes_m[::-1]
    limits_m = {
        "crush": (max(party.crush.depths_m) if party.crush else 0, deep_m * 0.6),
        "damage_width": (party.damage_width.value if party.damage_width else 0, wide_m),
        "damage_offset": (abs(party.damage_offset.value) if party.damage_offset else 0, wide_m * 0.55),
        "cg_to_front": (party.cg_to_front.value if party.cg_to_front else 0, length_m),
    }
    for name, (given_m, limit_m) in limits_m.items():
        if given_m > limit_m:
            entries[name].refuse(f"is too much for a vehicle of {length_m:g} by {width_m:g} m. Check it, and the size.")
    if party.barrier_crush and max(party.barrier_crush.depths_m) < 0.02:
        entries["barrier_crush"].refuse("is too little to give a stiffness.")


def _party(given: Entries, number: int, where: str) -> Party:
    entries, where = dict(given), f"{where}, vehicle {number}"
    values = {name: _value(entry, VEHICLE_FIELDS) for name, entry in entries.items()}
    _gather_points(values, entries, where)
    if "mass" not in values and "class" not in values:
        raise InputError(f"{where}, mass: it is missing. Give it, such as 1400 kg, or a class for a typical one.")
    if "side" not in values:
        raise InputError(f"{where}, side: it is missing. Say which was damaged: {', '.join(SIDES)}.")
    for name, needed in (*PAIRS, *(pair[::-1] for pair in PAIRS)):
        if name in values and needed not in values:
            raise InputError(f"{where}, {needed}: it is missing, and {name} needs it.")
    if all(name in values for name, _ in PAIRS):
        entries["barrier_speed"].refuse("is given beside stiffness_a and stiffness_b. Leave one out.")
    if values.pop("reversing", "no") == "yes":
        if "speed" not in values:
            raise InputError(f"{where}, speed: it is missing, and reversing needs it.")
        values["speed"] = values["speed"]._replace(value=-values["speed"].value)
    party = Party(**{"name": f"Vehicle {number}", "kind": values.pop("class", "car"), **values})
    _check_sizes(party, entries)
    return party


def to_case(sheet: Sheet) -> Case:
    values = {name: _value(entry, CASE_FIELDS) for name, entry in sheet.case.items()}
    first, second = (_party(entries, number, sheet.where) for number, entries in enumerate(sheet.vehicles, 1))
    if first.kind == second.kind == "barrier":
        sheet.vehicles[1]["class"].refuse("is the class of both.")
    return Case(vehicles=(first, second), **{"title": sheet.title, **values})
