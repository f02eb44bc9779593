"""Keeping a long signal in few points."""

import numpy as np
import pytest
from helpers import T0, at

from roadwitness.views.html.drive.clock import Clock
from roadwitness.views.html.drive.traces import BUCKETS, Trace


def trace_of(times_s, values, gap_s=2.5):
    trace = Trace(Clock(T0, lambda stamp_ns: stamp_ns), 1, gap_s)
    for row in zip(times_s.tolist(), values.tolist(), strict=True):
        trace.add(*row)
    trace.settle()
    return trace


def test_three_hours_keep_their_one_peak_their_gap_and_their_integral():
    times_s = np.delete(np.arange(0, 10_800, 0.05), slice(100_000, 100_200))
    values = 10 + np.random.default_rng(0).uniform(-1, 1, len(times_s))
    values[777], values[150_000] = 30, -20
    trace = trace_of(times_s, values)
    places_s, kept = trace.column()
    assert len(trace.rows) <= 6 * BUCKETS
    assert (places_s[np.nanargmax(kept)], places_s[np.nanargmin(kept)]) == (times_s[777], times_s[150_000])
    assert places_s[np.isnan(kept)] == pytest.approx([5000], abs=0.1)
    assert trace.known_s[0] == pytest.approx(10_790, abs=0.2)
    assert trace.integral[0] == pytest.approx(107_900, rel=0.001)


def test_a_receiver_that_is_always_slow_has_no_gaps():
    assert trace_of(np.arange(0.0, 101, 10), np.ones(11)).known_s[0] == 100


def test_what_comes_out_after_a_pause_is_placed_before_it():
    clock = Clock(T0, lambda stamp_ns: stamp_ns)
    places_s = [clock.place_s(at(time_s)) for time_s in (0, 20, 5000, 18, 23, 5002)]
    assert places_s == [0, 20, 21, 18, 20, 23]
    assert (clock.own_s(23), clock.part(23), clock.part(18)) == (5002, 2, 1)
