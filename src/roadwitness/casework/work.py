"""Finding the cases in a file, and reconstructing each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from roadwitness.casework import SHIPPED
from roadwitness.casework.cases import Sheet, to_case
from roadwitness.casework.documents import read_sheet
from roadwitness.crash.fault import Rule
from roadwitness.crash.networks import Networks
from roadwitness.crash.reconstruction import Reconstruction, reconstruct
from roadwitness.errors import InputError

TABLES, WORKBOOKS = (".csv", ".tsv", ".txt"), (".xlsx", ".xls", ".ods", ".numbers")


def shipped(name: str) -> Path | None:
    return next((path for path in SHIPPED.glob("*.yaml") if name in (path.stem, path.name)), None)


def find_sheets(path: Path | None, title: str | None) -> tuple[list[Sheet], bool]:
    """The cases, and whether they are answered as a table. `title` picks one out of a table."""
    if path and path.is_dir() and not shipped(str(path)):
        first = min(path.glob("impacts/*.yaml"), default=None)
        hint = f"such as {first}" if first else "which a run writes under impacts/ when it records an impact"
        raise InputError(f"{path} is a folder. Name a case file, {hint}.")
    if path and path.suffix.lower() in WORKBOOKS:
        raise InputError(f"{path} is a workbook. Save it as CSV.")
    if path is None or path.suffix.lower() not in TABLES:
        if title is not None:
            raise InputError("--only picks a case out of a CSV file, and none is given.")
        if path is None:
            return [Sheet("the options", "Quick estimate")], False
        return [read_sheet(path if path.exists() else shipped(str(path)) or path)], False
    from roadwitness.casework.table import read_sheets  # It brings pandas.

    sheets = [sheet for sheet in read_sheets(path) if title in (None, sheet.title)]
    if not sheets:
        raise InputError(f"--only: {path} has no case {title!r}.")
    return sheets, title is None


def reconstruct_all(sheets: Sequence[Sheet], rule: Rule, networks: Networks) -> Iterator[Reconstruction]:
    """Every value is checked before the first case is worked out."""
    for sheet, case in [(sheet, to_case(sheet)) for sheet in sheets]:
        try:
            yield reconstruct(case, rule, networks)
        except InputError as error:
            raise InputError(f"{sheet.where}, {error}") from error
