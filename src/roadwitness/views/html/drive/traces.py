"""Signals of any length in a bounded number of points, with every peak and gap kept."""

from array import array

import numpy as np

from roadwitness.values import Array
from roadwitness.views.html.drive.clock import Clock

BUCKETS = 500
BATCH_NUMBERS = 20_000
GAP_STEPS, LONGEST_STEP_S = 3, 60.0


def thinned(rows: Array) -> Array:
    """Of each slice of time, the rows in which some column is lowest, highest or unknown. Time is column 0."""
    if len(rows) <= 2 * BUCKETS:
        return rows
    # With a power of two, later and wider slices are made of whole earlier ones.
    width_s = 2 ** np.ceil(np.log2(max(np.ptp(rows[:, 0]), 1.0) / BUCKETS))
    opens = np.diff(np.maximum.accumulate(rows[:, 0]) // width_s, prepend=-np.inf) > 0
    starts, bucket = np.flatnonzero(opens), np.cumsum(opens) - 1
    keep = np.zeros(len(rows), bool)
    keep[[0, -1]] = True
    for column in rows.T[1:]:
        lowest, highest = np.fmin.reduceat(column, starts), np.fmax.reduceat(column, starts)
        for wanted in (column == lowest[bucket], column == highest[bucket], np.isnan(column)):
            found = np.flatnonzero(wanted)
            edges = np.diff(bucket[found], prepend=-1, append=len(starts)) != 0
            keep[found[edges[:-1] | edges[1:]]] = True  # Both ends of a level run, or a step would slope.
    return rows[keep]


class Trace:
    """Rows of a place on the clock and some values. Call `settle` before reading anything."""

    def __init__(self, clock: Clock, columns: int, gap_s: float = np.inf) -> None:
        """Nothing is known during a step longer than `gap_s`, unless the signal is always about that slow."""
        self._clock, self._gap_s = clock, gap_s
        self._batch = array("d")
        self.rows = np.empty((0, columns + 1))
        self.known_s, self.integral = np.zeros((2, columns))

    def add(self, *row: float) -> None:
        self._batch.extend(row)
        if len(self._batch) >= BATCH_NUMBERS:
            self.settle()

    def settle(self) -> None:
        batch, self._batch = self._batch, array("d")
        rows = np.vstack([self.rows[-1:], np.reshape(batch, (-1, self.rows.shape[1]))])
        if len(rows) > 1:
            steps_s = np.diff(rows[:, 0]).clip(min=0)
            usual_s = np.sort(steps_s)[(len(steps_s) - 1) // 2]
            parts = np.searchsorted([stretch.place_s for stretch in self._clock.stretches], rows[:, 0], side="right")
            gaps = (steps_s > max(self._gap_s, min(GAP_STEPS * usual_s, LONGEST_STEP_S))) | (np.diff(parts) != 0)
            means = np.where(gaps[:, None], np.nan, (rows[1:, 1:] + rows[:-1, 1:]) / 2)
            self.known_s += steps_s @ np.isfinite(means)
            self.integral += steps_s @ np.nan_to_num(means)
            breaks = rows[:-1][gaps]
            breaks[:, 1:] = np.nan
            rows = np.insert(rows, np.flatnonzero(gaps) + 1, breaks, axis=0)
        self.rows = thinned(np.vstack([self.rows[:-1], rows]))

    def column(self, index: int = 0) -> Array:
        """Places and values, as two rows."""
        return thinned(self.rows[:, [0, index + 1]]).T

    def known(self, index: int = 0) -> Array:
        """The same, without the gaps."""
        pairs = self.column(index)
        return pairs[:, np.isfinite(pairs[1])]
