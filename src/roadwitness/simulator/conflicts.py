"""Conflicts after the Euro NCAP families, each with a near miss that is safe, and traffic that is harmless.

The other party is always the first actor. No network is fitted on these scenarios.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from roadwitness.simulator.manners import braking_in_time, either_side
from roadwitness.simulator.script import (
    EGO_FRONT_M,
    EGO_REAR_M,
    EGO_WIDTH_M,
    LANE_M,
    PEDAL_TIME_S,
    STEP_S,
    Actor,
    Scenario,
    Script,
    Shift,
    SpeedChange,
)
from roadwitness.values.objects import SIZES

KM_H = 1 / 3.6
MEETING_S, DURATION_S = 6.0, 8.0
CAR = SIZES["car"]


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    onset_s: float = 0.0
    """When the other party begins what makes the conflict; nothing shows before."""


Pair = tuple[Case, Case]
"""A conflict and its safe twin."""


def _car(gap_m: float, across_m: float, speed_m_s: float = 0.0) -> Script:
    return Script(EGO_FRONT_M + gap_m + CAR.length_m / 2, across_m, speed_m_s)


def _case(name: str, ego: Script, *actors: Actor, onset_s: float = 0.0) -> Case:
    return Case(Scenario(name, DURATION_S, ego, actors), onset_s)


def _beside(rng: Generator, label: str = "car") -> float:
    """An offset that leaves 0.6 to 1.3 m between the two sides."""
    return (EGO_WIDTH_M + SIZES[label].width_m) / 2 + rng.uniform(0.6, 1.3)


def _in_time(rng: Generator, ego: Script, lead: Script) -> Script:
    """The driver starts to brake 2.6 to 3.2 s before the impact, just hard enough to stay 2 to 4 m behind."""
    return braking_in_time(ego, Actor("car", lead), MEETING_S - rng.uniform(2.6, 3.2), rng.uniform(2, 4))


def _steady_lead(rng: Generator, name: str, speed_m_s: float, lead_m_s: float) -> Pair:
    ego, lead = Script(speed_m_s=speed_m_s), _car((speed_m_s - lead_m_s) * MEETING_S, rng.uniform(-0.9, 0.9), lead_m_s)
    overtaking = Shift(
        MEETING_S - rng.uniform(4, 4.6), rng.uniform(3.5, 4.5), LANE_M * (-1 if lead.across_m > 0 else 1)
    )
    twins = {
        "passed closely": (ego, replace(lead, across_m=either_side(rng) * _beside(rng))),
        "driver brakes": (_in_time(rng, ego, lead), lead),
        "driver changes lane": (replace(ego, shifts=(overtaking,)), lead),
    }
    twist = str(rng.choice(list(twins)))
    return _case(name, ego, Actor("car", lead)), _case(twist, twins[twist][0], Actor("car", twins[twist][1]))


def stationary_lead(rng: Generator) -> Pair:
    return _steady_lead(rng, "stationary", rng.uniform(20, 80) * KM_H, 0.0)


def slower_lead(rng: Generator) -> Pair:
    return _steady_lead(rng, "slower", rng.uniform(35, 80) * KM_H, 20 * KM_H)


def braking_lead(rng: Generator) -> Pair:
    """Both at 50 km/h, 12 to 40 m apart; the lead brakes to a stand at 2 to 6 m/s²."""
    speed, gap_m, rate = 50 * KM_H, rng.uniform(12, 40), rng.uniform(2, 6)
    ego, lead = Script(speed_m_s=speed), _car(gap_m, rng.uniform(-0.5, 0.5), speed)
    lost_m = ego.play(10.0)[0] - replace(ego, changes=(SpeedChange(0.0, 0.0, rate),)).play(10.0)[0]
    onset_s = max(MEETING_S - float(np.searchsorted(lost_m, gap_m)) * STEP_S, 0.0)
    lead = replace(lead, changes=(SpeedChange(onset_s, 0.0, rate),))
    twins = {
        "in the next lane": (ego, replace(lead, across_m=either_side(rng) * _beside(rng))),
        "lead only slows": (ego, replace(lead, changes=(SpeedChange(onset_s, speed - gap_m / 15, rate / 2),))),
    }
    if onset_s < MEETING_S - 3.2 - PEDAL_TIME_S:  # Otherwise no driver could answer before a warning is due.
        twins["driver brakes"] = (_in_time(rng, ego, lead), lead)
    twist = str(rng.choice(list(twins)))
    conflict = _case("braking", ego, Actor("car", lead), onset_s=onset_s)
    return conflict, _case(twist, twins[twist][0], Actor("car", twins[twist][1]))


def _crosser(label: str, speed_m_s: float, side: int, pace_m_s: float, meets_m: float, stop_m: float = -50.0) -> Actor:
    """Comes from `side`, and is still `meets_m` short of the lane's centre when the bumper gets there."""
    start_m = meets_m + pace_m_s * MEETING_S
    walk = Shift(0.0, (start_m - stop_m) / pace_m_s, -side * (start_m - stop_m), steady=True)
    along_m = EGO_FRONT_M + speed_m_s * MEETING_S + SIZES[label].width_m / 2
    return Actor(label, Script(along_m, side * start_m, shifts=(walk,)), -90 * side)


def _crossing(rng: Generator, label: str, pace_m_s: float, side: int, *, obstructed: bool = False) -> Pair:
    """The twin crosses 0.5 to 1 s before or behind the vehicle, or stops at the kerb 2.2 to 3 s before it comes."""
    speed, reach_m = rng.uniform(20, 60) * KM_H, (EGO_WIDTH_M + SIZES[label].length_m) / 2
    ego, margin_s, meets_m = Script(speed_m_s=speed), rng.uniform(0.5, 1), rng.uniform(-0.45, 0.45)
    passing_s = (EGO_FRONT_M + EGO_REAR_M + SIZES[label].width_m) / speed
    twins = {
        "crosses ahead": (-reach_m - pace_m_s * margin_s,),
        "crosses behind": (reach_m + pace_m_s * (margin_s + passing_s),),
        "stops at the kerb": (meets_m, meets_m + pace_m_s * rng.uniform(2.2, 3)),
    }
    twist = str(rng.choice(list(twins)))
    row_m = speed * MEETING_S - 1 - CAR.length_m
    parked = [Actor("car", _car(row_m - 5.2 * place, side * 2.8)) for place in range(2 * obstructed)]
    name = "from behind parked cars" if obstructed else "in the open"
    return (
        _case(name, ego, _crosser(label, speed, side, pace_m_s, meets_m), *parked),
        _case(twist, ego, _crosser(label, speed, side, pace_m_s, *twins[twist]), *parked),
    )


def crossing_pedestrian(rng: Generator) -> Pair:
    """Walking from the near side, in the open or from behind parked cars, or running from the far side."""
    pace_km_h, side, obstructed = ((5, -1, False), (5, -1, False), (5, -1, True), (8, 1, False))[rng.integers(4)]
    return _crossing(rng, "pedestrian", pace_km_h * KM_H * rng.uniform(0.85, 1.15), side, obstructed=obstructed)


def crossing_cyclist(rng: Generator) -> Pair:
    return _crossing(rng, "cyclist", rng.uniform(10, 20) * KM_H, either_side(rng))


def cut_in(rng: Generator) -> Pair:
    """A slower car changes into the lane, and is hit up to 1.5 s after it has finished."""
    speed, closing, side = rng.uniform(50, 100) * KM_H, rng.uniform(15, 40) * KM_H, either_side(rng)
    span_s = rng.uniform(2.5, 4)
    merge = Shift(MEETING_S - span_s - rng.uniform(0, 1.5), span_s, -side * LANE_M)
    ego, other = (
        Script(speed_m_s=speed),
        replace(_car(closing * MEETING_S, side * LANE_M, speed - closing), shifts=(merge,)),
    )
    matching = SpeedChange(MEETING_S - rng.uniform(3.2, 4), speed, max(closing / 4, 2.0))
    twins = {
        "into the next lane": replace(other, across_m=2 * side * LANE_M),
        "drifts to the line": replace(other, shifts=(replace(merge, by_m=side * (_beside(rng) - LANE_M)),)),
        "speeds up": replace(other, changes=(matching,)),
    }
    twist = str(rng.choice(list(twins)))
    return _case("cut-in", ego, Actor("car", other), onset_s=merge.at_s), _case(twist, ego, Actor("car", twins[twist]))


def _on_bend(rng: Generator, name: str, speed_m_s: float, from_s: float, *actors: Actor) -> Case:
    """A bend taken at 0.3 to 2.5 m/s² sideways, from that second on."""
    bend = (speed_m_s * from_s, either_side(rng) * rng.uniform(0.3, 2.5) / speed_m_s**2)
    return Case(Scenario(name, DURATION_S, Script(speed_m_s=speed_m_s), actors, (bend,)))


def parked_on_bend(rng: Generator) -> Case:
    speed = rng.uniform(25, 70) * KM_H
    parked = Actor("car", _car(speed * MEETING_S, -_beside(rng)))
    return _on_bend(rng, "parked", speed, rng.uniform(1, 2.5), parked)


def oncoming(rng: Generator) -> Case:
    speed, other, across_m = rng.uniform(25, 80) * KM_H, rng.uniform(25, 80) * KM_H, rng.uniform(2.9, 3.7)
    cars = [Actor("car", _car((speed + other) * at_s, across_m, -other), 180) for at_s in (MEETING_S, MEETING_S + 1.5)]
    return _on_bend(rng, "oncoming", speed, rng.choice((rng.uniform(1, 2.5), 99.0)), *cars)


def overtaken_cyclist(rng: Generator) -> Case:
    """At the edge of the lane, or far enough into it that the driver moves over."""
    speed, pace, across_m = rng.uniform(30, 70) * KM_H, rng.uniform(12, 22) * KM_H, -rng.uniform(1, 2.5)
    over = Shift(MEETING_S - rng.uniform(4, 4.6), 3.5, max(_beside(rng, "cyclist") + across_m, 0.0))
    cyclist = Actor("cyclist", Script(EGO_FRONT_M + (speed - pace) * MEETING_S, across_m, pace))
    return _case("cyclist", Script(speed_m_s=speed, shifts=(over,)), cyclist)


def gentle_braking(rng: Generator) -> Case:
    """The lead's brake lights come on about a second ahead, and both slow at 1 to 2 m/s²."""
    speed, rate, at_s = rng.uniform(30, 70) * KM_H, rng.uniform(0.9, 2), rng.uniform(2, 3)
    slowing = SpeedChange(at_s, max(speed - rng.uniform(2, 8), 0), rate)
    lead = replace(_car(speed * rng.uniform(0.9, 1.6) + 2, 0, speed), changes=(slowing,))
    ego = Script(speed_m_s=speed, changes=(replace(slowing, at_s=at_s + rng.uniform(0.6, 1)),))
    return _case("following", ego, Actor("car", lead))


def late_kerb_stop(rng: Generator) -> Case:
    """Walks on a collision course until 1 to 1.9 s before the vehicle comes."""
    speed, pace, kerb_m = rng.uniform(20, 60) * KM_H, rng.uniform(1.2, 1.6), rng.uniform(1.7, 2.3)
    return _case("late stop", Script(speed_m_s=speed), _crosser("pedestrian", speed, -1, pace, 0.0, kerb_m))


def parked_at_bend_entry(rng: Generator) -> Case:
    """May stand dead ahead until the driver turns in, 1 to 2.5 s before it."""
    speed = rng.uniform(25, 70) * KM_H
    parked = Actor("car", _car(speed * MEETING_S, -_beside(rng)))
    return _on_bend(rng, "parked", speed, MEETING_S - rng.uniform(1, 2.5), parked)


PAIRS: dict[str, Callable[[Generator], Pair]] = {
    family.__name__: family
    for family in (stationary_lead, slower_lead, braking_lead, crossing_pedestrian, crossing_cyclist, cut_in)
}
HARMLESS: dict[str, Callable[[Generator], Case]] = {
    family.__name__: family for family in (parked_on_bend, oncoming, overtaken_cyclist, gentle_braking)
}
# Safe, but the same as a conflict until about when its warning is due. They show what timely warnings cost.
UNDECIDABLE: dict[str, Callable[[Generator], Case]] = {
    family.__name__: family for family in (late_kerb_stop, parked_at_bend_entry)
}


def cases(family: str, seed: int) -> tuple[Case, ...]:
    """A conflict and its twin, or one safe case."""
    rng = np.random.default_rng((seed, *family.encode()))
    return PAIRS[family](rng) if family in PAIRS else ((HARMLESS | UNDECIDABLE)[family](rng),)
