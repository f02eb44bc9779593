"""Trips as a table of one-minute segments."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from roadwitness.fleet import paper
from roadwitness.fleet.model import Method, rows_of
from roadwitness.fleet.seconds import INSIDE, REACH_S, SEGMENT_S, each_second, has_neighbour, since
from roadwitness.fleet.statistics import FEATURES, Statistics, describe
from roadwitness.values import Array
from roadwitness.values.fleet import Trace

BLOCK_SEGMENTS = 500
"""Described at once: enough to pay for the calls into NumPy, and few enough to stay in the processor's cache."""
ROUTE_POINTS = 6


def segment_type(method: Method) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("trip", "i4"),
            ("time_s", "f8"),
            ("offset_s", "f8"),
            ("moving_s", "i2"),
            ("speed_m_s", "f4"),
            ("features", "f4", len(FEATURES)),
            ("evidence", "f4", len(FEATURES)),
            ("place_deg", "f8", 2),
            ("route_deg", "f4", (ROUTE_POINTS, 2)),
            ("row", "f4", paper.WIDTH if method == "paper" else len(FEATURES)),
        ]
    )


def statistics_of(segments: Array) -> Statistics:
    return Statistics(*(segments[field].astype(float) for field in Statistics._fields))


class _Piece(NamedTuple):
    trip: int
    start_s: float
    """The trip's, from which the two below count."""
    offsets_s: Array
    trace: Trace


def _pieces(number: int, trace: Trace) -> Iterator[_Piece]:
    """A segment for each minute from the trip's start that has a sample. Every trip gets at least one."""
    times_s = trace.time_s[has_neighbour(trace.time_s)]
    times_s = times_s if len(times_s) else trace.time_s[:1]
    start_s = float(times_s[0])
    minutes = np.floor(since(times_s, start_s) / SEGMENT_S)
    offsets_s = SEGMENT_S * minutes[np.r_[True, minutes[1:] != minutes[:-1]]]
    times_s = np.ascontiguousarray(trace.time_s)
    del minutes
    for some_s in np.split(offsets_s, range(BLOCK_SEGMENTS, len(offsets_s), BLOCK_SEGMENTS)):
        reach_s = start_s + some_s[0] - REACH_S, start_s + some_s[-1] + SEGMENT_S + REACH_S
        part = trace.rows(slice(*np.searchsorted(times_s, reach_s)))
        # A copy, which does not keep the whole trip in memory.
        yield _Piece(number, start_s, some_s, Trace(since(part.time_s, start_s), *(c.astype(float) for c in part[1:])))


def _described(pieces: Sequence[_Piece], method: Method) -> Array:
    """The pieces are laid along one axis of time, with gaps between them."""
    offsets_s, counts = np.concatenate([p.offsets_s for p in pieces]), [len(p.offsets_s) for p in pieces]
    lengths_s = [piece.offsets_s[-1] - piece.offsets_s[0] + 3 * SEGMENT_S for piece in pieces]
    shifts_s = np.cumsum([0, *lengths_s[:-1]]) - [piece.offsets_s[0] for piece in pieces]
    trace = Trace(*map(np.concatenate, zip(*(piece.trace for piece in pieces), strict=True)))
    trace.time_s[:] += np.repeat(shifts_s, [len(piece.trace.time_s) for piece in pieces])
    seconds = each_second(trace, offsets_s + np.repeat(shifts_s, counts))
    statistics = describe(seconds)
    segments = np.empty(len(offsets_s), segment_type(method))
    segments["trip"], segments["offset_s"] = np.repeat([piece.trip for piece in pieces], counts), offsets_s
    segments["time_s"] = np.repeat([piece.start_s for piece in pieces], counts) + offsets_s
    for field, values in statistics._asdict().items():
        segments[field] = values
    for axis, degrees in enumerate((seconds.latitude_deg, seconds.longitude_deg)):
        segments["route_deg"][..., axis] = degrees[:, INSIDE][:, :: SEGMENT_S // ROUTE_POINTS]
    segments["row"] = rows_of(method, seconds, statistics)
    return segments


def segments_of(traces: Iterable[Trace], method: Method) -> Array:
    """`trip` counts the traces, which are each in the order of time."""
    done, block, held = [np.empty(0, segment_type(method))], [], 0
    for piece in (piece for number, trace in enumerate(traces) for piece in _pieces(number, trace)):
        block.append(piece)
        if (held := held + len(piece.offsets_s)) >= BLOCK_SEGMENTS:
            done.append(_described(block, method))
            block, held = [], 0
    return np.concatenate([*done, *([_described(block, method)] if block else [])])
