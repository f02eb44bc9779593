"""Delta-v against the RICSAC staged collisions (Jones and Baum, 1978, as tabulated by J. Neades, 2011)."""

import csv
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from measure import SHARED, heading, row

from roadwitness.casework.cases import to_case
from roadwitness.casework.table import read_sheets
from roadwitness.crash import damage
from roadwitness.crash.case import Case, Measured
from roadwitness.crash.damage import CRASH3, METHOD, Method
from roadwitness.crash.draws import CONTACT_FRICTION, Draws, draw
from roadwitness.crash.outcome import find_outcome
from roadwitness.values import Array

DATA = SHARED / "data"
# No column that is measured, published or adjusted with hindsight.
INPUTS = (
    "test vehicle damage_side L_cm D_cm c1_cm c2_cm c3_cm c4_cm c5_cm c6_cm A_N_per_cm B_N_per_cm2 cg_to_front_cm "
    "length_cm width_cm mass_kg yaw_inertia_kgm2 pdof_original_deg"
)
# Everything that was tried on these collisions.
VARIANTS = [
    Method(power, balanced, doubt, rebounds)
    for power, (balanced, doubt), rebounds in product((0, 1, 2), ((False, 1), (True, 1), (True, 2)), (False, True))
]
FRICTIONS = (CONTACT_FRICTION, Measured(1.0, 0.4), Measured(5.0, 2.0))


class Ricsac(NamedTuple):
    """Arrays have a row for each test and a column for each vehicle."""

    cases: list[Case]
    rows: list[dict[str, str]]

    def column(self, name: str) -> Array:
        return np.array([float(entry[name] or "nan") for entry in self.rows]).reshape(-1, 2)

    @property
    def truth_m_s(self) -> Array:
        return self.column("measured_dv_brach_smith_ms")

    def with_speeds(self, *which: int) -> list[Case]:
        return [
            replace(
                case,
                vehicles=tuple(
                    replace(p, speed=Measured(v[n])) if n in which else p for n, p in enumerate(case.vehicles)
                ),
            )
            for case, v in zip(self.cases, self.column("measured_impact_speed_ms").tolist(), strict=True)
        ]


def read_ricsac(*, measured_only: bool = True) -> Ricsac:
    """Through the product's own reader of tables."""
    rows = list(csv.DictReader((DATA / "crash/ricsac.csv").read_text().splitlines()))
    rows = [entry for entry in rows if entry["measured_dv_brach_smith_ms"] or not measured_only]
    lines = [INPUTS.replace("_original", "").split()]
    for entry in rows:
        padding = ("c3_cm", "c4_cm", "c5_cm", "c6_cm") if (entry["test"], entry["vehicle"]) == ("8", "1") else ()
        lines.append(["" if name in padding else entry[name] for name in INPUTS.split()])
    with TemporaryDirectory() as scratch:
        (path := Path(scratch, "ricsac.csv")).write_text("\n".join(map(",".join, lines)))
        return Ricsac([to_case(sheet) for sheet in read_sheets(path)], rows)


def _delta_v_m_s(draws: Draws, impulse_n_s: Array) -> list[Array]:
    return [np.abs(impulse_n_s) / car.body.mass_kg for car in draws.cars]


def from_damage(every: Sequence[Draws], method: Method) -> Array:
    """By test, vehicle and draw."""
    impulses = (damage.impulse_n_s(d, sum(damage.energies_j(d, d.direction, method)), method) for d in every)
    return np.array(list(map(_delta_v_m_s, every, impulses)))


def as_shipped(cases: Sequence[Case]) -> Array:
    return np.array([_delta_v_m_s(draws, find_outcome(draws).impulse_n_s) for draws in map(draw, cases)])


class Score(NamedTuple):
    error: float
    covered: int
    width_m_s: float


def score(drawn_m_s: Array, truth_m_s: Array) -> Score:
    low, high = np.percentile(drawn_m_s[..., 1:], (5, 95), axis=-1)
    error = np.abs(drawn_m_s[..., 0] / truth_m_s - 1).mean()
    return Score(float(error), int(((low <= truth_m_s) & (truth_m_s <= high)).sum()), float((high - low).mean()))


def leaving_one_out(truth_m_s: Array, fit: Callable[[Array], Array]) -> Score:
    """`fit` answers every test, having seen the truth only of those in its mask."""
    tests = np.arange(len(truth_m_s))
    return score(np.array([fit(tests != test)[test] for test in tests]), truth_m_s)


def _best(answers: Sequence[Array], truth_m_s: Array, seen: Array) -> int:
    return int(np.argmin([np.abs(answer[seen, :, 0] / truth_m_s[seen] - 1).mean() for answer in answers]))


def fitted_scatter(every: Sequence[Draws], method: Method, truth_m_s: Array, seen: Array) -> float:
    """The one with which the draws spread as far as the errors do."""
    logs = np.log(from_damage(every, replace(method, scatter=0.0))[seen])
    unexplained = np.mean((logs[..., 0] - np.log(truth_m_s[seen])) ** 2) - logs.var(axis=-1).mean()
    return 2 * math.sqrt(max(unexplained, 0))  # Energy goes with the square of delta-v.


def damage_left_out(data: Ricsac) -> Score:
    every, truth_m_s = list(map(draw, data.cases)), data.truth_m_s
    answers = [from_damage(every, method) for method in VARIANTS]

    def fit(seen: Array) -> Array:
        method = VARIANTS[_best(answers, truth_m_s, seen)]
        return from_damage(every, replace(method, scatter=fitted_scatter(every, method, truth_m_s, seen)))

    return leaving_one_out(truth_m_s, fit)


def speeds_left_out(data: Ricsac) -> Score:
    answers = [as_shipped([replace(c, contact_friction=mu) for c in data.with_speeds(0, 1)]) for mu in FRICTIONS]
    return leaving_one_out(data.truth_m_s, lambda seen: answers[_best(answers, data.truth_m_s, seen)])


def constant_left_out(truth_m_s: Array) -> Score:
    """The median of the other tests, and their own 5% to 95%."""

    def fit(seen: Array) -> Array:
        others = truth_m_s[seen].ravel()
        return np.tile([np.median(others), *others], (*truth_m_s.shape, 1))

    return leaving_one_out(truth_m_s, fit)


def energy_ratios() -> Array:
    """Plain CRASH3's energies over the published ones."""
    data = read_ricsac(measured_only=False)
    found_j = np.array([damage.energies_j(d, d.direction, CRASH3) for d in (draw(c, count=0) for c in data.cases)])
    return found_j[..., 0] / 1000 / data.column("published_crash3_energy_kJ")


def report() -> None:
    data = read_ricsac()
    every, truth_m_s = list(map(draw, data.cases)), data.truth_m_s
    heading("RICSAC, 22 vehicles", "Mean error", "In the 90% interval", "Its mean width, m/s")
    for name, (error, covered, width_m_s) in {
        "Constant guess, one test left out": constant_left_out(truth_m_s),
        "Plain CRASH3": score(from_damage(every, CRASH3), truth_m_s),
        "Damage, one test left out": damage_left_out(data),
        "Damage, as shipped": score(as_shipped(data.cases), truth_m_s),
        "Both speeds, one test left out": speeds_left_out(data),
        "Both speeds, as shipped": score(as_shipped(data.with_speeds(0, 1)), truth_m_s),
        "Damage and the second vehicle's speed, as shipped": score(as_shipped(data.with_speeds(1)), truth_m_s),
    }.items():
        row(name, f"{error:.1%}", covered, f"{width_m_s:.1f}")
    errors = [score(from_damage(every, method), truth_m_s).error for method in VARIANTS]
    scatter = fitted_scatter(every, METHOD, truth_m_s, np.ones(len(every), bool))
    print(f"\n{len(VARIANTS)} variants: {min(errors):.1%} to {max(errors):.1%}. Scatter fitted on all: {scatter:.2f}.")
    found = [find_outcome(draw(case)).speeds_m_s[0] for case in data.with_speeds(1)]
    pairs = [
        (v, true) for v, true in zip(found, data.column("measured_impact_speed_ms")[:, 0], strict=True) if v is not None
    ]
    error, covered, _ = score(*map(np.array, zip(*pairs, strict=True)))
    print(f"First vehicle's speed from the second's: fixed in {len(pairs)} tests, {error:.1%} off, {covered} in range.")
    off = np.abs(energy_ratios() - 1)
    print(f"CRASH3 energies within 2% of the published: {(off <= 0.02).sum()} of {off.size}; worst {off.max():.1%}.")
