"""A case as many random draws of its inputs. Row 0 of every array holds the inputs as stated.

Axes are the first vehicle's at contact. A margin is half the width of a 90% interval.
"""

import math
from dataclasses import dataclass

import numpy as np

from roadwitness.crash import crush
from roadwitness.crash.case import KMH, Case, Measured, Party, Profile
from roadwitness.crash.classes import CLASSES, MODERN_SLOPE_PER_S
from roadwitness.crash.crush import Dent, Stiffness
from roadwitness.crash.geometry import meeting, outward
from roadwitness.crash.impulse import Bodies, Body, mobility, unit, usual_restitution
from roadwitness.values import Array

DRAWS = 1000
MARGIN_SIGMAS = 1.645
DEG = math.radians(1)
CG_SHARE, GYRATION_SHARE, DAMAGED_SHARE = 0.47, 0.9, 0.8
CONTACT_FRICTION, ROAD_FRICTION = Measured(0.6, 0.3), Measured(0.7, 0.2)
# Standard deviations of logarithms.
GENERIC_STIFFNESS, TESTED_STIFFNESS, RESTITUTION_SIGMA = 0.3, 0.12, 0.4
MAX_USUAL_RESTITUTION, MAX_RESTITUTION = 0.6, 0.95


class Dice:
    def __init__(self, seed: int, count: int) -> None:
        self._rng, self._count = np.random.default_rng(seed), count

    def normal(self) -> Array:
        return np.append(0.0, self._rng.standard_normal(self._count))

    def around(self, given: Measured, margin: float) -> Array:
        return given.value + (margin if given.margin is None else given.margin) / MARGIN_SIGMAS * self.normal()

    def positive(self, given: Measured, share: float) -> Array:
        """Log-normal, with a usual margin of this share of the value."""
        share = share if given.margin is None or not given.value else given.margin / given.value
        return given.value * np.exp(min(share, 2) / MARGIN_SIGMAS * self.normal())

    def speed(self, given: Measured) -> Array:
        """Standing still is exact, and no error turns forwards into backwards."""
        drawn = self.around(given, 3 / KMH if given.value else 0.0)
        return np.minimum(drawn, 0) if given.value < 0 else np.maximum(drawn, 0)

    def dent(self, given: Profile) -> Dent:
        """The error is mostly in the line from which all depths are measured, so they share it."""
        depths_m = np.array(given.depths_m)
        error_m = self.around(Measured(0.0, given.margin_m), 0.02 + 0.15 * depths_m.mean() if depths_m.any() else 0)
        return crush.dent(np.maximum(depths_m + error_m[:, None], 0))


@dataclass(frozen=True)
class Car:
    """One vehicle. What is None was not given."""

    body: Body
    heading: Array
    side: str
    face: Array
    """The outward normal of the damaged face."""
    outline_m: tuple[float, float, float]
    """From the centre of gravity to the front and the rear, and the width."""
    damage_width_m: Array
    dent: Dent | None
    stiffness: Stiffness | None
    stiffness_sigma: float
    yaw_rate_rad_s: Array
    drag: Array
    force: Array | None
    """The direction in which this vehicle was pushed."""
    ees_m_s: Array | None
    speed_m_s: Array | None
    delta_v_m_s: Array | None
    min_delta_v_m_s: float
    runout_m: Array | None
    runout: Array | None


@dataclass(frozen=True)
class Draws:
    cars: tuple[Car, Car]
    normal: Array
    """Of the plane of contact, into the first vehicle."""
    direction: Array
    """Of the force on the first vehicle, as the damage shows it."""
    friction: Array
    given_restitution: Array | None
    errors: Array
    """Rows of standard normal numbers, for the errors of the methods themselves."""

    @property
    def bodies(self) -> Bodies:
        return self.cars[0].body, self.cars[1].body

    def reduced_mass_kg(self, direction: Array) -> Array:
        return 1 / mobility(self.bodies, direction, direction)

    def restitution(self, closing_m_s: Array) -> Array:
        if self.given_restitution is not None:
            return np.clip(self.given_restitution, 0, MAX_RESTITUTION)
        usual = usual_restitution(closing_m_s) * np.exp(RESTITUTION_SIGMA * self.errors[0])
        return np.minimum(usual, MAX_USUAL_RESTITUTION)


def _stiffness(party: Party, side: str, mass_kg: float, width_m: float) -> tuple[Stiffness | None, float]:
    if party.stiffness_a and party.stiffness_b:
        a, b = party.stiffness_a, party.stiffness_b
        shares = [given.margin / given.value / MARGIN_SIGMAS for given in (a, b) if given.margin is not None]
        return Stiffness(a.value, b.value), max(shares, default=GENERIC_STIFFNESS)
    if party.barrier_speed and party.barrier_crush:
        mass_kg = party.barrier_mass.value if party.barrier_mass else mass_kg
        width_m = party.barrier_width.value if party.barrier_width else width_m
        profile = crush.dent(np.array(party.barrier_crush.depths_m))
        return crush.from_barrier_test(mass_kg, width_m, party.barrier_speed.value, profile), TESTED_STIFFNESS
    if (party.kind, side) == ("car", "front"):
        return crush.from_slope(mass_kg, width_m, MODERN_SLOPE_PER_S), GENERIC_STIFFNESS
    faces = CLASSES[party.kind].faces
    return faces[{"front": 0, "rear": 1}.get(side, 2)] if faces else None, GENERIC_STIFFNESS


def width_m_of(party: Party) -> float:
    return party.width.value if party.width else CLASSES[party.kind].width_m


def length_m_of(party: Party) -> float:
    return party.length.value if party.length else CLASSES[party.kind].length_m


def _car(party: Party, other: Party, side: str, heading: Array, road: Measured, dice: Dice) -> Car:
    mass_kg = (
        dice.positive(party.mass, 0.05) if party.mass else dice.positive(Measured(CLASSES[party.kind].mass_kg), 0.35)
    )
    length_m, width_m = length_m_of(party), width_m_of(party)
    front_m = party.cg_to_front.value if party.cg_to_front else CG_SHARE * length_m
    gyration_m2 = GYRATION_SHARE * (length_m**2 + width_m**2) / 12
    inertia = (
        dice.positive(party.yaw_inertia, 0.15)
        if party.yaw_inertia
        else mass_kg * dice.positive(Measured(gyration_m2), 0.2)
    )

    on_end = side in ("front", "rear")
    face_m = width_m if on_end else length_m
    guess_m = min(DAMAGED_SHARE * face_m, max(width_m_of(other), DAMAGED_SHARE * width_m))
    damage_m = dice.positive(party.damage_width, 0.1) if party.damage_width else dice.positive(Measured(guess_m), 0.4)
    dent = dice.dent(party.crush) if party.crush else None
    free_m = max(face_m - damage_m[0], 0)
    across_m = dice.around(party.damage_offset or Measured(0.0, 0.1 + free_m / 3), 0.1)
    across_m, deep_m = (across_m + dent.centre * damage_m, dent.centre_depth_m) if dent else (across_m, 0.0)
    reach_m = {"front": front_m, "rear": length_m - front_m}.get(side, width_m / 2)
    arm_m = (outward(side) * (reach_m - deep_m) + (1j if on_end else 1) * across_m) * heading

    stiffness, sigma = _stiffness(party, side, mass_kg[0], width_m)
    scale = np.exp(sigma * dice.normal())
    speed = Measured(0.0) if party.kind == "barrier" else party.speed
    return Car(
        body=Body(mass_kg, inertia, arm_m),
        heading=heading,
        side=side,
        face=outward(side) * heading,
        outline_m=(front_m, length_m - front_m, width_m),
        damage_width_m=damage_m,
        dent=dent,
        stiffness=Stiffness(stiffness.a_n_m * scale, stiffness.b_n_m2 * scale) if stiffness else None,
        stiffness_sigma=sigma,
        yaw_rate_rad_s=dice.around(party.yaw_rate or Measured(0.0, 0.0), 0.1),
        drag=dice.positive(party.drag or road, 0.25),
        force=-heading * np.exp(1j * dice.around(party.force_direction, 25 * DEG)) if party.force_direction else None,
        ees_m_s=dice.positive(party.ees, 0.15) if party.ees else None,
        speed_m_s=dice.speed(speed) if speed else None,
        delta_v_m_s=dice.positive(party.delta_v, 0.1) if party.delta_v else None,
        min_delta_v_m_s=party.min_delta_v.value if party.min_delta_v else 0.0,
        runout_m=dice.positive(party.runout_distance, 0.15) if party.runout_distance else None,
        runout=heading * np.exp(1j * dice.around(party.runout_direction, 10 * DEG)) if party.runout_direction else None,
    )


def draw(case: Case, seed: int = 0, count: int = DRAWS) -> Draws:
    dice, (angle, sides) = Dice(seed, count), meeting(case)
    headings = (np.ones(count + 1, complex), np.exp(1j * dice.around(angle, 10 * DEG)))
    first, second = (
        _car(case.vehicles[n], case.vehicles[1 - n], sides[n], headings[n], case.road_friction or ROAD_FRICTION, dice)
        for n in (0, 1)
    )
    between = unit(second.face - first.face)
    # A front digs into whatever it strikes, so the struck face sets the plane along which they may slide.
    struck = [n for n in (0, 1) if sides[n] != "front" or case.vehicles[n].kind == "barrier"]
    normal = (-first.face, second.face)[struck[0]] if len(struck) == 1 else between
    forces = [sign * car.force for sign, car in ((1, first), (-1, second)) if car.force is not None]
    # Only a flank is usually moving across the blow.
    slant = dice.around(Measured(0.0), (30 if {"left", "right"} & set(sides) else 12) * DEG)
    direction = unit(np.sum(forces, axis=0)) if forces else between * np.exp(1j * slant)
    return Draws(
        cars=(first, second),
        normal=normal,
        direction=direction,
        friction=dice.positive(case.contact_friction or CONTACT_FRICTION, 0.25),
        given_restitution=dice.around(case.restitution, 0.05) if case.restitution else None,
        errors=np.array([dice.normal() for _ in range(5)]),
    )
