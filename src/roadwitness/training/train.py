"""Fitting every model, from one seed."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from roadwitness.context.text.guidelines import FORMAT_VERSION
from roadwitness.simulator.rig import Rig
from roadwitness.stored import write_json
from roadwitness.training import dbn, guidelines, som
from roadwitness.training.drives import training_drives
from roadwitness.training.examples import simulated_examples

# A wide and a narrow stereo rig, and one camera. All run at the network's 10 Hz.
RIGS = (
    Rig(imu_hz=20),
    Rig(imu_hz=20, width=1240, fov_deg=82),
    Rig(imu_hz=20, baseline_m=0.15),
    Rig(imu_hz=20, baseline_m=0),
)
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Passes items through, given how many there are and what they are for."""


def train(folder: Path, seed: int, drives: int, progress: Progress = lambda items, *_: items) -> None:
    """Write dbn.json, som.json and guidelines.json."""
    fitted_on = {"source": "simulator", "seed": seed, "drives": drives}
    played = progress(training_drives(seed, drives, RIGS, varied=True), drives, "Drives for the network")
    dbn.fit(simulated_examples(played)).write(folder / "dbn.json", fitted_on)
    played = progress(training_drives(seed, drives, RIGS), drives, "Drives for the map")
    som.fit(som.grids(iter(played), folder / "dbn.json"), seed).write(folder / "som.json", fitted_on)
    write_guidelines(folder)


def write_guidelines(folder: Path) -> None:
    write_json(folder / "guidelines.json", FORMAT_VERSION, asdict(guidelines.fit()))
