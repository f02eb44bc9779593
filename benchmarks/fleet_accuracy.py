"""How well `fleet` finds aggressive trips, by both methods. Usage: python benchmarks/fleet_accuracy.py [FIRST_SEED]"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from measure import SHARED, heading, row
from sklearn.metrics import roc_auc_score

from roadwitness.batch.tables import judge_traces
from roadwitness.simulator.injection import KINDS, injected, moved, noisier
from roadwitness.simulator.traces import simulated_fleet
from roadwitness.values.fleet import Trace

FLEETS = 10
Fleet = tuple[list[Trace], int]
"""Trips, and how many of the first ones are aggressive."""


def real_trips() -> Iterator[Trace]:
    folder = SHARED / "data/gps-trips"
    for _, trip in pd.read_csv(folder / "columbus.csv").groupby("TripId"):
        columns = trip.Time_Step, trip.Latitude, trip.Longitude, trip["Speed(km/h)"] / 3.6, trip.Time_Step * np.nan
        yield Trace(*(column.to_numpy(float) for column in columns))
    for _, trip in pd.read_csv(folder / "driveplotr.csv", parse_dates=["time_utc"]).groupby("drive"):
        time_s = (trip.time_utc - trip.time_utc.iloc[0]).dt.total_seconds()
        columns = time_s, trip.gps_lat, trip.gps_long, trip.speed_mph * 0.44704, trip.gps_heading
        yield Trace(*(column.to_numpy(float) for column in columns))


REAL = list(real_trips())


def real_fleet(trips: int, aggressive: int, seed: int, kinds: Sequence[str] = KINDS, noise_m_s: float = 0) -> Fleet:
    """With noise, every other trip is seen through a worse receiver."""
    rng = np.random.default_rng(seed)
    fleet = [REAL[number] for number in rng.permutation(len(REAL))[:trips]]
    fleet[:aggressive] = [injected(trace, kinds, rng) for trace in fleet[:aggressive]]
    if noise_m_s:
        fleet[::2] = [noisier(trace, noise_m_s, rng) for trace in fleet[::2]]
    return fleet, aggressive


def simulated(trips: int, aggressive: int, seed: int) -> Fleet:
    return simulated_fleet(trips, aggressive, seed), aggressive


CASES: dict[str, Callable[[int], Fleet]] = {
    "Real, 16 of 78 injected": partial(real_fleet, 78, 16),
    **{f"... {kind} alone": partial(real_fleet, 78, 16, kinds=[kind]) for kind in KINDS},
    "... half the receivers 0.3 m/s noisier": partial(real_fleet, 78, 16, noise_m_s=0.3),
    "Real, 47 of 78 injected": partial(real_fleet, 78, 47),
    "Real, 3 of 8 injected": partial(real_fleet, 8, 3),
    "Real, nothing injected": partial(real_fleet, 78, 0),
    "... half the receivers 0.3 m/s noisier ": partial(real_fleet, 78, 0, noise_m_s=0.3),
    "... 8 trips": partial(real_fleet, 8, 0),
    "Simulated, 8 of 40 aggressive": partial(simulated, 40, 8),
    "Simulated, 24 of 40 aggressive": partial(simulated, 40, 24),
    "Simulated, all calm": partial(simulated, 40, 0),
}


def scores(fleet: list[Trace], aggressive: int, method: str) -> tuple[float, float, float]:
    """AUC, and the shares flagged of the aggressive trips and of the others. Unjudged trips are left out."""
    trips = (
        judge_traces(fleet, method).assign(truth=np.arange(len(fleet)) < aggressive).query("label != 'too_little_data'")
    )
    flagged = trips.label == "abnormal"
    auc = roc_auc_score(trips.truth, trips.abnormality) if trips.truth.nunique() == 2 else np.nan
    return auc, flagged[trips.truth].mean(), flagged[~trips.truth].mean()


def main(first_seed: int) -> None:
    heading("Fleet", "AUC (worst)", "Found", "False flags", "Paper: AUC", "Found", "False flags")
    for name, make in CASES.items():
        fleets = [make(seed) for seed in range(first_seed, first_seed + FLEETS)]
        cells = []
        for method in ("statistics", "paper"):
            auc, found, false = (pd.Series(c) for c in zip(*(scores(*fleet, method) for fleet in fleets), strict=True))
            worst = f" ({auc.min():.3f})" * (method == "statistics")
            cells += [f"{auc.mean():.3f}{worst}", f"{found.mean():.0%}"] if fleets[0][1] else ["", ""]
            cells.append(f"{false.mean():.1%}")
        row(name.strip(), *cells)

    heading("Real trips moved", "Largest change of abnormality", "Labels changed", "Paper: change", "Labels changed")
    for origin_deg, turn_deg in (((0.0, 30.0), 0), ((69.0, 19.0), 0), ((41.0, -90.0), 137), ((-45.0, 179.99), 270)):
        cells = []
        for method in ("statistics", "paper"):
            before, after = (
                judge_traces(fleet, method) for fleet in (REAL, [moved(t, origin_deg, turn_deg) for t in REAL])
            )
            cells += [
                f"{(after.abnormality - before.abnormality).abs().max():.3f}",
                (after.label != before.label).sum(),
            ]
        row(f"To {origin_deg[0]:g}°, {origin_deg[1]:g}°, turned {turn_deg}°", *cells)
    print(f"\n{(judge_traces(REAL, 'statistics').label == 'too_little_data').sum()} real trips have too little data.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
