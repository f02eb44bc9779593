"""Fleets on disk, and `fleet` in this process."""

import numpy as np
import pandas as pd

from roadwitness.batch.fleet import Options, run_fleet
from roadwitness.batch.pool import Where
from roadwitness.recordings.params import InputParams
from roadwitness.simulator.traces import AGGRESSIVE, CALM, simulated_trip

NOON_S = 1_715_947_200  # 17 May 2024, UTC.
TABLES = ("segments.csv", "trips.csv", "days.csv", "drivers.csv")


def trip(seed, *, aggressive=False, road="secondary", seconds=480, start_s=NOON_S, **names):
    """A simulated trip as a plain table."""
    trace = simulated_trip(road, AGGRESSIVE if aggressive else CALM, seconds, 0.1, np.random.default_rng(seed))
    table = pd.DataFrame(dict(zip(("time", "lat", "lon", "speed", "course"), trace, strict=True)))
    return table.round({"lat": 7, "lon": 7, "speed": 2, "course": 1}).assign(time=table.time + start_s, **names)


def save(path, table, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False, **options)
    return path


def write_fleet(folder, days=2):
    """A folder for each driver and a file for each day. Only `rash` is aggressive."""
    for number, driver in enumerate(("calm", "gentle", "rash")):
        for day in range(days):
            table = trip(10 * number + day, aggressive=driver == "rash", start_s=NOON_S + 86_400 * day)
            save(folder / driver / f"day{day}.csv", table)
    return folder


def judge(out, *paths, force=False, where=None, params=None, **options):
    options = Options(input=InputParams(**(params or {})), **options)
    return run_fleet(paths, out, options, where or Where(), lambda *_: None, force=force)


def written(out):
    return {name: (out / name).read_text() for name in (*TABLES, "model.json")}
