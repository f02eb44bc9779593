"""`train`."""

from pathlib import Path
from typing import Annotated

import typer

from roadwitness.cli.options import Force, Seed, folder
from roadwitness.errors import InputError, require_extra

DRIVES = 900
app = typer.Typer()


@app.command()
def train(
    out: Annotated[
        Path, typer.Option(help="Folder for dbn.json, som.json and guidelines.json.", parser=folder, metavar="DIR")
    ],
    results: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RESULT]...", help="Results of `run` to refit the shipped models on."),
    ] = None,
    seed: Seed = 0,
    drives: Annotated[
        int | None, typer.Option(min=18, max=100_000, help=f"Simulated drives to fit on. Default: {DRIVES}.")
    ] = None,
    force: Force = False,
) -> None:
    """Fit the risk network and the map: on your own results, or on the simulator, which gives the shipped models."""
    if results and drives:
        raise InputError("--drives is for fitting on the simulator. Leave it out when you give results.")
    require_extra("train", "roadwitness train", "pgmpy", "minisom", "sklearn")
    from roadwitness.cli.training import run_training

    run_training(out, results or [], seed, drives or DRIVES, force=force)
