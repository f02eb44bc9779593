"""Families of random scenarios: conflicts and their near misses, ordinary traffic, and bad driving."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from roadwitness.simulator.manners import either_side
from roadwitness.simulator.script import EGO_FRONT_M, LANE_M, Actor, Expected, Scenario, Script, Shift, SpeedChange
from roadwitness.values.objects import SIZES

EVENT_S = 7.0
"""When a family's ego would reach its conflict, or starts its maneuver."""
DURATION_S = 12.0
Family = Callable[[Generator, bool], Scenario]
"""Makes a scenario in which the driver reacts to what happens, or does not."""


def _paint(rng: Generator) -> tuple[int, int, int]:
    blue, green, red = np.clip(rng.integers(40, 220) + rng.integers(-45, 45, 3), 0, 255).tolist()
    return blue, green, red


def _vehicle(rng: Generator, rear_m: float, script: Script) -> Actor:
    label = "truck" if rng.random() < 0.15 else "car"
    return Actor(label, replace(script, along_m=rear_m + SIZES[label].length_m / 2), colour=_paint(rng))


def _stop_short(speed_m_s: float, arrival_s: float, rate_m_s2: float) -> SpeedChange:
    """Braking that ends 2.5 m before the place that the bumper would have reached at `arrival_s`."""
    return SpeedChange(arrival_s - speed_m_s / (2 * rate_m_s2) - 2.5 / speed_m_s - 0.25, 0.0, rate_m_s2)


def _braking(name: str, speed_m_s: float, change: SpeedChange | None, actors: list[Actor], *causes: str) -> Scenario:
    ego = Script(speed_m_s=speed_m_s, changes=(change,) if change else ())
    expected = (Expected("abrupt_stop", change.at_s, causes),) if change else ()
    return Scenario(name, DURATION_S, ego, tuple(actors), expected=expected)


def slower_lead(rng: Generator, reacts: bool) -> Scenario:
    """A car that stands or crawls in the lane, or just beside it."""
    speed, lead_speed = rng.uniform(10, 20), rng.choice((0.0, rng.uniform(2, 5)))
    across_m = rng.normal(0, 0.4) if reacts or rng.random() < 0.6 else either_side(rng) * rng.uniform(2.4, 3.5)
    lead = _vehicle(rng, EGO_FRONT_M + (speed - lead_speed) * EVENT_S, Script(0, across_m, lead_speed))
    change = replace(_stop_short(speed - lead_speed, EVENT_S, rng.uniform(4.2, 6.5)), to_m_s=lead_speed)
    return _braking("slower_lead", speed, change if reacts else None, [lead], "lead_closing")


def braking_lead(rng: Generator, reacts: bool) -> Scenario:
    speed, rate = rng.uniform(9, 22), rng.uniform(3.5, 6)
    braking = SpeedChange(EVENT_S - 2.5, 0.0, rate)
    lead = _vehicle(rng, EGO_FRONT_M + speed * rng.uniform(1.3, 2), Script(0, rng.normal(0, 0.3), speed, (braking,)))
    change = SpeedChange(braking.at_s + rng.uniform(0.7, 1.0), 0.0, rate + 0.6)
    return _braking("braking_lead", speed, change if reacts else None, [lead], "lead_braking")


def crossing(rng: Generator, reacts: bool) -> Scenario:
    """Someone crosses: into the ego's way, just ahead of it, just behind it, or only as far as the kerb."""
    label, pace = (("pedestrian", rng.uniform(1, 2.2)), ("cyclist", rng.uniform(3, 5)), ("car", rng.uniform(4, 8)))[
        rng.choice(3, p=(0.6, 0.25, 0.15))
    ]
    speed, side, lead_in_s = rng.uniform(7, 14), either_side(rng), rng.uniform(3, 5)
    twist = "meets" if reacts else rng.choice(("meets", "meets", "clears", "late", "stops"))
    clear_m = 1.5 + SIZES[label].length_m / 2 + rng.uniform(0, 2)
    at_arrival_m = {"clears": -clear_m, "late": clear_m + pace * 5 / speed}.get(twist, rng.uniform(-0.8, 0.8))
    start_m = at_arrival_m + pace * lead_in_s
    travel_m = max(start_m - clear_m - 0.5, 0.5) if twist == "stops" else start_m + 12
    walk = Shift(EVENT_S - lead_in_s, travel_m / pace, -side * travel_m, steady=True)
    script = Script(EGO_FRONT_M + speed * EVENT_S + SIZES[label].width_m / 2, side * start_m, shifts=(walk,))
    change = _stop_short(speed, EVENT_S, rng.uniform(4.2, 6.5)) if reacts else None
    cause = {"pedestrian": "pedestrian_crossing", "cyclist": "cyclist", "car": "cut_in"}[label]
    return _braking("crossing", speed, change, [Actor(label, script, -90 * side, _paint(rng))], cause)


def cut_in(rng: Generator, reacts: bool) -> Scenario:
    speed, closing, side = rng.uniform(13, 25), rng.uniform(4.5, 7), either_side(rng)
    arrival_s = EVENT_S + (0 if reacts or rng.random() < 0.6 else 8)
    merge = Shift(EVENT_S - rng.uniform(3.4, 4), rng.uniform(2.5, 3.2), -side * LANE_M)
    other = _vehicle(rng, EGO_FRONT_M + closing * arrival_s, Script(0, side * LANE_M, speed - closing, shifts=(merge,)))
    change = SpeedChange(merge.at_s + 1.8, speed - closing - 2, rng.uniform(4.5, 6))
    return _braking("cut_in", speed, change if reacts else None, [other], "cut_in")


def signal(rng: Generator, reacts: bool) -> Scenario:
    """A late stop for a red light or a stop sign, or a green light driven through."""
    speed = rng.uniform(9, 14)
    place = Script(EGO_FRONT_M + speed * EVENT_S + 4, -3.0)
    change = _stop_short(speed, EVENT_S, rng.uniform(4, 6)) if reacts else None
    if reacts and rng.random() < 0.35:
        return _braking("signal", speed, change, [Actor("stop_sign", place)], "stop_sign")
    phases = ((0.0, "green"), (EVENT_S - 6, "yellow"), (EVENT_S - 3.5, "red"))
    light = Actor("traffic_light", place, phases=phases if reacts else phases[:1])
    return _braking("signal", speed, change, [light], "red_light")


def queue(rng: Generator, reacts: bool) -> Scenario:
    """Slow traffic in every lane, which the ego joins late or in good time."""
    speed, crawl = rng.uniform(10, 15), rng.uniform(1.5, 3)
    tail_m = EGO_FRONT_M + (speed - crawl) * EVENT_S
    cars = [
        _vehicle(rng, tail_m + 10 * row + rng.uniform(0, 2), Script(0, lane * LANE_M, crawl))
        for row in (0, 1)
        for lane in (-1, 0, 1)
    ]
    change = replace(_stop_short(speed - crawl, EVENT_S, rng.uniform(4, 6) if reacts else 1.5), to_m_s=crawl)
    scenario = _braking("queue", speed, change, cars, "congestion", "lead_closing")
    return scenario if reacts else replace(scenario, expected=())


def traffic(rng: Generator, reacts: bool) -> Scenario:
    """Nothing dangerous: a bend, oncoming cars, a cyclist at the edge, and cars ahead that go round an obstacle."""
    speed = rng.uniform(6, 16)
    actors = [
        Actor("car", Script(rng.uniform(60, 280), LANE_M, -rng.uniform(7, 15)), 180, _paint(rng)) for _ in range(2)
    ]
    actors.append(
        Actor("cyclist", Script(rng.uniform(20, 60), -rng.uniform(2.0, 2.6), rng.uniform(3, 5)), 0, _paint(rng))
    )
    at_s, sideways_m = rng.uniform(2, 6), either_side(rng) * LANE_M
    for place in range(rng.integers(0, 4)):
        change = Shift(at_s - 0.6 * place, rng.uniform(3, 4.5), sideways_m)
        script = Script(0, rng.normal(0, 0.4), speed + 0.5, shifts=(change,) if reacts else ())
        actors.append(_vehicle(rng, EGO_FRONT_M + 1.4 * speed + 11 * place, script))
    curvature = either_side(rng) * rng.uniform(0, 2.2) / speed**2
    bends = ((rng.uniform(0, 60), curvature), (rng.uniform(70, 120), rng.choice((0.0, -curvature))))
    return Scenario("traffic", DURATION_S, Script(speed_m_s=speed), tuple(actors), bends)


def obstacle_swerve(rng: Generator, reacts: bool) -> Scenario:
    """The ego meets a cyclist or a pedestrian at the edge of its lane, and goes round abruptly or smoothly."""
    speed, (label, pace) = rng.uniform(9, 14), (("cyclist", 4.0), ("pedestrian", 1.2))[rng.integers(2)]
    other = Actor(label, Script(EGO_FRONT_M + (speed - pace) * EVENT_S, -rng.uniform(0.6, 1.1), pace), 0, _paint(rng))
    span_s = rng.uniform(1.5, 1.7) if reacts else 4.0
    at_s = EVENT_S - span_s + (0.1 if reacts else -1.0)
    shifts = (Shift(at_s, span_s, 1.7), Shift(EVENT_S + 1.4, 4.0, -1.7))
    expected = (Expected("swerving", at_s, (label,)),) if reacts else ()
    return Scenario("obstacle_swerve", DURATION_S, Script(speed_m_s=speed, shifts=shifts), (other,), expected=expected)


def bad_driving(rng: Generator, reacts: bool) -> Scenario:
    """One maneuver with nothing ahead to force it. When the driver `reacts`, it is to rain or a pothole."""
    speed, side, at_s = rng.uniform(10, 18), either_side(rng), EVENT_S - 3
    steady = Script(speed_m_s=speed)
    base = Scenario("bad_driving", DURATION_S, steady)
    swerve = replace(steady, shifts=(Shift(at_s, 1.5, side * rng.uniform(1.3, 1.8)),))
    if reacts:
        if rng.random() < 0.5:
            return replace(base, skids_s=(at_s,), weather="rain", expected=(Expected("side_slip", at_s, ("weather",)),))
        return replace(base, ego=swerve, bumps_s=(at_s - 0.4,), expected=(Expected("swerving", at_s, ("road_bump",)),))
    curvature = side * rng.uniform(4.2, 5.5) / speed**2
    dab = (SpeedChange(at_s, speed - 1.5, 40.0), SpeedChange(at_s + 0.5, speed, 40.0))
    choices = {
        "abrupt_stop": replace(base, ego=replace(steady, changes=(SpeedChange(at_s, 2.0, rng.uniform(4, 7)),))),
        "harsh_acceleration": replace(base, ego=Script(speed_m_s=3.0, changes=(SpeedChange(at_s, speed, 3.8),))),
        "swerving": replace(base, ego=swerve),
        "weaving": replace(
            base,
            ego=replace(steady, shifts=tuple(Shift(at_s - 2 + 1.8 * n, 1.8, side * (-1) ** n * 1.3) for n in range(4))),
        ),
        "sharp_turn": replace(
            base, bends=((speed * at_s, curvature), (speed * at_s + math.pi / 2 / abs(curvature), 0.0))
        ),
        "side_slip": replace(base, skids_s=(at_s,)),
        "severe_jerk": replace(base, ego=replace(steady, changes=dab)),
    }
    name = str(rng.choice(list(choices)))
    return replace(choices[name], expected=(Expected(name, at_s - 2 * (name == "weaving")),))


FAMILIES: dict[str, Family] = {
    family.__name__: family
    for family in (slower_lead, braking_lead, crossing, cut_in, signal, queue, traffic, obstacle_swerve, bad_driving)
}


def random_scenario(family: str, seed: int, *, reacts: bool) -> Scenario:
    """One of a family, with parked cars and people on the pavement who play no part."""
    rng = np.random.default_rng((seed, list(FAMILIES).index(family)))
    scenario = FAMILIES[family](rng, reacts)
    kerb_m = -1.5 * LANE_M - 1.2 if family in ("cut_in", "queue") else -rng.uniform(3.3, 3.8)
    parked = [Actor("car", Script(rng.uniform(15, 150), kerb_m), colour=_paint(rng)) for _ in range(rng.integers(0, 4))]
    walkers = [
        Actor(
            "pedestrian",
            Script(rng.uniform(20, 120), rng.choice((kerb_m - 2, 7.0)), rng.choice((0, -1.3, 1.3))),
            colour=_paint(rng),
        )
        for _ in range(rng.integers(0, 3))
    ]
    return replace(scenario, actors=(*scenario.actors, *parked, *walkers))
