"""What a reader must know about a result: what was assumed, what disagrees, and what would tell more."""

from collections.abc import Iterator

from roadwitness.crash import damage
from roadwitness.crash.case import Case, Party
from roadwitness.crash.classes import CLASSES
from roadwitness.crash.draws import Car, Draws
from roadwitness.crash.outcome import Outcome

UNEQUAL_FORCES = 3.0


def _assumed(party: Party, car: Car) -> Iterator[str]:
    if not party.mass:
        yield f"a mass of {car.body.mass_kg[0]:,.0f} kg"
    if car.stiffness is None:
        yield "a rigid body"
        return
    if not party.damage_width:
        yield f"damage {car.damage_width_m[0]:.1f} m wide"
    if not (party.stiffness_a or party.barrier_speed) and (CLASSES[party.kind].dated or car.side != "front"):
        yield f"the {'side' if car.side in ('left', 'right') else car.side} stiffness of a vehicle of the 1970s or 80s"


def warnings(case: Case, draws: Draws, outcome: Outcome) -> Iterator[str]:
    if outcome.conflicts:
        yield f"The facts disagree: {', '.join(outcome.conflicts)} cannot be squared with the rest. Check the inputs."
    if outcome.is_lower_bound:
        yield "Only a least delta-v is known, so every figure is a lower bound. Measure the crush to close the range."
    if forces := damage.forces_n(draws, draws.direction):
        ratio = float(forces[0][0] / forces[1][0])
        if max(ratio, 1 / ratio) > UNEQUAL_FORCES:
            yield (
                f"The crush of {case.vehicles[ratio < 1].name} implies {max(ratio, 1 / ratio):.1f} times the force "
                "that the other's does, so the two stiffnesses were scaled to agree. Did one ride over the other's "
                "bumper or sill?"
            )
    for party in case.vehicles:
        if party.crush and not any(party.crush.depths_m) and CLASSES[party.kind].faces:
            yield f"{party.name} has no crush, so its energy is the most that leaves none."


def notes(case: Case, draws: Draws, outcome: Outcome) -> Iterator[str]:
    if any(speed is None for speed in outcome.speeds_m_s):
        if any(speed is not None for speed in outcome.speeds_m_s):
            yield "The other speed is left open. Its runout_distance or runout_direction, or the crush, would fix it."
        else:
            yield (
                "Damage tells how fast the vehicles closed, not how fast each went. Any of these would: one speed "
                "(recorded, or 0 for a vehicle that stood), the runout_distance of both, or at an angle their "
                "runout_direction."
            )
    for party, car in zip(case.vehicles, draws.cars, strict=True):
        if party.kind != "barrier" and (assumed := list(_assumed(party, car))):
            yield f"Assumed for {party.name}: {', '.join(assumed)}."
    if not case.angle and any(party.force_direction is None for party in case.vehicles):
        yield "No angle is given, so the damaged faces are taken to have met squarely."
    if not case.situation:
        yield "No situation is given, so there are no fault shares."
