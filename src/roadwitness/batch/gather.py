"""Reading all of a fleet's files into one table of segments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from roadwitness.batch.pool import Failure, Where, attempt, pool_for
from roadwitness.batch.reading import Read, read
from roadwitness.batch.sources import Source, below_common_folder, drivers_of
from roadwitness.fleet.model import Method
from roadwitness.recordings.files import size_bytes, suffix
from roadwitness.recordings.logs.table.trips import name_key
from roadwitness.recordings.params import InputParams
from roadwitness.values import Array

# Rough costs, which only decide how work is shared out.
FILE_S, TABLE_BYTES_S, OTHER_BYTES_S = 0.008, 50e6, 3e6
JOB_S, WORTH_PROCESSES_S = 0.5, 6.0


class Fleet(NamedTuple):
    trips: pd.DataFrame
    """`driver`, `trip`, `file` and `dated`, sorted."""
    segments: Array
    """By trip and time. Their `trip` is a row of the above."""


@dataclass(frozen=True)
class _Job:
    sources: tuple[Source, ...]

    def __str__(self) -> str:
        return str(self.sources[0])


def _read_each(params: InputParams, method: Method, job: _Job) -> list[Read | Failure]:
    return [attempt(partial(read, params=params, method=method), source) for source in job.sources]


def _cost_s(source: Source) -> float:
    if not source.place.is_file():
        return JOB_S
    return FILE_S + size_bytes(source.place) / (TABLE_BYTES_S if suffix(source.place) == ".csv" else OTHER_BYTES_S)


def _jobs(sources: Sequence[Source], costs_s: Sequence[float], most_s: float) -> Iterator[_Job]:
    """The largest first, so that none is left to run alone at the end; small files go together."""
    held, held_s = [], 0.0
    for index in np.argsort(costs_s, kind="stable")[::-1]:
        held.append(sources[index])
        if (held_s := held_s + costs_s[index]) >= most_s:
            yield _Job(tuple(held))
            held, held_s = [], 0.0
    if held:
        yield _Job(tuple(held))


def read_all(
    sources: Sequence[Source], params: InputParams, method: Method, where: Where
) -> Iterator[tuple[Source, Read | Failure]]:
    costs_s = [_cost_s(source) for source in sources]
    jobs = list(_jobs(sources, costs_s, min(JOB_S, sum(costs_s) / 16)))
    worth_processes = sum(costs_s) - max(costs_s, default=0) > WORTH_PROCESSES_S
    with pool_for(where, len(jobs), worth_processes=worth_processes) as pool:
        while jobs:
            suspects: list[_Job] = []
            for job, results in pool.results(partial(_read_each, params, method), jobs):
                if isinstance(results, Failure) and len(job.sources) > 1:  # Which of them it was is not known yet.
                    suspects += (_Job((source,)) for source in job.sources)
                else:
                    yield from zip(job.sources, [results] if isinstance(results, Failure) else results, strict=True)
            jobs = suspects


def put_together(reads: Sequence[tuple[Source, Read]], driver_rule: str) -> Fleet:
    sources = [source for source, _ in reads]
    named = zip(reads, drivers_of(sources, driver_rule), below_common_folder(sources), strict=True)
    trips = pd.DataFrame(
        [
            (own_driver or driver, trip or source.trip, path.as_posix(), each.contents.dated)
            for (source, each), driver, path in named
            for own_driver, trip in each.contents.trips
        ],
        columns=["driver", "trip", "file", "dated"],
        dtype=object,
    ).astype({"dated": bool})
    spellings = {name_key(name): name for name in sorted(set(trips.driver), reverse=True)}
    trips["driver"] = np.array([spellings[name_key(name)] for name in trips.driver], object)
    parts = [each.segments for _, each in reads]
    firsts = np.cumsum([0, *(len(each.contents.trips) for _, each in reads[:-1])])
    trip_of = np.concatenate([part["trip"] + first for part, first in zip(parts, firsts, strict=True)])
    times_s = np.concatenate([part["time_s"] for part in parts])
    trips["time_s"] = pd.Series(times_s).groupby(trip_of).min() * trips.dated
    # T-2 goes before T-10.
    trips["natural"] = trips.trip.str.replace(r"\d+", lambda digits: digits[0].zfill(20), regex=True)
    trips = trips.sort_values(["driver", "time_s", "natural", "trip", "file"])
    trip_of = np.argsort(trips.index.to_numpy())[trip_of]
    # Each part goes straight to its rows, because joining and then sorting would take two copies of them all.
    segments, rows = np.empty(len(trip_of), parts[0].dtype), np.argsort(np.argsort(trip_of, kind="stable"))
    for part, own in zip(parts, np.split(rows, np.cumsum([len(part) for part in parts[:-1]], dtype=int)), strict=True):
        segments[own] = part
    segments["trip"] = np.sort(trip_of)
    return Fleet(trips.drop(columns=["time_s", "natural"]).reset_index(drop=True), segments)
