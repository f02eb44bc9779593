"""What the networks are given, in training and in use alike. Each function gives one draw of a collision."""

import numpy as np

from roadwitness.crash import crush, damage
from roadwitness.crash.case import KMH
from roadwitness.crash.draws import Draws
from roadwitness.crash.impulse import dot, unit
from roadwitness.crash.outcome import Outcome
from roadwitness.values import Array

PAPER = [
    *("duration_s", "x_m", "y_m", "z_m", "phi_deg", "delta_v_kmh", "impulse_n_s", "energy_kj", "crush_m"),
    *("speed_kmh", "speed_after_kmh", "yaw_rate_rad_s", "yaw_rate_after_rad_s", "gev"),
]
_MEASURED = ("mass_kg", "crush_m", "damage_width_m", "stiffness_a_n_m", "stiffness_b_n_m2")
SCENE = [*_MEASURED, *(f"other_{name}" for name in _MEASURED), "slant_deg"]
FAULT = ["crush_1_m", "crush_2_m", "speed_1_kmh", "speed_2_kmh"]
CG_HEIGHT_SHARE = 0.3  # Of the width. The physics is planar, so z carries nothing else.


def depths_m(draws: Draws, outcome: Outcome) -> list[Array | None]:
    """The mean crush of each vehicle: as measured, or else as its energy would leave it."""
    absorbed_j = outcome.absorbed_j
    even = damage.even_depths_m(draws, unit(outcome.impulse_n_s), absorbed_j) if absorbed_j else [None, None]
    return [car.dent.mean_m if car.dent else depth for car, depth in zip(draws.cars, even, strict=True)]


def paper_rows(draws: Draws, outcome: Outcome, row: int = 0) -> Array | None:
    """The paper's 14, a row for each vehicle. Places and headings are taken from the contact and the force."""
    size_n_s, depths, rows = np.abs(outcome.impulse_n_s), depths_m(draws, outcome), []
    direction = unit(outcome.impulse_n_s)
    softness = sum(1 / (car.stiffness.b_n_m2 * car.damage_width_m) for car in draws.cars if car.stiffness)
    duration_s = np.pi / 2 * np.sqrt(draws.reduced_mass_kg(direction) * softness)  # A quarter swing on the springs.
    for n, (car, move, speed_m_s, depth_m) in enumerate(
        zip(draws.cars, outcome.after, outcome.speeds_m_s, depths, strict=True)
    ):
        if speed_m_s is None or depth_m is None or not (outcome.absorbed_j and car.stiffness):
            return None
        push, energy_j, delta_v_m_s = direction * (1 - 2 * n), outcome.absorbed_j[n], size_n_s / car.body.mass_kg
        place_m = -car.body.arm_m / push
        columns = (
            *(duration_s, place_m.real, place_m.imag, np.full_like(size_n_s, CG_HEIGHT_SHARE * car.outline_m[2])),
            *(np.abs(np.angle(-push / car.heading, deg=True)), KMH * delta_v_m_s, size_n_s, energy_j / 1000, depth_m),
            *(KMH * speed_m_s, KMH * np.abs(move.velocity_m_s), car.yaw_rate_rad_s, move.yaw_rate_rad_s),
            delta_v_m_s / np.maximum(crush.ees_m_s(energy_j, car.body.mass_kg), 1e-6),
        )
        rows.append([column[row] for column in columns])
    return np.array(rows)


def scene_rows(draws: Draws) -> Array | None:
    """What a tape measure and the vehicles' classes give, a row for each vehicle."""
    own = [
        [
            column[0]
            for column in np.broadcast_arrays(car.body.mass_kg, car.dent.mean_m, car.damage_width_m, *car.stiffness)
        ]
        for car in draws.cars
        if car.dent and car.stiffness
    ]
    slant_deg = np.degrees(np.arccos(np.clip(-dot(draws.cars[0].face, draws.cars[1].face)[0], -1, 1)))
    return np.array([[*own[0], *own[1], slant_deg], [*own[1], *own[0], slant_deg]]) if len(own) == 2 else None


def fault_row(draws: Draws, outcome: Outcome, first: int, row: int = 0) -> Array | None:
    """Two crush depths and two speeds, starting with the vehicle of index `first`."""
    order, depths = (first, 1 - first), depths_m(draws, outcome)
    columns = [*(depths[n] for n in order), *(outcome.speeds_m_s[n] for n in order)]
    known = [column[row] for column in columns if column is not None]
    return np.array([known]) * (1, 1, KMH, KMH) if len(known) == len(FAULT) else None
