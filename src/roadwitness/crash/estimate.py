"""A result with its interval."""

from typing import NamedTuple

import numpy as np

from roadwitness.values import Array


class Estimate(NamedTuple):
    """The result for the inputs as stated, and the range of 90% of the draws. `high` is NaN for a lower bound."""

    value: float
    low: float
    high: float


def estimate(drawn: Array) -> Estimate:
    value, (low, high) = float(drawn[0]), np.percentile(drawn, (5, 95)).tolist()
    return Estimate(value, min(low, value), max(high, value))


def bearing_deg(vector: Array) -> Estimate:
    """The interval does not wrap, so it may pass 180."""
    return estimate(np.angle(vector[0], deg=True) + np.angle(vector * vector[0].conjugate(), deg=True))
