"""What stages pass to each other: immutable, stamped, in SI units and REP 103 axes. An unknown number is NaN.

The fields of the project's own types are described once, in `msg/`; a test holds the two together.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from numpy.typing import NDArray

T = TypeVar("T")
Array = NDArray[Any]
SECOND_NS = 1_000_000_000
DAY_NS = 86_400 * SECOND_NS


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND_NS)


def from_columns(value_type: type[T], columns: Mapping[str, Any]) -> tuple[T, ...]:
    """A value for each row, from an iterable for each field."""
    return tuple(map(value_type, *(columns[field.name] for field in fields(value_type))))  # type: ignore[arg-type]
