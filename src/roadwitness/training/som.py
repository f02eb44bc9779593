"""Training the self-organising map with MiniSom."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from minisom import MiniSom

from roadwitness.context.history import History
from roadwitness.context.maneuvers import ManeuverParams, Maneuvers
from roadwitness.context.scene import SceneParams, SceneStage
from roadwitness.context.som import COLUMNS, RECENCY, ROWS, SHAPE, Som
from roadwitness.context.stage import ContextParams
from roadwitness.graph import topics
from roadwitness.graph.stage import Stage
from roadwitness.perception.ego.stage import Ego, EgoParams
from roadwitness.perception.tracking.stage import Tracker, TrackerParams
from roadwitness.risk.stage import RiskParams, RiskStage
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.training.drives import collect
from roadwitness.values import Array, nanoseconds

ITERATIONS = 40_000
RADIUS = 4


def grids(drives: Iterator[SimulatedDrive], dbn: Path) -> Array:
    """The grid at each maneuver and at each drive's end. Drives are laid end to end, so each has a history."""
    history, elapsed_ns, found = History(ContextParams().window_s), 0, []
    history.start_ns = SimulatedDrive.start_ns
    for drive in drives:
        stages: list[Stage[Any]] = [
            Ego(EgoParams()),
            Tracker(TrackerParams()),
            RiskStage(RiskParams(model=str(dbn))),
            SceneStage(SceneParams(**drive.settings["scene"])),
            Maneuvers(ManeuverParams()),
        ]
        values = collect(drive, stages, topics.SCENE, topics.MANEUVERS, topics.ROAD_BUMPS)
        for scene in values[topics.SCENE]:
            history.add_scene(_later(scene, elapsed_ns, "stamp_ns"))
        felt = [
            _later(event, elapsed_ns, "stamp_ns", "start_ns", "end_ns")
            for event in values[topics.ROAD_BUMPS] + values[topics.MANEUVERS]
        ]
        for event in felt:
            history.add_felt(event)
        elapsed_ns += nanoseconds(drive.world.duration_s)
        found += [history.grid_at(event) for event in felt]
        found.append(history.grid(SimulatedDrive.start_ns + elapsed_ns))
    return np.array([grid for grid in found if np.isfinite(grid).all()])


def _later(value: Any, by_ns: int, *fields: str) -> Any:
    return replace(value, **{name: getattr(value, name) + by_ns for name in fields})


def fit(examples: Array, seed: int) -> Som:
    data = (examples * RECENCY).reshape(len(examples), -1)
    som = MiniSom(
        ROWS,
        COLUMNS,
        data.shape[1],
        sigma=RADIUS,
        learning_rate=0.3,
        decay_function="linear_decay_to_zero",
        neighborhood_function="bubble",
        sigma_decay_function="linear_decay_to_one",
        random_seed=seed,
    )
    som.random_weights_init(data)
    som.train(data, ITERATIONS, random_order=True)
    return Som(som.get_weights().reshape(SHAPE) / RECENCY)
