"""`train`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from roadwitness.cli.terminal import notes, progress_bar
from roadwitness.errors import printable, writing_to
from roadwitness.results.claims import taken
from roadwitness.training.recorded import find_results

FILES = ("dbn.json", "som.json", "guidelines.json")
NETWORK_KEPT = "Kept the shipped network: too few road users were followed for a second with the vehicle's motion known"
NETWORK_REFITTED = "Refitted the network on {:,} sightings; its Brier score on them went from {:.4f} to {:.4f}"
MAP_KEPT = "Kept the shipped map: the results hold no maneuver and no whole window"


def run_training(out: Path, paths: list[Path], seed: int, drives: int, *, force: bool) -> None:
    present = [name for name in FILES if (out / name).exists()]
    if present and not force:
        raise taken(out, present[0])
    results = find_results(paths)
    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
    from roadwitness.training.refit import refit
    from roadwitness.training.train import train

    with progress_bar() as bar:

        def progress(items: Iterable[Any], count: int, name: str) -> Iterable[Any]:
            return bar.track(items, count, description=name)

        if results:
            examples, grids, briers = refit(out, results, seed, progress)
            network = NETWORK_REFITTED.format(examples, *briers) if examples else NETWORK_KEPT
            done = f"{network}. " + (f"Refitted the map on {grids:,} windows" if grids else MAP_KEPT)
        else:
            train(out, seed, drives, progress)
            done = f"Fitted on {drives} simulated drives"
    usage = f"--set risk.model={out / 'dbn.json'} --set context.model={out / 'som.json'}"
    notes.print(printable(f"{done}. Use with: {usage}"))
