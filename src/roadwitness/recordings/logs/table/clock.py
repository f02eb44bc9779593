"""A table's time column, as stamps."""

from abc import ABC, abstractmethod
from copy import copy

import numpy as np
import pandas as pd

from roadwitness.recordings.logs.table.columns import Column
from roadwitness.values import Array

NO_STAMP = np.iinfo(np.int64).min


class Clock(ABC):
    dated: bool
    ambiguous_date = ""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.text_columns: list[Column] = []
        """Those that have to be read as text."""
        self.notes: list[str] = []

    def restarted(self) -> "Clock":
        """A copy for one pass over the file, which may learn from one chunk how to read the next."""
        return copy(self)

    @abstractmethod
    def stamps(self, chunk: pd.DataFrame) -> Array:
        """NO_STAMP where a cell holds no time."""
