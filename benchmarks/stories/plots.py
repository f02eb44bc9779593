"""What happens in each kind of drive, and its true causes, root first. The driver acts at `at_s`."""

import math
from collections.abc import Callable
from dataclasses import replace

from numpy.random import Generator

from roadwitness.simulator.manners import either_side
from roadwitness.simulator.script import EGO_FRONT_M, LANE_M, Actor, Expected, Scenario, Script, Shift, SpeedChange
from roadwitness.values.objects import SIZES

AFTERWARDS_S = 1.8
Plot = Callable[[Generator, float], Scenario]


def _vehicle(rng: Generator, rear_m: float, script: Script, truck_share: float = 0.15) -> Actor:
    label = "truck" if rng.random() < truck_share else "car"
    return Actor(label, replace(script, along_m=rear_m + SIZES[label].length_m / 2))


def _braking(rng: Generator, at_s: float, speed: float, to_m_s: float = 0.0) -> tuple[Scenario, float]:
    """A drive with hard braking, and where the bumper is when it ends."""
    rate = rng.uniform(4.2, 6.5)
    ego, end_s = Script(speed_m_s=speed, changes=(SpeedChange(at_s, to_m_s, rate),)), at_s + (speed - to_m_s) / rate
    scenario = Scenario("", end_s + AFTERWARDS_S, ego, expected=(Expected("abrupt_stop", at_s),))
    return scenario, ego.along_at(end_s + 0.5) + EGO_FRONT_M


def _steering(name: str, at_s: float, speed: float, *shifts: Shift) -> Scenario:
    end_s = shifts[-1].at_s + shifts[-1].duration_s + AFTERWARDS_S
    return Scenario("", end_s, Script(speed_m_s=speed, shifts=shifts), expected=(Expected(name, at_s),))


def _because(scenario: Scenario, actors: list[Actor], *causes: str) -> Scenario:
    return replace(scenario, actors=tuple(actors), expected=(replace(scenario.expected[0], causes=causes),))


def _behind_a_braking_lead(
    rng: Generator, at_s: float, headway_s: float, reaction_s: float, to_m_s: float = 0.0, trucks: float = 0.15
) -> tuple[Scenario, Actor, float]:
    """The drive, the lead, and where the lead's front is when the drive ends."""
    scenario, _ = _braking(rng, at_s, speed := rng.uniform(10, 16), to_m_s)
    change = SpeedChange(at_s - reaction_s, to_m_s, scenario.ego.changes[0].rate_m_s2 - rng.uniform(0.3, 0.7))
    lead = _vehicle(rng, EGO_FRONT_M + speed * headway_s, Script(0, rng.normal(0, 0.3), speed, (change,)), trucks)
    return scenario, lead, lead.script.along_at(scenario.duration_s) + SIZES[lead.label].length_m / 2


def _light(rng: Generator, along_m: float, red_from_s: float) -> Actor:
    phases = ((-9.0, "green"), (red_from_s - 3, "yellow"), (red_from_s, "red"))
    return Actor("traffic_light", Script(along_m, rng.uniform(-3.6, -2.4)), phases=phases)


def _crosser(rng: Generator, label: str, along_m: float, pace: float, in_lane_s: float, from_s: float) -> Actor:
    """Sets off at `from_s`, and is in the middle of the lane at `in_lane_s`."""
    side, start_m = either_side(rng), pace * (in_lane_s - from_s)
    walk = Shift(from_s, (start_m + 12) / pace, -side * (start_m + 12), steady=True)
    return Actor(label, Script(along_m + SIZES[label].width_m / 2, side * start_m, shifts=(walk,)), -90 * side)


def _queue(rng: Generator, tail_m: float, crawl: float, end_s: float) -> list[Actor]:
    """Two rows across three lanes, whose tail is at `tail_m` at `end_s`."""
    return [
        _vehicle(rng, tail_m - crawl * end_s + 10 * row + rng.uniform(0, 2), Script(0, lane * LANE_M, crawl))
        for row in (0, 1)
        for lane in (-1, 0, 1)
    ]


def lead_brakes(rng: Generator, at_s: float) -> Scenario:
    scenario, lead, _ = _behind_a_braking_lead(rng, at_s, rng.uniform(1.5, 2.2), rng.uniform(0.7, 1.2))
    return _because(scenario, [lead], "lead_braking")


def tailgated_lead_brakes(rng: Generator, at_s: float) -> Scenario:
    scenario, lead, _ = _behind_a_braking_lead(rng, at_s, rng.uniform(0.65, 0.8), rng.uniform(0.5, 0.6))
    return _because(scenario, [lead], "lead_braking", "lead_close")


def slow_vehicle(rng: Generator, at_s: float) -> Scenario:
    crawl = rng.choice((0.0, rng.uniform(2, 5)))
    scenario, stop_m = _braking(rng, at_s, rng.uniform(11, 17), crawl)
    rear_m = stop_m + rng.uniform(2.5, 6) - crawl * (scenario.duration_s - AFTERWARDS_S + 0.5)
    return _because(scenario, [_vehicle(rng, rear_m, Script(0, rng.normal(0, 0.3), crawl))], "lead_closing")


def _crossing(label: str, paces: tuple[float, float], cause: str) -> Plot:
    def plot(rng: Generator, at_s: float) -> Scenario:
        scenario, stop_m = _braking(rng, at_s, speed := rng.uniform(8, 13))
        along_m = stop_m + rng.uniform(2, 5)
        meeting_s = (along_m - EGO_FRONT_M) / speed + rng.uniform(-0.3, 0.3)
        other = _crosser(rng, label, along_m, rng.uniform(*paces), meeting_s, max(at_s - rng.uniform(1.2, 3), 0))
        return _because(scenario, [other], cause)

    return plot


def pedestrian_in_the_lane(rng: Generator, at_s: float) -> Scenario:
    scenario, stop_m = _braking(rng, at_s, rng.uniform(8, 13))
    person = Actor("pedestrian", Script(stop_m + rng.uniform(2, 5), rng.uniform(-0.7, 0.7)))
    return _because(scenario, [person], "pedestrian")


def _merging(rng: Generator, at_s: float, speed: float, side: int, gap_m: float, closing: float) -> Actor:
    """Is about half way into the lane, `gap_m` ahead, at `at_s`."""
    span_s = rng.uniform(2.4, 3.2)
    merge = Shift(at_s - span_s * rng.uniform(0.45, 0.6), span_s, -side * LANE_M)
    return _vehicle(rng, EGO_FRONT_M + gap_m + closing * at_s, Script(0, side * LANE_M, speed - closing, (), (merge,)))


def cut_in(rng: Generator, at_s: float) -> Scenario:
    speed, closing = rng.uniform(14, 24), rng.uniform(3.5, 6)
    scenario, _ = _braking(rng, at_s, speed, speed - closing - 3)
    return _because(scenario, [_merging(rng, at_s, speed, either_side(rng), rng.uniform(9, 15), closing)], "cut_in")


def _signal(cause: str) -> Plot:
    def plot(rng: Generator, at_s: float) -> Scenario:
        scenario, stop_m = _braking(rng, at_s, rng.uniform(9, 15))
        along_m, seen_s = stop_m + rng.uniform(3, 12), at_s - rng.uniform(0.8, 1.5)
        light = _light(rng, along_m, seen_s + 3 * (cause == "yellow_light"))
        return _because(scenario, [Actor("stop_sign", light.script) if cause == "stop_sign" else light], cause)

    return plot


def queue(rng: Generator, at_s: float) -> Scenario:
    scenario, stop_m = _braking(rng, at_s, rng.uniform(11, 16), crawl := rng.uniform(1.5, 3))
    cars = _queue(rng, stop_m + rng.uniform(3, 6), crawl, scenario.duration_s - AFTERWARDS_S + 0.5)
    return _because(scenario, cars, "congestion", "lead_closing")


def _behind_a_car(rng: Generator, at_s: float, crawl: float = 0.0) -> tuple[Scenario, Actor, float, float]:
    """At a usual distance, and low enough to see past. The last is when it starts to brake."""
    scenario, lead, front_m = _behind_a_braking_lead(
        rng, at_s, rng.uniform(1.5, 1.9), rng.uniform(0.7, 1.1), crawl, trucks=0
    )
    return scenario, lead, front_m, lead.script.changes[0].at_s


def _chain(root: str) -> Plot:
    """The lead brakes for something, and the ego for the lead."""

    def plot(rng: Generator, at_s: float) -> Scenario:
        crawl = rng.uniform(1.5, 3) * (root == "congestion")
        scenario, lead, front_m, lead_s = _behind_a_car(rng, at_s, crawl)
        light = _light(rng, front_m + rng.uniform(3, 8), lead_s - rng.uniform(0.6, 1.0))
        actors = {
            "red_light": [light],
            "stop_sign": [Actor("stop_sign", light.script)],
            "pedestrian_crossing": [
                _crosser(rng, "pedestrian", front_m + 2.5, rng.uniform(1.2, 2), lead_s + 2.2, max(lead_s - 1.5, 0))
            ],
            "congestion": _queue(rng, front_m + 3, crawl, scenario.duration_s),
        }[root]
        return _because(scenario, [lead, *actors], root, "lead_braking")

    return plot


def _swerve_round(label: str, pace: float, cause: str) -> Plot:
    def plot(rng: Generator, at_s: float) -> Scenario:
        speed, wide = rng.uniform(9, 14), label == "car"
        span_s = rng.uniform(1.5, 1.7) + 0.3 * wide
        along_m = EGO_FRONT_M + (speed - pace) * (at_s + span_s) + SIZES[label].length_m / 2
        other = Actor(label, Script(along_m, -rng.uniform(0.5, 1.0), pace))
        return _because(_steering("swerving", at_s, speed, Shift(at_s, span_s, 1.7 + 0.7 * wide)), [other], cause)

    return plot


def swerve_from_a_cut_in(rng: Generator, at_s: float) -> Scenario:
    speed, side = rng.uniform(14, 22), either_side(rng)
    scenario = _steering("swerving", at_s, speed, Shift(at_s, rng.uniform(1.8, 2.0), -side * 2.6))
    return _because(scenario, [_merging(rng, at_s, speed, side, rng.uniform(8, 12), rng.uniform(2.5, 4))], "cut_in")


def _lead_stops_for(root: str) -> Plot:
    def plot(rng: Generator, at_s: float) -> Scenario:
        scenario, lead, front_m, lead_s = _behind_a_car(rng, at_s)
        light = _light(rng, front_m + rng.uniform(3, 8), lead_s + rng.uniform(2, 2.4))
        rider = _crosser(rng, "cyclist", front_m + 2.5, rng.uniform(3, 4.5), lead_s + 2.2, max(lead_s - 1.5, 0))
        return _because(scenario, [lead, rider if root == "cyclist" else light], root, "lead_braking")

    return plot


def swerve_from_a_crossing_pedestrian(rng: Generator, at_s: float) -> Scenario:
    speed, span_s = rng.uniform(9, 14), rng.uniform(1.5, 1.7)
    along_m, from_s = EGO_FRONT_M + speed * (at_s + span_s), max(at_s - rng.uniform(1.2, 3), 0)
    person = _crosser(rng, "pedestrian", along_m, rng.uniform(1.1, 1.8), at_s + span_s + 0.6, from_s)
    away = Shift(at_s, span_s, -math.copysign(1.9, person.script.across_m))
    return _because(_steering("swerving", at_s, speed, away), [person], "pedestrian_crossing")


def swerve_from_a_braking_lead(rng: Generator, at_s: float) -> Scenario:
    speed = rng.uniform(12, 18)
    braking = SpeedChange(at_s - rng.uniform(0.9, 1.3), 0, rng.uniform(4, 6))
    lead = _vehicle(rng, EGO_FRONT_M + speed * rng.uniform(1.5, 2), Script(0, -rng.uniform(0, 0.4), speed, (braking,)))
    return _because(_steering("swerving", at_s, speed, Shift(at_s, rng.uniform(1.9, 2.1), 2.8)), [lead], "lead_braking")


def needless_swerve(rng: Generator, at_s: float) -> Scenario:
    return _steering("swerving", at_s, rng.uniform(10, 18), Shift(at_s, 1.5, either_side(rng) * rng.uniform(1.3, 1.6)))


def pothole(rng: Generator, at_s: float) -> Scenario:
    return _because(replace(needless_swerve(rng, at_s), bumps_s=(at_s - rng.uniform(0.3, 0.6),)), [], "road_bump")


def calm(rng: Generator, at_s: float) -> Scenario:
    return Scenario("", at_s + 3.5, Script(speed_m_s=rng.uniform(10, 18)))


def needless_skid(rng: Generator, at_s: float) -> Scenario:
    steady = Script(speed_m_s=rng.uniform(12, 18))
    return Scenario("", at_s + 1.6 + AFTERWARDS_S, steady, skids_s=(at_s,), expected=(Expected("side_slip", at_s),))


def skid_in_rain(rng: Generator, at_s: float) -> Scenario:
    return _because(replace(needless_skid(rng, at_s), weather="rain"), [], "weather")


def needless_braking(rng: Generator, at_s: float) -> Scenario:
    return _braking(rng, at_s, rng.uniform(10, 18), rng.uniform(0, 4))[0]


def needless_weaving(rng: Generator, at_s: float) -> Scenario:
    side = either_side(rng)
    swings = (Shift(at_s + 1.7 * n, 1.7, side * (-1) ** n * 1.2) for n in range(3))
    return _steering("weaving", at_s, rng.uniform(10, 18), *swings)


def needless_turn(rng: Generator, at_s: float) -> Scenario:
    speed = rng.uniform(8, 11)
    curvature = either_side(rng) * rng.uniform(4.4, 5.5) / speed**2
    length_m = math.pi / 2 / abs(curvature)
    bends, end_s = ((speed * at_s, curvature), (speed * at_s + length_m, 0.0)), at_s + (length_m + 8) / speed
    return Scenario("", end_s + 1, Script(speed_m_s=speed), (), bends, expected=(Expected("sharp_turn", at_s),))


def needless_acceleration(rng: Generator, at_s: float) -> Scenario:
    ego = Script(speed_m_s=rng.uniform(3, 6), changes=(SpeedChange(at_s, 13, rng.uniform(3.6, 4.5)),))
    return Scenario("", at_s + 2.6 + AFTERWARDS_S, ego, expected=(Expected("harsh_acceleration", at_s),))


def needless_jerk(rng: Generator, at_s: float) -> Scenario:
    speed = rng.uniform(10, 18)
    ego = Script(speed_m_s=speed, changes=(SpeedChange(at_s, speed - 1.5, 40), SpeedChange(at_s + 0.5, speed, 40)))
    return Scenario("", at_s + 1 + AFTERWARDS_S, ego, expected=(Expected("severe_jerk", at_s),))


_NAMED = (lead_brakes, tailgated_lead_brakes, slow_vehicle, cut_in, queue, pothole, skid_in_rain, needless_braking)
_BAD = (needless_swerve, needless_weaving, needless_turn, needless_acceleration, needless_jerk, needless_skid)
TUNED_ON: dict[str, Plot] = {plot.__name__: plot for plot in _NAMED + _BAD} | {
    "pedestrian_crosses": _crossing("pedestrian", (1.1, 2.2), "pedestrian_crossing"),
    "cyclist_crosses": _crossing("cyclist", (3, 4.5), "cyclist"),
    "red_light": _signal("red_light"),
    "yellow_light": _signal("yellow_light"),
    "stop_sign": _signal("stop_sign"),
    "red_light_then_lead": _chain("red_light"),
    "pedestrian_then_lead": _chain("pedestrian_crossing"),
    "swerve_round_a_cyclist": _swerve_round("cyclist", 4.0, "cyclist"),
}
TUNED_ON |= {plot.__name__: plot for plot in (pedestrian_in_the_lane, swerve_from_a_cut_in)} | {
    "car_from_a_side_road": _crossing("car", (3.5, 5.5), "cut_in"),
    "stop_sign_then_lead": _chain("stop_sign"),
    "queue_then_lead": _chain("congestion"),
    "swerve_round_a_pedestrian": _swerve_round("pedestrian", 1.2, "pedestrian"),
    "swerve_round_a_car": _swerve_round("car", 0.0, "lead_closing"),
}
HELD_OUT: dict[str, Plot] = {
    plot.__name__: plot for plot in (swerve_from_a_crossing_pedestrian, swerve_from_a_braking_lead)
} | {f"{root}_then_lead": _lead_stops_for(root) for root in ("yellow_light", "cyclist")}
