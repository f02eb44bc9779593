"""Training the self-organising map with MiniSom."""

from collections.abc import Iterable, Iterator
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
from roadwitness.graph.topics import Published
from roadwitness.perception.ego.stage import Ego, EgoParams
from roadwitness.perception.tracking.stage import Tracker, TrackerParams
from roadwitness.risk.stage import RiskParams, RiskStage
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.training.drives import collect
from roadwitness.values import Array, nanoseconds

ITERATIONS = 40_000
RADIUS, LEARNING_RATE = 4, 0.3
REFIT_RADIUS, REFIT_LEARNING_RATE, REFIT_PASSES = 1, 0.1, 5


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


def recorded_grids(values: Iterable[Published]) -> Array:
    """From one result's scenes, maneuvers and bumps: the grid at each maneuver and bump, and one for each window.

    What could not be observed is NaN.
    """
    history, window_end_ns, found = History(ContextParams().window_s), 0, []
    for topic, value in values:
        if history.start_ns is None or value.stamp_ns < window_end_ns - 2 * history.window_ns:  # Or time jumped back.
            history = History(ContextParams().window_s)
            history.start_ns = value.stamp_ns if topic is topics.SCENE else value.start_ns
            window_end_ns = value.stamp_ns + history.window_ns
        if topic is not topics.SCENE:
            history.add_felt(value)
            found.append(history.grid_at(value))
            continue
        history.add_scene(value)
        if value.stamp_ns >= window_end_ns:
            found.append(history.grid(value.stamp_ns))
            window_end_ns = value.stamp_ns + history.window_ns
    return np.reshape(found, (-1, *SHAPE[2:]))


def fit(examples: Array, seed: int) -> Som:
    return _trained(examples, None, seed, RADIUS, LEARNING_RATE, ITERATIONS)


def refit(examples: Array, start: Som, seed: int) -> Som:
    """Carry on from `start`. What an example could not observe is taken from its best unit.

    The units are rehearsed as often as the examples, so that calm drives do not wipe out causes they never show.
    """
    if not len(examples):
        return start
    whole = [np.where(np.isnan(grid), start.codebook[start.match(grid)[0]], grid) for grid in examples]
    units = start.codebook.reshape(-1, *SHAPE[2:])
    data = np.concatenate([whole, *[units] * max(len(whole) // len(units), 1)])
    return _trained(data, start, seed, REFIT_RADIUS, REFIT_LEARNING_RATE, min(REFIT_PASSES * len(data), ITERATIONS))


def _trained(examples: Array, start: Som | None, seed: int, radius: float, rate: float, iterations: int) -> Som:
    data = (examples * RECENCY).reshape(len(examples), -1)
    data = np.random.default_rng(seed).permutation(data) if len(data) > iterations else data
    som = MiniSom(
        ROWS,
        COLUMNS,
        data.shape[1],
        sigma=radius,
        learning_rate=rate,
        decay_function="linear_decay_to_zero",
        neighborhood_function="bubble",
        sigma_decay_function="linear_decay_to_one",
        random_seed=seed,
    )
    if start is None:
        som.random_weights_init(data)
    else:  # MiniSom has no setter, but gives its own array.
        som.get_weights()[:] = (start.codebook * RECENCY).reshape(ROWS, COLUMNS, -1)
    som.train(data, iterations, random_order=True)
    return Som(som.get_weights().reshape(SHAPE) / RECENCY)
