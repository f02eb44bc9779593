"""The energy that each vehicle absorbed, and the impulse that follows from damage alone."""

from dataclasses import dataclass

import numpy as np

from roadwitness.crash import crush
from roadwitness.crash.draws import Car, Draws
from roadwitness.crash.impulse import dot
from roadwitness.errors import InputError
from roadwitness.values import Array

Pair = tuple[Array, Array]
MIN_SHARE = 0.02
ITERATIONS = 8  # Restitution depends on the speed, and the speed on restitution.


@dataclass(frozen=True)
class Method:
    oblique_power: int = 1
    """Of the secant of the force's slant. CRASH3 lengthens both the force and its travel."""
    balanced: bool = True
    """Each stiffness is scaled so that the two forces are equal, as Newton's third law has it."""
    flank_doubt: float = 2.0
    """How much more the stiffness of a flank is doubted in that, since it varies from door to pillar to wheel."""
    rebounds: bool = True
    scatter: float = 0.5
    """Of the logarithm of crush energy, beyond the uncertainty of the inputs. From the RICSAC collisions."""


METHOD = Method()
CRASH3 = Method(oblique_power=2, balanced=False, rebounds=False, scatter=0.0)


def _secants(draws: Draws, direction: Array) -> Pair:
    first, second = draws.cars
    return crush.secant(-dot(first.face, direction)), crush.secant(dot(second.face, direction))


def first_share(draws: Draws) -> Array | None:
    """Of the energy. One force crushes both, so it goes by their depths (the paper's equation 1), or their softness."""
    first, second = draws.cars
    if first.dent and second.dent and first.dent.mean_m[0] + second.dent.mean_m[0] > 0:
        a, b = first.dent.mean_m + 1e-9, second.dent.mean_m + 1e-9
    elif first.stiffness or second.stiffness:
        a, b = (
            1 / (car.stiffness.b_n_m2 * car.damage_width_m) if car.stiffness else 0 * car.drag for car in draws.cars
        )
    else:
        return None
    return a / (a + b)


def _own_j(car: Car, factor: Array) -> Array | None:
    if car.ees_m_s is not None:
        return car.body.mass_kg * car.ees_m_s**2 / 2
    return factor * crush.energy_j(car.stiffness, car.damage_width_m, car.dent) if car.stiffness and car.dent else None


def forces_n(draws: Draws, direction: Array) -> Pair | None:
    """None unless both come from crush. A face without any shows only that the force stayed below its threshold."""
    forces = [
        crush.force_n(car.stiffness, car.damage_width_m, car.dent) * secant
        for car, secant in zip(draws.cars, _secants(draws, direction), strict=True)
        if car.stiffness and car.dent and car.dent.mean_m[0] > 0 and car.ees_m_s is None
    ]
    return (forces[0], forces[1]) if len(forces) == 2 else None


def energies_j(draws: Draws, direction: Array, method: Method = METHOD) -> Pair | None:
    """None when the damage of neither vehicle is known."""
    error = np.exp(method.scatter * draws.errors[1])
    first, second = (
        _own_j(car, error * secant**method.oblique_power)
        for car, secant in zip(draws.cars, _secants(draws, direction), strict=True)
    )
    if first is not None and second is not None:
        if not (method.balanced and (forces := forces_n(draws, direction))):
            return first, second
        a, b = (
            (car.stiffness_sigma * (method.flank_doubt if car.side in ("left", "right") else 1)) ** 2 + 1e-9
            for car in draws.cars
        )
        excess = forces[0] / forces[1]
        return first * excess ** (-a / (a + b)), second * excess ** (b / (a + b))
    if (known := second if first is None else first) is None:
        return None
    share = first_share(draws)
    if share is None or (share := 1 - share if first is None else share)[0] < MIN_SHARE:
        raise InputError(
            f"vehicle {1 if first is None else 2}, crush: its energy does not follow from that of a vehicle that "
            "hardly gave way. Give the crush of both, or its own ees."
        )
    rest = known * (1 / np.maximum(share, MIN_SHARE) - 1)
    return (rest, known) if first is None else (known, rest)


def even_depths_m(draws: Draws, direction: Array, absorbed_j: Pair) -> list[Array | None]:
    """The mean crush that these energies would leave."""
    return [
        crush.depth_m(car.stiffness, car.damage_width_m, energy / secant**METHOD.oblique_power)
        if car.stiffness
        else None
        for car, energy, secant in zip(draws.cars, absorbed_j, _secants(draws, direction), strict=True)
    ]


def impulse_n_s(draws: Draws, absorbed_j: Array, method: Method = METHOD) -> Array:
    """Its size, along `draws.direction`. The energy lost is m v^2 (1 - e^2) / 2, with m the reduced mass at contact."""
    mass_kg, restitution = draws.reduced_mass_kg(draws.direction), np.zeros(1)
    for _ in range(ITERATIONS):
        speed_m_s = np.sqrt(2 * absorbed_j / mass_kg / (1 - restitution**2))
        restitution = method.rebounds * draws.restitution(speed_m_s)
    return (1 + restitution) * mass_kg * speed_m_s


def closing_m_s(draws: Draws, size_n_s: Array) -> Array:
    """The speed of approach, along `draws.direction`, that an impulse of this size ends."""
    stopped_m_s = speed_m_s = size_n_s / draws.reduced_mass_kg(draws.direction)
    for _ in range(ITERATIONS):
        speed_m_s = stopped_m_s / (1 + draws.restitution(speed_m_s))
    return speed_m_s
