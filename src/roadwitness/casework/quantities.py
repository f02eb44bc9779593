"""Numbers as people write them: 25 cm, 1,200 kg, 0,25 m, 50 +- 5 km/h."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import NoReturn

from roadwitness.casework.fields import Quantity, unit_name
from roadwitness.crash.case import Measured, Profile
from roadwitness.errors import InputError

MAX_CHARACTERS = 200
PLUS_MINUS = re.compile(r"±|\+/?-")
NUMBER = re.compile(r"([-+]?(?:\d{1,3}(?:[ '\u2019]\d{3})+(?!\d)|[.,]?\d)[\d.,]*(?:[eE][-+]?\d+)?)\s*(\D.*)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
PROFILE_POINTS = (1, 2, 4, 6)


@dataclass(frozen=True)
class Entry:
    """What was written for a field."""

    field: str
    text: str
    where: str
    unit: str = ""
    """From its key or heading."""
    commas_are_decimal: bool = False

    def refuse(self, why: str) -> NoReturn:
        shown = repr(self.text[:60]) if self.text else "the value"
        raise InputError(f"{self.where}, {self.field}: {shown} {why}")


def _parts(entry: Entry) -> tuple[str, str]:
    """The value, and the margin if any."""
    if len(entry.text) > MAX_CHARACTERS:
        entry.refuse("is too long.")
    text = unicodedata.normalize("NFKC", entry.text.replace("º", "°")).replace("\u2212", "-")
    value, *margin = PLUS_MINUS.split(text, maxsplit=1)
    return value.strip(), "".join(margin).strip()


def _number_and_unit(entry: Entry, text: str) -> tuple[str, str]:
    if not (match := NUMBER.fullmatch(text)):
        entry.refuse("is not a number." if text else "is missing.")
    return re.sub("[ '\u2019]", "", match[1]), (match[2] or "").strip()


def _factor(entry: Entry, quantity: Quantity, written: str) -> float:
    stated = [unit for unit in (written, entry.unit) if unit]
    names = ["deg" if unit == "°" else "degs" if unit == "°/s" else unit_name(unit) or "?" for unit in stated] or [""]
    if any(name not in quantity.units for name in names):
        if not quantity.unit:
            entry.refuse("takes no unit.")
        entry.refuse(f"{'is not in a unit that fits' if stated else 'needs a unit'}, such as {quantity.unit}.")
    return quantity.units[names[0]]


def _readings(digits: str) -> set[float]:
    """1,200 and 1.200 can each be read two ways."""
    forms = [digits.replace(",", ".")]
    if grouped := THOUSANDS.fullmatch(digits):
        forms.append(digits.replace(grouped[1], "").replace(",", "."))
    return {float(form) for form in forms if form.count(".") < 2}


def _in_si(entry: Entry, quantity: Quantity, digits: str, unit: str) -> float:
    """The one reading that is possible."""
    factor, shown = _factor(entry, quantity, unit), quantity.units[unit_name(quantity.unit)]
    if not (readings := _readings(digits)):
        entry.refuse("is not a number.")
    possible = sorted(value for value in readings if quantity.low <= round(value * factor / shown, 9) <= quantity.high)
    if not possible:
        entry.refuse(
            f"is impossible: it must be from {quantity.low:,g} to {quantity.high:,.10g} {quantity.unit}".strip() + "."
        )
    if len(possible) > 1:
        entry.refuse(
            f"could be {possible[0]:g} or {possible[1]:g}. Write it without the separator, or to other digits."
        )
    return possible[0] * factor


def _margin(entry: Entry, quantity: Quantity, text: str, unit: str, value: float) -> float | None:
    if not text:
        return None
    digits, own = _number_and_unit(entry, text)
    if own == "%":
        return abs(value) * _in_si(replace(entry, unit=""), Quantity({"": 0.01}, "", 0, 100), digits, "")
    return _in_si(entry, quantity._replace(low=0), digits, own or unit)


def _margin_unit(entry: Entry, text: str) -> str:
    """In 50 +- 5 km/h it serves the value too."""
    return _number_and_unit(entry, text)[1].replace("%", "") if text else ""


def measured(entry: Entry, quantity: Quantity) -> Measured:
    text, margin = _parts(entry)
    digits, unit = _number_and_unit(entry, text)
    unit = unit or _margin_unit(entry, margin)
    nothing = _readings(digits) == {0} and not (unit or entry.unit or margin)  # Zero is the same in every unit.
    value = _in_si(entry, quantity, digits, quantity.unit if nothing else unit)
    return Measured(value, _margin(entry, quantity, margin, unit, value))


def profile(entry: Entry, quantity: Quantity) -> Profile:
    text, margin = _parts(entry)
    items = re.split(r"(?:\s*[;/]\s*|,\s+|\s+)(?=[-+.\d])", text.strip("[]()"))
    if len(items) == 1 and not entry.commas_are_decimal:
        if re.match(r"(?!0,)\d+,\d+\s*(?![\d,])", text) and not re.search(r"\d\s*m$", text) and entry.unit != "m":
            entry.refuse("could be one depth or two. Use a decimal point, or a space between depths.")
        items = text.split(",") if text.count(",") > 1 else items
    if len(items) not in PROFILE_POINTS:
        entry.refuse(f"has {len(items)} depths. Give one mean depth, or 2, 4 or 6 across the damage.")
    points = [_number_and_unit(entry, item) for item in items]
    unit = points[-1][1] or _margin_unit(entry, margin)
    unit = unit or ("m" if not entry.unit and all(_readings(digits) == {0} for digits, _ in points) else "")
    depths_m = tuple(_in_si(entry, quantity, digits, own or unit) for digits, own in points)
    return Profile(depths_m, _margin(entry, quantity, margin, unit, sum(depths_m) / len(depths_m)))
