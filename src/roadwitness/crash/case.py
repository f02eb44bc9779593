"""What is known of a collision, in SI units.

As crash reconstruction does (SAE J670) and unlike the rest of the project, y points right and angles run clockwise.
"""

from dataclasses import dataclass
from typing import NamedTuple

KMH = 3.6
SIDES = ("front", "right", "rear", "left")
"""Clockwise, a quarter turn apart."""
FLANK = "side"
"""Left or right, whichever the angles say."""


class Measured(NamedTuple):
    value: float
    margin: float | None = None
    """Half the width of its 90% interval; None takes the usual one for the quantity."""


class Profile(NamedTuple):
    """Depths at even steps across the damage, from the vehicle's left or rear. One alone is the mean."""

    depths_m: tuple[float, ...]
    margin_m: float | None = None


@dataclass(frozen=True)
class Party:
    name: str
    side: str
    kind: str = "car"
    role: str = ""
    light: str = ""
    mass: Measured | None = None
    length: Measured | None = None
    width: Measured | None = None
    cg_to_front: Measured | None = None
    yaw_inertia: Measured | None = None
    crush: Profile | None = None
    damage_width: Measured | None = None
    damage_offset: Measured | None = None
    force_direction: Measured | None = None
    stiffness_a: Measured | None = None
    stiffness_b: Measured | None = None
    barrier_speed: Measured | None = None
    barrier_crush: Profile | None = None
    barrier_mass: Measured | None = None
    barrier_width: Measured | None = None
    ees: Measured | None = None
    speed: Measured | None = None
    yaw_rate: Measured | None = None
    delta_v: Measured | None = None
    min_delta_v: Measured | None = None
    runout_distance: Measured | None = None
    runout_direction: Measured | None = None
    drag: Measured | None = None


@dataclass(frozen=True)
class Case:
    title: str
    vehicles: tuple[Party, Party]
    situation: str = ""
    angle: Measured | None = None
    """The second vehicle's heading, from the first's."""
    restitution: Measured | None = None
    contact_friction: Measured | None = None
    road_friction: Measured | None = None
