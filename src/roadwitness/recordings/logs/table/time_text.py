"""The ways in which loggers and spreadsheets spell a time."""

import re
from collections.abc import Callable
from datetime import datetime, timezone
from functools import lru_cache

import numpy as np
import pandas as pd
from dateutil import parser

from roadwitness.values import SECOND_NS

TIME_OF_DAY = re.compile(
    r"(?<![\d+:-])(\d{1,2}):(\d{1,2})(?::(\d{1,2})(?:([.,:])(\d+))?)?(?:\s*([AP])\.?M\.?)?", re.IGNORECASE
)
SOME_MIDNIGHT = datetime(2000, 1, 1, tzinfo=timezone.utc)
ZONE_HOURS = {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "WEST": 1, "BST": 1, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}

Respelling = tuple[str, str]
"""A pattern and its replacement, which give a time its hours, minutes and seconds with colons."""
COMPACT_DATE = (
    r"^((?:19|20)\d\d)-?(0\d|1[0-2])-?([0-3]\d)[T_ ]?([0-2]\d)[-.]?([0-5]\d)[-.]?([0-5]\d)(?!\d)",
    r"\1-\2-\3 \4:\5:\6",
)
DOTTED_TIME = r"(?<=\d{4}) (\d\d?)\.(\d\d)\.(\d\d)", r" \1:\2:\3"
COMPACT_TIME = r"^(\d\d?)(\d\d)(\d\d)(?!\d)", r"\1:\2:\3"
MINUTES = r"^(\d\d?:\d\d(?:[.,]\d+)?)$", r"0:\1"


def holds_for(test: Callable[[str], object], cells: list[str], share: float) -> bool:
    """Whether more than this share of the cells pass. Only as many are tried as it takes to know."""
    passed = 0
    for tried, cell in enumerate(cells, 1):
        passed += bool(test(cell))
        if passed > share * len(cells) or passed + len(cells) - tried <= share * len(cells):
            break
    return passed > share * len(cells)


def find_respelling(cells: list[str]) -> Respelling | None:
    def fits(respelling: Respelling) -> bool:
        return holds_for(re.compile(respelling[0]).search, cells, 0.9)

    if fits(MINUTES) and len(set(cells)) > len(cells) / 2:
        return MINUTES
    if fits(COMPACT_TIME):
        # A count of seconds passes through 60 to 99 of each hundred; 162659 is followed by 162700.
        numbers = pd.to_numeric([cell.replace(",", ".") for cell in cells], errors="coerce")
        steps = np.diff(numbers)
        if (numbers % 100 < 60).all() and (steps >= 40).any() and np.median(steps) <= 10:
            return COMPACT_TIME
    return next(filter(fits, (COMPACT_DATE, DOTTED_TIME)), None)


@lru_cache(maxsize=4096)
def midnight_ns(text: str, day_first: bool) -> int:
    """From what is left of a cell without its time of day: a date, perhaps with a zone. UTC unless it says."""
    text = re.sub(r"(?:GMT|UTC)(?=[-+])", "", text)  # dateutil reads GMT+8 as POSIX does, eight hours behind.
    when = parser.parse(
        text,
        dayfirst=day_first and not re.match(r"\s*\d{4}", text),
        default=SOME_MIDNIGHT,
        tzinfos=lambda name, offset_s: offset_s or 3600 * ZONE_HOURS.get(name, 0),
    )
    return round(when.timestamp()) * SECOND_NS
