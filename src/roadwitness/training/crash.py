"""Fitting the EES and fault networks, and scoring them on held-out folds."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from roadwitness.crash import predictors
from roadwitness.crash.fault import Situation
from roadwitness.crash.networks import FORMAT_VERSION, Network, Networks, grnn, squared_distances
from roadwitness.stored import write_json
from roadwitness.training.crash_collisions import Examples, ees_examples, fault_examples
from roadwitness.training.crash_marquardt import fit_layers
from roadwitness.values import Array

FOLDS, COLLISIONS = 5, 600
KEPT_VARIANCE = 0.999
SPREADS = np.geomspace(0.2, 2.0, 8).tolist()


class Task(NamedTuple):
    predictors: list[str]
    neurons: int
    epochs: int
    raw_spread: float | None = None
    """The GRNN's spread in the predictors' own units. Without one there is PCA, and the spread is fitted."""


class Score(NamedTuple):
    """A value for each fold."""

    r: list[float]
    see: list[float]
    mse: list[float]


TASKS = {
    "ees_paper": Task(predictors.PAPER, 10, 100),
    "ees_scene": Task(predictors.SCENE, 10, 100),
    "fault": Task(predictors.FAULT, 20, 500, 2.5),
}


def _rounded(array: Array, digits: int) -> Any:
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(array).tolist()


def _principal_axes(standard: Array) -> Array:
    _, sizes, axes = np.linalg.svd(standard, full_matrices=False)
    axes = axes[: np.searchsorted(np.cumsum(sizes**2) / (sizes**2).sum(), KEPT_VARIANCE) + 1].T
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])  # The same on every machine.


def fit(task: Task, rows: Array, targets: Array, rng: Generator) -> Network:
    centre, axes = rows.mean(axis=0), np.diag(1 / rows.std(axis=0))
    if task.raw_spread is None:
        axes = axes @ _principal_axes((rows - centre) @ axes)
    inputs = (rows - centre) @ axes
    hidden, output = fit_layers(inputs, targets, task.neurons, task.epochs, rng)
    others2 = squared_distances(inputs, inputs)
    np.fill_diagonal(others2, np.inf)
    return Network(
        predictors=task.predictors,
        centre=_rounded(centre, 8),
        axes=_rounded(axes, 8),
        hidden=_rounded(hidden, 8),
        output=_rounded(output, 8),
        patterns=_rounded(rows, 3),
        targets=_rounded(targets, 3),
        spread=task.raw_spread
        or min(SPREADS, key=lambda s: float(np.linalg.norm(grnn(others2, targets, s) - targets))),
        spread_is_raw=task.raw_spread is not None,
        reach=round(float(np.sqrt(others2.min(axis=1).max())), 4),
        errors=[],
    )


def score(found: Array, targets: Array, folds: Array) -> Score:
    """R is the paper's multiple correlation, the root of 1 - SSE / SST; SEE is the root of the MSE."""
    mse = np.array([np.mean((found - targets)[folds == fold] ** 2) for fold in range(FOLDS)])
    variance = np.array([targets[folds == fold].var(axis=0).mean() for fold in range(FOLDS)])
    return Score(np.sqrt(np.maximum(1 - mse / variance, 0)).tolist(), np.sqrt(mse).tolist(), mse.tolist())


def fit_and_score(task: Task, examples: Examples, rng: Generator) -> tuple[Network, dict[str, Score], Array]:
    """The network on all examples, the held-out scores of its two kinds, and each row's fold."""
    rows, targets, collisions = examples
    folds = rng.permutation(collisions.max() + 1)[collisions] % FOLDS
    found = {kind: np.zeros_like(targets) for kind in ("feed_forward", "grnn")}
    for fold in range(FOLDS):
        held = folds == fold
        network = fit(task, rows[~held], targets[~held], rng)
        found["feed_forward"][held], found["grnn"][held] = network.feed_forward(rows[held]), network.grnn(rows[held])
    errors = [round(float(np.percentile(np.abs(answers - targets), 90)), 3) for answers in found.values()]
    scores = {kind: score(answers, targets, folds) for kind, answers in found.items()}
    return replace(fit(task, rows, targets, rng), errors=errors), scores, folds


def train_networks(situation: Situation, seed: int = 0) -> tuple[Networks, dict[str, dict[str, Score]]]:
    paper, scene, physics_kmh = ees_examples(np.random.default_rng((seed, 0)), COLLISIONS)
    examples = {
        "ees_paper": paper,
        "ees_scene": scene,
        "fault": fault_examples(np.random.default_rng((seed, 1)), situation),
    }
    networks, scores = {}, {}
    for name, task in TASKS.items():
        networks[name], scores[name], folds = fit_and_score(task, examples[name], np.random.default_rng((seed, 2)))
        if name == "ees_scene":
            scores[name]["physics"] = score(physics_kmh, scene.targets, folds)
    rule = situation.roles[0].share, situation.points_per_kmh
    return Networks(networks["ees_paper"], networks["ees_scene"], networks["fault"], *rule), scores


def write_networks(path: Path, networks: Networks) -> None:
    write_json(path, FORMAT_VERSION, asdict(networks))
