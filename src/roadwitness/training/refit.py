"""Refitting the shipped network and map on a team's own results, without labels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadwitness.context import som as context_som
from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.risk.network import SHIPPED, Network
from roadwitness.risk.stage import RiskParams, RiskStage
from roadwitness.simulator.conflicts import HARMLESS, PAIRS
from roadwitness.training import dbn, hindsight, som
from roadwitness.training.examples import UNKNOWN, Examples, examples
from roadwitness.training.recorded import recorded
from roadwitness.training.train import RIGS, Progress, write_guidelines
from roadwitness.training.trials import Trial, trials

MAX_FRAMES = 60_000  # Of all results together, which bounds the memory. It is 100 minutes of traffic.
MIN_EXAMPLES = 200
SHIPPED_EXAMPLES = 500  # What each row of a shipped table counts for against the team's own.
STEPS = (0.0, 0.3, 1.0)
GATE_SEEDS = range(7 * 10**9, 7 * 10**9 + 12)


class Refitted(NamedTuple):
    examples: int
    """For the network; 0 when there were too few, and the shipped one was kept."""
    grids: int
    briers: tuple[float, ...]
    """Of intention on those examples, before and after."""


def own_examples(results: Iterable[Path], frames_each: int) -> Examples | None:
    vehicle, parts = RiskParams(), []  # The vehicle's size bears only on collision, which is not refitted.
    for result in results:
        outcomes = hindsight.recorded_outcomes(recorded(result, hindsight.TOPICS))
        if frames := list(islice(examples(outcomes, vehicle.front_m, vehicle.width_m), frames_each)):
            parts.append(Examples.joined(frames))
    return Examples.joined(parts) if parts and sum(dbn.paired(part).sum() for part in parts) >= MIN_EXAMPLES else None


def refit_network(shipped: Network, own: Examples) -> Network:
    """Move each table towards the team's own, as far as that predicts their drives better.

    The collision table stays, since the drives hold no collisions. So does each row that they rarely show.
    """
    fitted, known = dbn.fit_intention(own, shipped.collision), own.travel != UNKNOWN
    sides = np.eye(3)[own.travel[known]]
    counts = {
        "prior": np.array(len(sides)),
        "transition": own.evidence.neighbours[known].sum(axis=0)[:, None],
        "velocity": sides.sum(axis=0),
        "orientation": sides.sum(axis=0),
    }
    network = shipped
    for name, count in counts.items():
        before = getattr(shipped, name)
        change = (count / (count + SHIPPED_EXAMPLES))[..., None] * (getattr(fitted, name) - before)
        candidates = [replace(network, **{name: before + step * change}) for step in STEPS]
        network = min(candidates, key=lambda candidate: dbn.brier(candidate, own))
    return network


def check_on_conflicts(network: Network, tried: Iterable[Trial]) -> None:
    """Refuse a network that misses more conflicts than the shipped one, or warns in more safe cases."""
    shipped, refitted = RiskStage(RiskParams()), RiskStage(RiskParams())
    refitted.network = network
    failures = np.zeros((2, 2), int)
    for trial in tried:
        failures[int(trial.is_conflict)] += [not trial.passed(trial.assess(stage)[1]) for stage in (refitted, shipped)]
    if (failures[:, 0] > failures[:, 1]).any():
        (false, false_before), (late, late_before) = failures
        raise InputError(
            f"The refitted network does worse on the simulated conflicts, so nothing was written: {late} late or "
            f"missed warnings against {late_before}, and {false} false ones against {false_before}. "
            "Check the calibration and mounts that these results were made with."
        )


def refit(folder: Path, results: Sequence[Path], seed: int, progress: Progress) -> Refitted:
    """Write dbn.json, som.json and guidelines.json, or nothing."""
    felt_and_seen = (topics.SCENE, topics.MANEUVERS, topics.ROAD_BUMPS)
    read = progress(results, len(results), "Results for the map")
    grids = np.concatenate([som.recorded_grids(recorded(result, felt_and_seen)) for result in read])
    own = own_examples(progress(results, len(results), "Results for the network"), max(MAX_FRAMES // len(results), 100))
    if own is None and not len(grids):
        raise InputError("These results hold nothing to fit on: no road user, no maneuver, and no window of driving.")

    network = shipped = Network.read(SHIPPED)
    if own:
        network = refit_network(network, own)
        tried = trials([*PAIRS, *HARMLESS], GATE_SEEDS, RIGS[0])
        count = len(GATE_SEEDS) * (2 * len(PAIRS) + len(HARMLESS))
        check_on_conflicts(network, progress(tried, count, "Conflicts for the refitted network"))
    refitted_map = som.refit(grids, context_som.Som.read(context_som.SHIPPED), seed)

    briers = tuple(round(dbn.brier(one, own), 4) for one in (shipped, network)) if own else ()
    done = Refitted(int((own.travel != UNKNOWN).sum()) if own else 0, len(grids), briers)
    fitted_on = {"source": "results", "seed": seed, "results": len(results), **done._asdict()}
    network.write(folder / "dbn.json", fitted_on)
    refitted_map.write(folder / "som.json", fitted_on)
    write_guidelines(folder)
    return done
