"""Scripted drives whose causes are known. None of them is among those on which the shipped models are fitted."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import Scenario
from stories.bystanders import bystanders, painted
from stories.plots import HELD_OUT, TUNED_ON, calm

TUNING_SEED, MEASURING_SEED, HELD_OUT_SEED = 40_000_000, 50_000_000, 60_000_000
RIGS = (Rig(), Rig(gps_hz=1), Rig(baseline_m=0.15, gps_hz=1), Rig(baseline_m=0, gps_hz=1))
BLIND_SHARE, BEND_SHARE, RAIN_SHARE = 0.06, 0.25, 0.08


class Story(NamedTuple):
    scenario: Scenario
    rig: Rig
    seed: int
    at_s: float
    cast: int
    """How many of the actors take part in the plot. The rest are bystanders."""
    camera: str

    @property
    def causes(self) -> tuple[str, ...]:
        """Root first. A camera that cannot see leaves only what is felt or given."""
        scripted = self.scenario.expected[0].causes
        return tuple(name for name in scripted if self.camera == "clear" or name in ("road_bump", "weather"))

    @property
    def factors(self) -> set[str]:
        return {self.scenario.expected[0].maneuver, *self.causes}

    @property
    def attribution(self) -> str:
        return "unknown" if self.camera != "clear" else "surroundings" if self.causes else "no_cause_seen"


def story(kind: str, seed: int) -> Story:
    rng = np.random.default_rng(seed)
    at_s = rng.uniform(2, 5)
    scenario = (TUNED_ON | HELD_OUT | {"calm": calm})[kind](rng, at_s)
    actors = [painted(rng, actor) for actor in (*scenario.actors, *bystanders(rng, scenario, at_s))]
    bend = ((-100.0, rng.uniform(-0.7, 0.7) / max(scenario.ego.speed_m_s, 13) ** 2),)
    bends = scenario.bends or (bend if rng.random() < BEND_SHARE else ())
    weather = "rain" if rng.random() < RAIN_SHARE and not scenario.skids_s else scenario.weather
    camera = str(rng.choice(("absent", "dark", "blocked"))) if rng.random() < BLIND_SHARE else "clear"
    whole = replace(scenario, name=kind, actors=tuple(actors), bends=bends, weather=weather)
    return Story(whole, RIGS[rng.integers(len(RIGS))], seed, at_s, len(scenario.actors), camera)


def stories(count: int, *, tuning: bool = False) -> list[Story]:
    """The kinds in turn. Measuring has seeds of its own."""
    return _in_turn(list(TUNED_ON), count, TUNING_SEED if tuning else MEASURING_SEED)


def held_out_stories(count: int) -> list[Story]:
    """Of kinds that are not among the tuning drives."""
    return _in_turn(list(HELD_OUT), count, HELD_OUT_SEED)


def _in_turn(kinds: list[str], count: int, seed: int) -> list[Story]:
    return [story(kinds[number % len(kinds)], seed + number) for number in range(count)]


def calm_stories(count: int, *, tuning: bool = False) -> list[Story]:
    """Bystanders alone, and no maneuver."""
    return [story("calm", (TUNING_SEED if tuning else MEASURING_SEED) - 1 - number) for number in range(count)]
