"""How the two vehicles met: the angle between them, their damaged faces, and the direction of the force."""

import cmath
import math
from typing import NamedTuple

from roadwitness.crash.case import FLANK, SIDES, Case, Measured, Party
from roadwitness.errors import InputError

MAX_FACE_GAP_RAD, MAX_FORCE_GAP_RAD, MAX_SLANT_RAD = math.radians(95), math.radians(50), math.radians(89)
GUESSED_ANGLE_RAD = math.radians(25)


class Meeting(NamedTuple):
    angle: Measured
    sides: tuple[str, str]


def outward(side: str) -> complex:
    """The normal of a face, in the vehicle's own axes."""
    return 1j ** SIDES.index(side)


def _between(a: complex, b: complex) -> float:
    return abs(cmath.phase(a / b))


def _side(party: Party, number: int, towards_other: complex | None) -> str:
    if party.side != FLANK:
        return party.side
    source = cmath.rect(1, party.force_direction.value) if party.force_direction else towards_other
    if source is None or abs(source.imag) < 0.05:
        raise InputError(f"vehicle {number}, side: nothing tells which side. Write left or right.")
    return "right" if source.imag > 0 else "left"


def _sides(case: Case) -> tuple[str, str]:
    first, second = case.vehicles
    turn = cmath.rect(1, case.angle.value) if case.angle else None
    return (
        _side(first, 1, -outward(second.side) * turn if turn and second.side != FLANK else None),
        _side(second, 2, -outward(first.side) / turn if turn and first.side != FLANK else None),
    )


def meeting(case: Case) -> Meeting:
    """Without an angle, the two forces are opposite; without those, the two faces are."""
    sides = _sides(case)
    faces = [outward(side) for side in sides]
    forces = [cmath.rect(1, party.force_direction.value) for party in case.vehicles if party.force_direction]
    for number, (party, side) in enumerate(zip(case.vehicles, sides, strict=True), 1):
        if (
            party.force_direction
            and _between(cmath.rect(1, party.force_direction.value), outward(side)) > MAX_SLANT_RAD
        ):
            raise InputError(
                f"vehicle {number}, force_direction: a force from {math.degrees(party.force_direction.value):.0f} deg "
                f"cannot press on the {side}. It runs clockwise from ahead: 90 is from the right, 180 from behind."
            )
    square_rad = math.radians(90 * ((SIDES.index(sides[0]) - SIDES.index(sides[1]) + 3) % 4 - 1))
    if case.angle:
        angle = case.angle
    elif len(forces) == 2:
        angle = Measured(cmath.phase(-forces[0] / forces[1]))
    else:
        angle = Measured(square_rad, GUESSED_ANGLE_RAD)
    turn = cmath.rect(1, angle.value)
    if _between(faces[0], -faces[1] * turn) > MAX_FACE_GAP_RAD:
        raise InputError(
            f"angle: at {math.degrees(angle.value):.0f} deg, the {sides[0]} of vehicle 1 cannot touch the {sides[1]} "
            f"of vehicle 2; square on, they meet at {round(math.degrees(square_rad))} deg. The angle is the heading "
            "of vehicle 2, clockwise from that of vehicle 1."
        )
    if len(forces) == 2 and (gap_rad := _between(forces[0], -forces[1] * turn)) > MAX_FORCE_GAP_RAD:
        raise InputError(
            f"force_direction: the two forces must be opposite, but at this angle they miss that by "
            f"{math.degrees(gap_rad):.0f} deg. Correct one, or leave it out."
        )
    return Meeting(angle, sides)
