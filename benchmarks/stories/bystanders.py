"""Road users and signals that are in plain view when the driver acts, and have nothing to do with it."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from roadwitness.simulator.script import EGO_FRONT_M, LANE_M, Actor, Scenario, Script, Shift, SpeedChange


def bystanders(rng: Generator, scenario: Scenario, at_s: float) -> list[Actor]:
    """Two to four, each 12 to 40 m ahead at `at_s` unless it is innocent only by being further."""
    speed, bumper_m = scenario.ego.speed_m_s, scenario.ego.along_at(at_s) + EGO_FRONT_M
    # The edges of all the room that the ego and the traffic in the plot take up.
    across_m = np.concatenate([scenario.ego.play(scenario.duration_s)[1], _lanes_in_use_m(scenario)])
    right_m, left_m = min(across_m.min(), 0), max(across_m.max(), 0)

    def at(across_m: float, pace: float = 0.0, ahead_m: float = 0.0, **more: tuple) -> Script:
        return Script(bumper_m + (ahead_m or rng.uniform(12, 40)) - pace * at_s, across_m, pace, **more)

    def light(script: Script, colour: str) -> Actor:
        return Actor("traffic_light", script, phases=((0, colour),))

    side = int(rng.choice((-1, 1)))
    leaving = Shift(at_s - 1.5, 5, -7, steady=True)
    slowing = SpeedChange(at_s - rng.uniform(0.5, 1.2), 0, rng.uniform(3, 5))
    choices = [
        Actor("pedestrian", at(right_m - rng.uniform(3.0, 5.0), rng.choice((0, -1.3, 1.3)))),
        Actor("pedestrian", at(right_m - 2.2, shifts=(leaving,)), -90),
        Actor("cyclist", at(right_m - rng.uniform(2.9, 3.6), rng.uniform(3, 6))),
        Actor(str(rng.choice(("car", "car", "truck"))), at(right_m - rng.uniform(3.0, 3.8))),
        Actor(str(rng.choice(("car", "car", "truck"))), at(left_m + LANE_M, -rng.uniform(7, 14)), 180),
        Actor("car", at(left_m + LANE_M, speed, changes=(slowing,))),
    ]
    if not any(actor.label in ("traffic_light", "stop_sign") for actor in scenario.actors):
        side_road = at(side * rng.uniform(10, 14), ahead_m=rng.uniform(25, 45))
        choices += [
            light(at(right_m - 3, ahead_m=rng.uniform(20, 45)), "green"),
            light(side_road, "red") if rng.random() < 0.6 else Actor("stop_sign", side_road),
        ]
    if not scenario.actors:
        onward = max(speed, 13.0)
        late = Shift(at_s + 1.2, 6, 9, steady=True)
        choices += [
            Actor("car", at(rng.normal(0, 0.3), onward, onward * rng.uniform(2, 3) + (onward - speed) * at_s)),
            Actor("pedestrian", at(right_m - 4.5, ahead_m=onward * 7, shifts=(late,)), 90),
        ]
    return [choices[n] for n in rng.choice(len(choices), rng.integers(2, 5), replace=False)]


def _lanes_in_use_m(scenario: Scenario) -> list[float]:
    vehicles = (actor for actor in scenario.actors if actor.label in ("car", "truck") and actor.facing_deg == 0)
    return [actor.script.across_m for actor in vehicles]


def painted(rng: Generator, actor: Actor) -> Actor:
    blue, green, red = np.clip(rng.integers(40, 220) + rng.integers(-45, 45, 3), 0, 255).tolist()
    return replace(actor, colour=(blue, green, red))
