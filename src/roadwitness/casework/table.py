"""Many cases in a table, a row for each vehicle."""

import logging
from pathlib import Path

from roadwitness.casework.cases import Sheet, enter
from roadwitness.casework.fields import CASE_FIELDS, VEHICLE_FIELDS, recognise, unit_name
from roadwitness.casework.quantities import Entry
from roadwitness.errors import InputError
from roadwitness.recordings.logs.table.columns import Column, Mapping
from roadwitness.recordings.logs.table.layout import Layout, find_table

MAX_CASES, MAX_BYTES = 5_000, 20_000_000
FIELDS = {**CASE_FIELDS, **VEHICLE_FIELDS}
SHAPE = "It takes a row for each vehicle, with columns such as case, mass_kg, side and crush_cm."
ROLE = "case."  # Keeps a field such as speed apart from the sensor of that name.
logger = logging.getLogger(__name__)


class _Headings(Mapping):
    def columns(self, headings: list[str], file_stem: str) -> list[Column]:
        """Of two columns that both name the case, or the vehicle, the first counts."""
        columns: list[Column] = []
        for position, heading in enumerate(headings):
            field, _ = recognise(heading, FIELDS) or ("", "")
            if field and not (field in ("title", "name") and ROLE + field in (column.role for column in columns)):
                columns.append(Column(position, heading, ROLE + field, None))
        return columns


def _are_units(entries: list[Entry]) -> bool:
    return any(
        (quantity := FIELDS[entry.field]) and (unit_name(entry.text) or "?") in quantity.units for entry in entries
    ) and not any(entry.text[0].isdigit() for entry in entries)


def _rows(layout: Layout) -> list[tuple[int, list[Entry]]]:
    """Without those that are blank, repeat the headings, or give the units."""
    fields = [recognise(column.heading, FIELDS) or ("", "") for column in layout.columns]
    commas, headings = layout.decimal == "," or layout.delimiter == ";", set(layout.headings)
    rows: list[tuple[int, list[Entry]]] = []
    units: dict[str, str] = {}
    for chunk in layout.chunks(layout.columns, text=layout.columns):
        for line, *cells in chunk[[column.position for column in layout.columns]].itertuples():
            entries = [
                Entry(field, cell.strip(), f"{layout.place}, line {line}", unit or units.get(field, ""), commas)
                for (field, unit), cell in zip(fields, cells, strict=True)
                if isinstance(cell, str) and cell.strip()
            ]
            if not rows and _are_units(entries):
                units = {entry.field: entry.text.strip("()[]") for entry in entries}
            elif any(entry.text not in headings for entry in entries):
                rows.append((line, entries))
        if len(rows) > 2 * MAX_CASES:
            raise InputError(f"{layout.place} has more than {MAX_CASES:,} cases. Split it.")
    return rows


def read_sheets(path: Path) -> list[Sheet]:
    """Rows with the same `case` belong together; one that leaves it empty goes with the row above."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 10**6} MB, the limit for a table of cases.")
    layout = find_table(path, _Headings(""))
    if not layout or ROLE + "title" not in (column.role for column in layout.columns):
        raise InputError(f"{path} {'has no column `case`' if layout else 'is no table of cases'}. {SHAPE}")
    used = {column.position for column in layout.columns}
    if unused := [heading for position, heading in enumerate(layout.headings) if heading and position not in used]:
        logger.warning("%s: these columns are not used: %s.", path.name, ", ".join(unused))
    grouped: dict[str, list[tuple[int, list[Entry]]]] = {}
    title = ""
    for line, entries in _rows(layout):
        if not (title := next((entry.text for entry in entries if entry.field == "title"), title)):
            raise InputError(f"{path}, line {line}, case: it is missing.")
        grouped.setdefault(title, []).append((line, entries))
    if not grouped:
        raise InputError(f"{path} has headings but no rows.")
    sheets = []
    for title, rows in grouped.items():
        where = f"{path}, line {rows[0][0]}, case {title[:60]}"
        if len(rows) != 2:
            raise InputError(f"{where}: it needs 2 rows, and has {len(rows)}. {SHAPE}")
        sheets.append(sheet := Sheet(where, title))
        for own, (_, entries) in zip(sheet.vehicles, rows, strict=True):
            for entry in entries:
                enter(sheet.case if entry.field in CASE_FIELDS else own, entry)
    return sheets
