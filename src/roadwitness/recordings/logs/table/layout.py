"""Finding a table in a text file, and reading it in chunks."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from roadwitness.errors import InputError
from roadwitness.recordings.files import Place, opened, read_head, stem
from roadwitness.recordings.limits import MAX_LINE_BYTES
from roadwitness.recordings.logs.table.columns import UNITS, Column, Mapping, plain
from roadwitness.values import Array

DELIMITERS = (",", ";", "\t", "|", " ")
HEAD_BYTES = 4 * MAX_LINE_BYTES
MAX_TITLE_LINES = 60
SAMPLE_ROWS = 400
DECIMAL_COMMA = re.compile(r"[-+\u2212]?\d*,\d+(?:[eE][-+]?\d+)?")
NUMBER_START = re.compile(r"[-+]?\d")
CHUNK_ROWS = 20_000
MAX_LINES_IN_A_CELL = 8
MISSING = ["", "-", "--", "?", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "nan", "NaN"]
GROUPED = {".": r"^[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?$", ",": r"^[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?$"}


@dataclass(frozen=True)
class Layout:
    place: Place
    encoding: str
    delimiter: str
    decimal: str
    first_line: int
    """How many lines come before the first row."""
    headings: list[str]
    columns: list[Column]
    sample: list[list[str]]

    def chunks(
        self, columns: Sequence[Column], text: Sequence[Column] = (), rows: int = CHUNK_ROWS
    ) -> Iterator[pd.DataFrame]:
        """Rows that are not blank, indexed by line number, with a column for each index. `text` ones stay text."""
        with opened(self.place) as file:
            lines = io.TextIOWrapper(file, self.encoding, errors="replace")
            for _ in range(self.first_line):
                lines.readline()
            try:
                for chunk in pd.read_csv(
                    _Padded(lines, self.delimiter.join(map(str, range(len(self.headings))))),
                    sep=self.delimiter,
                    decimal=self.decimal,
                    usecols=sorted({column.position for column in columns}),
                    dtype={str(column.position): object for column in text},
                    na_values=MISSING,
                    keep_default_na=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    index_col=False,
                    chunksize=rows,
                    low_memory=False,
                ):
                    chunk.columns, chunk.index = list(map(int, chunk.columns)), chunk.index + self.first_line + 1
                    has_full_column = (
                        any(dtype.kind == "i" for dtype in chunk.dtypes) or chunk.iloc[:, -1].notna().all()
                    )
                    yield chunk if has_full_column else chunk.dropna(how="all")
            except pd.errors.ParserError as error:
                raise InputError(f"{self.place} cannot be read as a table: {str(error).strip()}.") from error

    def sampled(self, column: Column) -> list[str]:
        """Its cell in each of the sample's rows."""
        return [row[column.position] if column.position < len(row) else "" for row in self.sample]

    def numbers(self, cells: pd.Series) -> Array:
        """NaN where a cell holds no number."""
        if cells.dtype.kind in "iuf":
            return cells.to_numpy(float)
        plain_cells = cells.to_numpy(object)
        if self.decimal == ",":  # A point may then group thousands, which takes the long way.
            plain_cells = np.array([str(cell).replace(".", "?").replace(",", ".") for cell in plain_cells], object)
        values = np.array(pd.to_numeric(plain_cells, errors="coerce"), float)
        if cells.dtype.kind == "b":
            values[:] = np.nan
        if np.isnan(values).any() and (odd := np.isnan(values) & cells.notna().to_numpy()).any():
            values[odd] = self._odd_numbers(cells[odd])
        return values

    def _odd_numbers(self, cells: pd.Series) -> Array:
        text = (
            cells.astype(str)
            .str.normalize("NFKC")
            .str.replace("\u2212", "-")
            .str.replace(r"[\s'\u2019°\ufffd]", "", regex=True)
        )
        text = text.str.replace(r"^(.*\d)[SW]$|^[SW](\d.*)$", r"-\1\2", regex=True).str.strip("NE")
        grouped = text.str.contains(GROUPED[self.decimal], na=False)
        text = text.mask(grouped, text.str.replace("," if self.decimal == "." else ".", ""))
        if self.decimal == ",":
            text = text.str.replace(",", ".")
        return pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)


class _Padded(io.TextIOBase):
    """The rows under a heading of our own, so that neither short nor long rows change the width of the table."""

    def __init__(self, lines: io.TextIOWrapper, heading: str) -> None:
        self._lines, self._heading = lines, heading + "\n"

    def read(self, size: int | None = -1) -> str:
        heading, self._heading = self._heading, ""
        text = self._lines.read(size) + self._lines.readline()
        return heading + (self._without_stray_quotes(text.splitlines(keepends=True)) if '"' in text else text)

    def _without_stray_quotes(self, lines: list[str]) -> str:
        """A quote that is not closed soon would swallow the rows after it."""
        lines += islice(self._lines, MAX_LINES_IN_A_CELL)
        odd = [number for number, line in enumerate(lines) if line.count('"') % 2][::-1]
        while odd:
            number = odd.pop()
            if odd and odd[-1] - number < MAX_LINES_IN_A_CELL:
                odd.pop()
            else:
                lines[number] = "".join(lines[number].rsplit('"', 1))
        return "".join(lines)


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return [
            cell.strip()
            for cell in next(csv.reader([line.lstrip("#\ufeff")], delimiter=delimiter, skipinitialspace=True), [])
        ]
    except csv.Error:
        return []


def _encoding(head: bytes) -> str:
    """What is valid UTF-8 is UTF-8, though the head may end within a character. A guess can go wrong on little text."""
    if b"\0" not in head and "\ufffd" not in head.decode("utf_8", "replace")[:-1]:
        return "utf_8"
    guess = from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    return guess.encoding if guess else "utf_8"


def find_table(place: Place, mapping: Mapping) -> Layout | None:
    """The layout under which the most columns are recognised, or None when the file is no table of sensors."""
    head = read_head(place, HEAD_BYTES)
    encoding = _encoding(head[: HEAD_BYTES // 8])
    lines = list(islice(io.StringIO(head.decode(encoding, "replace"), newline=None), MAX_TITLE_LINES + SAMPLE_ROWS + 1))
    lines = lines[:-1] if len(head) == HEAD_BYTES else lines
    if not lines or max(map(len, lines[:MAX_TITLE_LINES])) > MAX_LINE_BYTES:
        return None

    def roles(candidate: tuple[int, str]) -> int:
        line, delimiter = lines[candidate[0]], candidate[1]
        cells = _cells(line, delimiter) if delimiter in line else []
        wordy = len(cells) > 1 and sum(bool(NUMBER_START.match(cell)) for cell in cells) < len(cells) / 2
        return len({column.role for column in mapping.columns(cells, stem(place))}) if wordy else 0

    # Spaces come last, and only when nothing else works, because they also part the words of a title.
    for delimiters in (DELIMITERS[:-1], DELIMITERS[-1:]):
        number, delimiter = max(
            ((n, d) for n in range(min(len(lines), MAX_TITLE_LINES)) for d in delimiters), key=roles
        )
        if roles((number, delimiter)) >= 2:
            break
    else:
        return None
    headings, rows = _cells(lines[number], delimiter), (_cells(line, delimiter) for line in lines[number + 1 :])
    sample = list(islice(rows, SAMPLE_ROWS))
    columns = mapping.columns(headings, stem(place))
    if sample and (with_units := _with_unit_row(columns, sample[0], mapping)):
        columns, sample, number = with_units, sample[1:], number + 1
    filled = [row for row in sample if any(row)]
    if sum(any(row[len(headings) :]) for row in filled) > len(filled) / 2:
        raise InputError(
            f"{place}, line {number + 2}: the rows have more fields than the {len(headings)} headings. "
            "With decimal commas, the fields need semicolons or quotes."
        )
    return Layout(place, encoding, delimiter, _decimal_mark(columns, filled), number + 1, headings, columns, filled)


def _with_unit_row(columns: list[Column], row: list[str], mapping: Mapping) -> list[Column] | None:
    scales = [UNITS.get(c.role, {}).get(plain(row[c.position])) if c.position < len(row) else None for c in columns]
    if not any(scales) or any(NUMBER_START.match(cell) for cell in row):
        return None
    return [
        c if mapping.gives_unit(c.role) else c._replace(scale=s or c.scale)
        for c, s in zip(columns, scales, strict=True)
    ]


def _decimal_mark(columns: list[Column], rows: list[list[str]]) -> str:
    """A comma when more numbers use one than use a point; 1,234 and 1.234 could be either, and count for less."""
    votes = 0.0
    cells = [row[column.position] for row in rows for column in columns if column.position < len(row)]
    for cell in cells if "," in "".join(cells) else ():
        weight = 0.01 if re.match(GROUPED["."], cell) or re.match(GROUPED[","], cell) else 1.0
        votes += weight * (
            bool(DECIMAL_COMMA.fullmatch(cell)) - bool(DECIMAL_COMMA.fullmatch(cell.replace(".", ",")) and "." in cell)
        )
    return "," if votes > 0 else "."
