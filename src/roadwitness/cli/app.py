"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from roadwitness import __version__
from roadwitness.errors import InputError, printable, require_extra
from roadwitness.recordings.limits import MAX_IMAGE_PIXELS

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

Model = Annotated[
    str | None,
    typer.Option(help="Hub name, or a .pt, .onnx, OpenVINO or transformers model. Default: YOLO11n, else DETR."),
]
Config = Annotated[Path | None, typer.Option(help="A ROS 2 parameter file.")]
Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="STAGE.NAME=VALUE", help="Set a parameter; repeatable.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace a finished result.")]
Seed = Annotated[int, typer.Option(min=0, max=4000, help="Seed of the simulator.")]


def _folder(text: str) -> Path:
    if not text.strip():
        raise typer.BadParameter("the folder's name is empty")
    return Path(text)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """What is around the vehicle, what is likely to hit it, and why the driving just changed."""


@app.command()
def run(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Recordings, or folders or zip files of them.")
    ],
    out: Annotated[
        Path,
        typer.Option(
            help="Folder for the result; with several recordings, one folder each under it.",
            parser=_folder,
            metavar="DIR",
        ),
    ],
    model: Model = None,
    config: Config = None,
    assignments: Set = None,
    force: Force = False,
) -> None:
    """Run the whole graph over recordings."""
    from roadwitness.cli.running import run_recordings, user_settings

    raise typer.Exit(run_recordings(inputs, out, user_settings(model, config, assignments or []), force=force))


@app.command()
def convert(
    recording: Annotated[Path, typer.Argument(metavar="INPUT", help="One recording.")],
    bag: Annotated[Path, typer.Argument(metavar="BAG", help="The folder to make.", parser=_folder)],
    config: Config = None,
    assignments: Set = None,
    force: Force = False,
) -> None:
    """Write a recording as a ROS 2 bag of standard sensor topics."""
    from roadwitness.cli.running import run_conversion, user_settings

    run_conversion(recording, bag, user_settings(None, config, assignments or []), force=force)


@app.command()
def demo(
    out: Annotated[Path | None, typer.Option(help="Keep the result in this folder.")] = None,
    model: Model = None,
    config: Config = None,
    assignments: Set = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Render a simulated drive, and run the whole graph on its pixels."""
    from roadwitness.cli.running import run_demo, user_settings

    raise typer.Exit(run_demo(out, seed, user_settings(model, config, assignments or []), force=force))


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


def main() -> None:
    # Frames are the unit of parallel work, and the matrices are tiny: BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_IMAGE_PIXELS))  # Refused before it is decoded.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="roadwitness")
    except (InputError, OSError) as error:
        print(f"roadwitness: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
