"""Tables as CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from roadwitness.stored import replacing

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
PLACES = {"lat": 6, "lon": 6}
BLOCK_ROWS = 20_000


def _cells(name: str, column: pd.Series) -> list[object]:
    """A name that a spreadsheet would run as a formula gets an apostrophe in front."""
    if column.dtype.kind == "f":
        values = np.round(column.to_numpy(float), PLACES.get(name, 3)) + 0.0  # No minus on a zero.
        return np.where(np.isnan(values), "", values.astype(object)).tolist()
    cells = column.to_numpy(object, na_value="").tolist()
    return [f"'{cell}" if type(cell) is str and cell.startswith(FORMULA_STARTS) else cell for cell in cells]


def write_sheet(path: Path, headings: Sequence[str], tables: Iterable[pd.DataFrame]) -> None:
    """Replace `path` in one step with the rows of these tables. Unknown is empty."""
    with replacing(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(headings)
        for table in tables:
            for start in range(0, len(table), BLOCK_ROWS):
                block = table.iloc[start : start + BLOCK_ROWS]
                writer.writerows(zip(*(_cells(name, block[name]) for name in headings), strict=True))
