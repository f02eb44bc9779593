"""What happened in each draw, from the best facts at hand."""

from typing import NamedTuple

import numpy as np

from roadwitness.crash import damage
from roadwitness.crash.case import KMH
from roadwitness.crash.draws import Draws
from roadwitness.crash.impulse import Movement, Movements, after, dot, energy_lost_j, unit
from roadwitness.crash.speeds import CONFLICT_SIGMAS, Collision, fit_speeds
from roadwitness.errors import InputError
from roadwitness.values import Array

MAX_DELTA_V_KMH = 350
IN_LINE_RAD = np.radians(20)


class Outcome(NamedTuple):
    impulse_n_s: Array
    closing_m_s: Array
    """Of the points of contact, along the impulse."""
    lost_j: Array
    absorbed_j: damage.Pair | None
    """None when both vehicles count as rigid."""
    speeds_m_s: tuple[Array | None, Array | None]
    after: Movements
    """The velocity of a vehicle whose speed is unknown is only its change."""
    conflicts: list[str]
    is_lower_bound: bool = False


def _absorbed_j(draws: Draws, direction: Array, lost_j: Array) -> damage.Pair | None:
    if measured := damage.energies_j(draws, direction):
        return measured
    share = damage.first_share(draws)
    return None if share is None else (share * lost_j, (1 - share) * lost_j)


def of_collision(draws: Draws, speeds_m_s: Array, collision: Collision, conflicts: list[str]) -> Outcome:
    push, lost_j = collision.impulse_n_s, collision.lost_j
    direction = np.where(push == 0, draws.normal, unit(push))
    closing_m_s = np.maximum(dot(collision.approach_m_s, direction), 0)
    absorbed_j = _absorbed_j(draws, direction, lost_j)
    return Outcome(push, closing_m_s, lost_j, absorbed_j, (speeds_m_s[0], speeds_m_s[1]), collision.after, conflicts)


def _of_severity(draws: Draws) -> Outcome:
    """Damage and any recorded delta-v each give the size of the impulse, and count by their precision."""
    sizes_n_s = {
        f"vehicle {number}'s delta_v": car.delta_v_m_s * car.body.mass_kg
        for number, car in enumerate(draws.cars, 1)
        if car.delta_v_m_s is not None
    }
    if absorbed_j := damage.energies_j(draws, draws.direction):
        sizes_n_s["the damage"] = damage.impulse_n_s(draws, absorbed_j[0] + absorbed_j[1])
    size_n_s = np.maximum(*(car.min_delta_v_m_s * car.body.mass_kg for car in draws.cars))
    conflicts = []
    if sizes_n_s:
        logs = np.log(np.maximum(list(sizes_n_s.values()), 1e-6))
        spreads = logs.std(axis=1) + 1e-6
        # Each is judged against the surest.
        best = logs[spreads.argmin()]
        gaps = {name: log - best for name, log in zip(sizes_n_s, logs, strict=True)}
        conflicts = [name for name, gap in gaps.items() if abs(gap[0]) > CONFLICT_SIGMAS * gap.std() + 1e-9]
        size_n_s = np.maximum(np.exp(np.average(logs, axis=0, weights=spreads**-2)), size_n_s)
    elif not size_n_s.any():
        raise InputError(
            "crush: nothing tells how hard the collision was. Give the crush of a vehicle with a stiffness, an ees, "
            "a delta_v, or the speed of both."
        )
    push, closing_m_s = size_n_s * draws.direction, damage.closing_m_s(draws, size_n_s)
    lost_j = energy_lost_j(draws.bodies, closing_m_s * draws.direction, push)
    first, second = (
        Movement((0.0 if car.speed_m_s is None else car.speed_m_s) * car.heading, car.yaw_rate_rad_s)
        for car in draws.cars
    )
    return Outcome(
        push,
        closing_m_s,
        lost_j,
        _absorbed_j(draws, draws.direction, lost_j),
        (draws.cars[0].speed_m_s, draws.cars[1].speed_m_s),
        after(draws.bodies, (first, second), push),
        conflicts,
        is_lower_bound=not sizes_n_s,
    )


def faster_m_s(draws: Draws, outcome: Outcome) -> Array | None:
    """By how much the first vehicle was the faster. When one runs into the back of the other, damage alone tells."""
    (first, second), (one, other) = outcome.speeds_m_s, draws.cars
    if first is not None and second is not None:
        return np.abs(first) - np.abs(second)
    in_line = {one.side, other.side} == {"front", "rear"} and abs(np.angle(other.heading[0])) <= IN_LINE_RAD
    reversing = any(speed is not None and speed[0] < 0 for speed in outcome.speeds_m_s)
    return (
        -outcome.closing_m_s * draws.direction.real if in_line and not (reversing or outcome.is_lower_bound) else None
    )


def find_outcome(draws: Draws) -> Outcome:
    fit = fit_speeds(draws)
    outcome = of_collision(draws, *fit) if fit else _of_severity(draws)
    for number, car in enumerate(draws.cars, 1):
        if (delta_v_kmh := KMH * abs(outcome.impulse_n_s[0]) / car.body.mass_kg[0]) > MAX_DELTA_V_KMH:
            raise InputError(
                f"vehicle {number}, mass: {car.body.mass_kg[0]:,.0f} kg would have been thrown at {delta_v_kmh:,.0f} "
                "km/h. Check both masses, and the crush or whatever else tells how hard the collision was."
            )
    return outcome
