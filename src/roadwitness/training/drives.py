"""Running stages over simulated drives."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from roadwitness.graph import topics
from roadwitness.graph.offline import OfflineRunner
from roadwitness.graph.stage import Stage
from roadwitness.graph.topics import Topic
from roadwitness.perception.ego.stage import Ego, EgoParams
from roadwitness.perception.tracking.stage import Tracker, TrackerParams
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.scenarios import FAMILIES, random_scenario
from roadwitness.simulator.script import Scenario
from roadwitness.values.objects import Tracks

SEEDS_PER_RUN = 1_000_000  # Training with seed n uses scenario seeds from n times this on.


def training_drives(seed: int, count: int, rigs: Sequence[Rig], *, varied: bool = False) -> Iterator[SimulatedDrive]:
    """The families in turn, with a driver who reacts in half of the drives.

    When `varied`, the road users keep less neatly to the script, which the network must not learn to rely on.
    """
    for number in range(count):
        rng = np.random.default_rng(own_seed := seed * SEEDS_PER_RUN + number)
        reacts, rig = rng.random() < 0.5, rigs[int(rng.integers(len(rigs)))]
        scenario = random_scenario(list(FAMILIES)[number % len(FAMILIES)], own_seed, reacts=reacts)
        if varied and scenario.actors:
            scenario = _varied(scenario, rng, reacts=reacts)
        yield SimulatedDrive(scenario, rig, seed=own_seed)


def _varied(scenario: Scenario, rng: np.random.Generator, *, reacts: bool) -> Scenario:
    """Gives glancing hits and close shaves, and cars that keep their lane while their neighbours leave it."""
    other, *rest = scenario.actors
    if not reacts and rng.random() < 0.7:
        other = replace(other, script=replace(other.script, across_m=other.script.across_m + rng.uniform(-2, 2)))
    rest = [replace(actor, script=replace(actor.script, shifts=())) if rng.random() < 0.35 else actor for actor in rest]
    return replace(scenario, actors=(other, *rest))


def collect(drive: SimulatedDrive, stages: Sequence[Stage[Any]], *wanted: Topic[Any]) -> dict[Topic[Any], list[Any]]:
    """Everything published on the wanted topics."""
    runner, values = OfflineRunner(stages, workers=1), defaultdict(list)
    runner.bus.listen(lambda topic, value: values[topic].append(value), *wanted)
    runner.run(drive.samples())
    return values


def tracked(drive: SimulatedDrive) -> list[Tracks]:
    return collect(drive, [Ego(EgoParams()), Tracker(TrackerParams())], topics.TRACKS)[topics.TRACKS]
