"""The self-organising map: 7 by 21 prototypes of eight windows of driving."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from roadwitness.context.history import WINDOWS
from roadwitness.errors import InputError
from roadwitness.stored import read_json, write_json
from roadwitness.values import Array
from roadwitness.values.driving import FACTORS

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("som.json")
ROWS, COLUMNS = 7, 21
SHAPE = (ROWS, COLUMNS, WINDOWS, len(FACTORS))
# Each window counts half as much as the one after it, or seven windows of history would outvote the present one.
RECENCY = 0.5 ** np.arange(WINDOWS - 1, -1, -1)[:, None]


@dataclass
class _File:
    factors: tuple[str, ...]
    percent: list[int]


@dataclass(frozen=True)
class Som:
    codebook: Array

    @classmethod
    def read(cls, path: Path) -> "Som":
        stored = read_json(path, FORMAT_VERSION, _File)
        if stored.factors != FACTORS or len(stored.percent) != np.prod(SHAPE):
            raise InputError(f"{path} is damaged: it should hold a {ROWS}x{COLUMNS} map of {len(FACTORS)} factors.")
        return cls(np.reshape(stored.percent, SHAPE) / 100)

    def write(self, path: Path, fitted_on: dict[str, Any]) -> None:
        percent = np.rint(100 * self.codebook).astype(int).ravel().tolist()
        write_json(path, FORMAT_VERSION, {"fitted_on": fitted_on, "factors": FACTORS, "percent": percent})

    def match(self, grid: Array) -> tuple[tuple[int, int], dict[str, float]]:
        """The best matching unit over what was observed, and how far it supports each factor, from 0 to 1.

        A factor is supported when the unit holds it in the present window, and more so when it is new there.
        """
        distance = np.nansum(((self.codebook - grid) * RECENCY) ** 2, axis=(2, 3))
        row, column = divmod(int(distance.argmin()), COLUMNS)
        unit = self.codebook[row, column]
        strongest = np.maximum(self.codebook[:, :, -1].max(axis=(0, 1)), 0.01)
        support = np.clip((unit[-1] - unit[:-2].mean(axis=0) / 2) / strongest, 0, 1)
        return (row, column), dict(zip(FACTORS, support.tolist(), strict=True))
