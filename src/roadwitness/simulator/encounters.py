"""Random encounters with one road user, from harmless to a crash, on which the urgency of a warning is fitted.

Speeds, gaps, timing and each party's answer are drawn freely, and what comes of them is left to the simulation.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from roadwitness.simulator.manners import braking_in_time, either_side
from roadwitness.simulator.script import (
    EGO_FRONT_M,
    EGO_REAR_M,
    EGO_WIDTH_M,
    LANE_M,
    STEP_S,
    Actor,
    Scenario,
    Script,
    Shift,
    SpeedChange,
)
from roadwitness.values.objects import SIZES

AFTERWARDS_S, FASTEST_M_S = 1.5, 40.0
FOLLOWING = "following"
Parties = tuple[str, Script, list[Actor]]
"""A name, the ego, and the others."""


def _reach_m(label: str) -> float:
    return (EGO_WIDTH_M + SIZES[label].width_m) / 2


def _vehicle(rng: Generator) -> str:
    return str(rng.choice(("car", "truck", "bus", "motorcycle"), p=(0.75, 0.09, 0.04, 0.12)))


def _speed(rng: Generator, least_m_s: float, usual_m_s: float) -> float:
    """Mostly up to the usual, and sometimes a motorway's."""
    return rng.uniform(usual_m_s, FASTEST_M_S) if rng.random() < 0.2 else rng.uniform(least_m_s, usual_m_s)


def _ahead(rng: Generator, label: str, gap_m: float, speed_m_s: float) -> Script:
    """In the lane, or beside it."""
    across_m = (
        rng.normal(0, 0.55) if rng.random() < 0.7 else either_side(rng) * (_reach_m(label) + rng.uniform(0.4, 2.2))
    )
    return Script(EGO_FRONT_M + gap_m + SIZES[label].length_m / 2, across_m, speed_m_s)


def _answered(rng: Generator, ego: Script, other: Actor, meeting_s: float) -> Script:
    earliest_s = max((change.at_s + 0.5 for change in other.script.changes), default=0.0)
    return braking_in_time(ego, other, max(meeting_s - rng.uniform(2.3, 4.5), earliest_s), rng.uniform(1.5, 6))


def _speeding_up(rng: Generator, script: Script, to_m_s: float, meeting_s: float) -> Script:
    rate_m_s2 = max((to_m_s - script.speed_m_s) / rng.uniform(3, 5), 1.5)
    return replace(script, changes=(SpeedChange(meeting_s - rng.uniform(3, 4.5), to_m_s, rate_m_s2),))


def _slower(rng: Generator, meeting_s: float) -> Parties:
    label = str(rng.choice((_vehicle(rng), "cyclist", "pedestrian"), p=(0.65, 0.25, 0.1)))
    paces = {"cyclist": rng.uniform(3, 7), "pedestrian": rng.uniform(0, 1.5)}
    pace = paces.get(label, rng.choice((0.0, rng.uniform(2, 15))))
    ego = Script(speed_m_s=_speed(rng, pace + 2, 24))
    other, chance = Actor(label, _ahead(rng, label, (ego.speed_m_s - pace) * meeting_s, pace)), rng.random()
    if chance < 0.25:
        ego = _answered(rng, ego, other, meeting_s)
    elif chance < 0.33 and pace > 2:
        other = replace(other, script=_speeding_up(rng, other.script, ego.speed_m_s, meeting_s))
    elif chance < 0.48 and abs(across_m := other.script.across_m) < _reach_m(label):
        by_m = across_m - math.copysign(_reach_m(label) + rng.uniform(0.7, 2), across_m)
        ego = replace(ego, shifts=(Shift(meeting_s - rng.uniform(3.6, 5), rng.uniform(3, 4.6), by_m),))
    return "slower", ego, [other]


def _braking(rng: Generator, meeting_s: float) -> Parties:
    """To a stand, or gently as in everyday traffic."""
    label, speed, gentle = _vehicle(rng), _speed(rng, 7, 24), rng.random() < 0.4
    ego, gap_m = Script(speed_m_s=speed), speed * rng.uniform(0.7, 2.2 if gentle else 3) + 1
    rate = rng.uniform(0.9, 2.5) if gentle else rng.uniform(1.5, 7.5)
    lost_m = ego.play(12.0)[0] - replace(ego, changes=(SpeedChange(0.0, 0.0, rate),)).play(12.0)[0]
    at_s = max(meeting_s - float(np.searchsorted(lost_m, gap_m)) * STEP_S, rng.uniform(0, 1))
    change = SpeedChange(at_s, max(speed - rng.uniform(0.7, 8), 0) * gentle, rate)
    other = Actor(label, replace(_ahead(rng, label, gap_m, speed), changes=(change,)))
    if gentle and (speed - change.to_m_s > 2.5 or rng.random() < 0.4):
        ego = replace(ego, changes=(replace(change, at_s=at_s + rng.uniform(0.5, 1.5)),))
    elif not gentle and rng.random() < 0.25:
        ego = _answered(rng, ego, other, meeting_s)
    return FOLLOWING if gentle else "braking", ego, [other]


def _changing_lane(rng: Generator, meeting_s: float) -> Parties:
    """Into the ego's lane, into the next one, as far as the line, or away."""
    label, pace, closing, span_s = _vehicle(rng), _speed(rng, 2, 22), rng.uniform(3, 14), rng.uniform(2.2, 5)
    ego, centre_m, line_m = (
        Script(speed_m_s=pace + closing),
        rng.normal(0, 0.3),
        _reach_m(label) + rng.uniform(0.4, 1.4),
    )
    moves = ((LANE_M, centre_m), (2 * LANE_M, LANE_M + centre_m), (LANE_M, line_m), (centre_m, LANE_M))
    from_m, to_m = (either_side(rng) * np.array(moves[move := rng.choice(4, p=(0.62, 0.15, 0.15, 0.08))])).tolist()
    shift = Shift(meeting_s - span_s - rng.uniform(-0.3, 2) - (move == 3), span_s, to_m - from_m)
    script, chance = (
        replace(_ahead(rng, label, closing * meeting_s, pace), across_m=from_m, shifts=(shift,)),
        rng.random(),
    )
    if chance < 0.1:
        ego = _answered(rng, ego, Actor(label, script), meeting_s)
    elif chance < 0.25:
        script = _speeding_up(rng, script, ego.speed_m_s, meeting_s)
    return "changing lane", ego, [Actor(label, script)]


def _oncoming(rng: Generator, meeting_s: float) -> Parties:
    label, speed, pace = _vehicle(rng), rng.uniform(5, 25), rng.uniform(5, 22)
    script = _ahead(rng, label, (speed + pace) * meeting_s, -pace)
    script = replace(script, across_m=rng.uniform(2.6, 4)) if rng.random() < 0.85 else script
    return "oncoming", Script(speed_m_s=speed), [Actor(label, script, 180)]


def _crossing(rng: Generator, meeting_s: float) -> Parties:
    """Into the ego's way, ahead of it, behind it, or as far as the kerb; sometimes from behind parked cars."""
    paces = {
        "pedestrian": rng.uniform(0.9, 2.8),
        "cyclist": rng.uniform(2.5, 6.5),
        "car": rng.uniform(3, 8),
        "animal": rng.uniform(1, 6),
    }
    label = str(rng.choice(list(paces), p=(0.5, 0.38, 0.08, 0.04)))
    speed, from_side = rng.uniform(4.5, 18 if rng.random() < 0.85 else 28), either_side(rng)
    pace, (length_m, width_m, *_), margin_s = paces[label], SIZES[label], rng.uniform(0.4, 1.6)
    reach_m, chance, meets_m, stop_m = (EGO_WIDTH_M + length_m) / 2, rng.random(), rng.uniform(-0.8, 0.8), -60.0
    if chance < 0.16:
        meets_m = -reach_m - pace * margin_s
    elif chance < 0.32:
        meets_m = reach_m + pace * (margin_s + (EGO_FRONT_M + EGO_REAR_M + width_m) / speed)
    elif chance < 0.52:
        stop_m = max(meets_m + pace * rng.uniform(2, 3.6), reach_m + 0.5)
    start_m, place_m = meets_m + pace * meeting_s, EGO_FRONT_M + speed * meeting_s
    walk = Shift(0.0, (way_m := max(start_m - stop_m, 0.1)) / pace, -from_side * way_m, steady=True)
    actors = [Actor(label, Script(place_m + width_m / 2, from_side * start_m, shifts=(walk,)), -90 * from_side)]
    if rng.random() < 0.2:
        row_m, kerb_m = place_m - rng.uniform(2.8, 5), from_side * rng.uniform(2.5, 3.6)
        actors += [Actor("car", Script(row_m - 5.5 * place, kerb_m)) for place in range(rng.integers(1, 4))]
    return "crossing", Script(speed_m_s=speed), actors


KINDS = {_slower: 0.29, _braking: 0.22, _changing_lane: 0.17, _oncoming: 0.04, _crossing: 0.28}


def encounter(rng: Generator) -> Scenario:
    meeting_s = rng.uniform(4.5, 6.5)
    name, ego, actors = list(KINDS)[rng.choice(len(KINDS), p=list(KINDS.values()))](rng, meeting_s)
    beside = name != "crossing" and abs(actors[0].script.across_m) > _reach_m(actors[0].label)
    bend = ego.speed_m_s * rng.uniform(-2, meeting_s - 3), rng.uniform(-2.7, 2.7) / max(ego.speed_m_s, 7) ** 2
    bends = (bend,) if rng.random() < (0.4 if beside else 0.1) else ()
    return Scenario(name, meeting_s + AFTERWARDS_S, ego, tuple(actors), bends)
