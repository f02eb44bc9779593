"""What stages pass to each other: immutable, stamped, in SI units and REP 103 axes. An unknown number is NaN.

The fields of the project's own types are described once, in `msg/`; a test holds the two together.
"""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
SECOND_NS = 1_000_000_000


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND_NS)
