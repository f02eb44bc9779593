"""`train`."""

from pathlib import Path
from typing import Annotated

import typer

from roadwitness.cli.options import Force, Seed
from roadwitness.errors import require_extra

app = typer.Typer()


@app.command()
def train(
    out: Annotated[Path, typer.Option(help="Folder for dbn.json, som.json and guidelines.json.")],
    seed: Seed = 0,
    drives: Annotated[int, typer.Option(min=18, max=100_000, help="Simulated drives to fit on.")] = 900,
    force: Force = False,
) -> None:
    """Fit the risk network and the map on the simulator. The defaults give the shipped models."""
    require_extra("train", "roadwitness train", "pgmpy", "minisom", "sklearn")
    from roadwitness.cli.training import run_training

    run_training(out, seed, drives, force=force)
