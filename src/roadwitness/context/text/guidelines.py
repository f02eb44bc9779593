"""Choosing the safe-driving guideline that matches an explanation.

Each factor's TF-IDF similarity to each line of guidelines.txt is worked out by `roadwitness train`, so that a
vehicle needs no text library.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from roadwitness.stored import read_json
from roadwitness.values.driving import Factor

FORMAT_VERSION = 1
CORPUS = Path(__file__).with_name("guidelines.txt")
SHIPPED = Path(__file__).with_name("guidelines.json")
RANK_DECAY = 0.3


@dataclass(frozen=True)
class Guidelines:
    texts: list[str]
    similarity: dict[str, list[float]]

    @staticmethod
    def read(path: Path = SHIPPED) -> "Guidelines":
        return read_json(path, FORMAT_VERSION, Guidelines)

    def best(self, factors: Sequence[Factor]) -> str:
        """The guideline most like the ranked factors, of which each counts less than the one before."""

        def likeness(line: int) -> float:
            return sum(RANK_DECAY**rank * self.similarity[factor.name][line] for rank, factor in enumerate(factors))

        return self.texts[max(range(len(self.texts)), key=likeness)]
