"""A case in, every result with its interval out. Directions are clockwise from each vehicle's own heading."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roadwitness.crash import crush, damage
from roadwitness.crash.case import KMH, Case
from roadwitness.crash.draws import Draws, draw
from roadwitness.crash.estimate import Estimate, bearing_deg, estimate
from roadwitness.crash.fault import Fault, Rule, find_fault
from roadwitness.crash.networks import Networks
from roadwitness.crash.notes import notes, warnings
from roadwitness.crash.opinions import Opinion, opinions
from roadwitness.crash.outcome import Outcome, faster_m_s, find_outcome
from roadwitness.crash.predictors import depths_m
from roadwitness.values import Array
from roadwitness.values.sensors import GRAVITY_M_S2

STILL_M_S = 0.1


class Figures(NamedTuple):
    """Of one vehicle. What the facts leave open is None."""

    ees_kmh: Estimate | None
    delta_v_kmh: Estimate | None
    fault_pct: Estimate | None
    speed_kmh: Estimate | None
    crush_energy_kj: Estimate | None
    crush_cm: Estimate | None
    force_direction_deg: Estimate | None
    speed_after_kmh: Estimate | None
    direction_after_deg: Estimate | None
    yaw_rate_after_deg_s: Estimate | None
    runout_m: Estimate | None
    crash3_energy_kj: Estimate | None
    crash3_delta_v_kmh: Estimate | None


class Placement(NamedTuple):
    """Where a vehicle stood, in the first one's axes, with the point of contact as the origin."""

    cg_m: complex
    heading: complex
    side: str
    outline_m: tuple[float, float, float]
    damage_width_m: float
    damage_offset_m: float


@dataclass(frozen=True)
class Reconstruction:
    case: Case
    basis: str
    vehicles: tuple[Figures, ...]
    placements: tuple[Placement, ...]
    closing_speed_kmh: Estimate
    impulse_n_s: Estimate
    energy_lost_kj: Estimate
    fault: Fault | None
    networks: dict[str, Opinion]
    warnings: list[str]
    notes: list[str]


def _size(outcome: Outcome, drawn: Array) -> Estimate:
    """Of something that grows with the impulse."""
    return estimate(drawn)._replace(high=math.nan) if outcome.is_lower_bound else estimate(drawn)


def _figures(draws: Draws, outcome: Outcome, fault: Fault | None, n: int) -> Figures:
    car, move, speed_m_s = draws.cars[n], outcome.after[n], outcome.speeds_m_s[n]
    mass_kg, depth_m = car.body.mass_kg, depths_m(draws, outcome)[n]
    energy_j = outcome.absorbed_j[n] if outcome.absorbed_j and outcome.absorbed_j[n][0] > 0 else None
    leaving_m_s = None if speed_m_s is None or outcome.is_lower_bound else np.abs(move.velocity_m_s)
    moves = leaving_m_s is not None and leaving_m_s[0] > STILL_M_S
    plain_j = damage.energies_j(draws, draws.direction, damage.CRASH3) if any(c.dent for c in draws.cars) else None
    plain_n_s = damage.impulse_n_s(draws, plain_j[0] + plain_j[1], damage.CRASH3) if plain_j else None
    return Figures(
        ees_kmh=None if energy_j is None else _size(outcome, KMH * crush.ees_m_s(energy_j, mass_kg)),
        delta_v_kmh=_size(outcome, KMH * np.abs(outcome.impulse_n_s) / mass_kg),
        fault_pct=fault.shares_pct[n] if fault else None,
        speed_kmh=None if speed_m_s is None else estimate(KMH * speed_m_s),
        crush_energy_kj=None if energy_j is None else _size(outcome, energy_j / 1000),
        crush_cm=None if depth_m is None else _size(outcome, 100 * depth_m),
        force_direction_deg=bearing_deg((2 * n - 1) * outcome.impulse_n_s / car.heading),
        speed_after_kmh=None if leaving_m_s is None else estimate(KMH * leaving_m_s),
        direction_after_deg=bearing_deg(move.velocity_m_s / car.heading) if moves else None,
        yaw_rate_after_deg_s=None if outcome.is_lower_bound else estimate(np.degrees(move.yaw_rate_rad_s)),
        runout_m=None if leaving_m_s is None else estimate(leaving_m_s**2 / (2 * car.drag * GRAVITY_M_S2)),
        crash3_energy_kj=estimate(plain_j[n] / 1000) if plain_j else None,
        crash3_delta_v_kmh=None if plain_n_s is None else estimate(KMH * plain_n_s / mass_kg),
    )


def _basis(case: Case, outcome: Outcome) -> str:
    if any(speed is None for speed in outcome.speeds_m_s):
        return "severity"
    return "speeds" if all(party.speed or party.kind == "barrier" for party in case.vehicles) else "fitted_speeds"


def reconstruct(case: Case, rule: Rule, networks: Networks) -> Reconstruction:
    draws = draw(case)
    outcome = find_outcome(draws)
    fault = find_fault(case, rule, faster_m_s(draws, outcome))
    placements = tuple(
        Placement(
            complex(-car.body.arm_m[0]),
            complex(car.heading[0]),
            car.side,
            car.outline_m,
            float(car.damage_width_m[0]),
            party.damage_offset.value if party.damage_offset else 0.0,
        )
        for party, car in zip(case.vehicles, draws.cars, strict=True)
    )
    return Reconstruction(
        case=case,
        basis=_basis(case, outcome),
        vehicles=tuple(_figures(draws, outcome, fault, n) for n in (0, 1)),
        placements=placements,
        closing_speed_kmh=_size(outcome, KMH * outcome.closing_m_s),
        impulse_n_s=_size(outcome, np.abs(outcome.impulse_n_s)),
        energy_lost_kj=_size(outcome, outcome.lost_j / 1000),
        fault=fault,
        networks=opinions(networks, draws, outcome, fault),
        warnings=list(warnings(case, draws, outcome)),
        notes=list(notes(case, draws, outcome)),
    )
