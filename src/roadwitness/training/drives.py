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


def training_drives(seed: int, count: int, rigs: Sequence[Rig], *, displaced: bool = False) -> Iterator[SimulatedDrive]:
    """The families in turn, with a driver who reacts in half of the drives.

    When `displaced`, the other party is moved sideways in most of the rest, which gives glancing hits and close shaves.
    """
    for number in range(count):
        rng = np.random.default_rng(own_seed := seed * SEEDS_PER_RUN + number)
        reacts, rig = rng.random() < 0.5, rigs[int(rng.integers(len(rigs)))]
        scenario = random_scenario(list(FAMILIES)[number % len(FAMILIES)], own_seed, reacts=reacts)
        if displaced and not reacts and scenario.actors and rng.random() < 0.7:
            scenario = _displaced(scenario, rng.uniform(-2, 2))
        yield SimulatedDrive(scenario, rig, seed=own_seed)


def _displaced(scenario: Scenario, by_m: float) -> Scenario:
    other, *rest = scenario.actors
    script = replace(other.script, across_m=other.script.across_m + by_m)
    return replace(scenario, actors=(replace(other, script=script), *rest))


def collect(drive: SimulatedDrive, stages: Sequence[Stage[Any]], *wanted: Topic[Any]) -> dict[Topic[Any], list[Any]]:
    """Everything published on the wanted topics."""
    runner, values = OfflineRunner(stages, workers=1), defaultdict(list)
    runner.bus.listen(lambda topic, value: values[topic].append(value), *wanted)
    runner.run(drive.samples())
    return values


def tracked(drive: SimulatedDrive) -> list[Tracks]:
    return collect(drive, [Ego(EgoParams()), Tracker(TrackerParams())], topics.TRACKS)[topics.TRACKS]
