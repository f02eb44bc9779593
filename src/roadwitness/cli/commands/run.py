"""`run`, `convert` and `demo`."""

from pathlib import Path
from typing import Annotated

import typer

from roadwitness.cli.options import Config, Force, Model, Scheduler, Seed, Set, Workers, folder

app = typer.Typer()
Video = Annotated[bool, typer.Option("--video", help="Also write an annotated MP4.")]


@app.command()
def run(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Recordings, or folders or zip files of them.")
    ],
    out: Annotated[
        Path,
        typer.Option(
            help="Folder for the result; with several recordings, one folder each under it.",
            parser=folder,
            metavar="DIR",
        ),
    ],
    model: Model = None,
    config: Config = None,
    assignments: Set = None,
    video: Video = False,
    scheduler: Scheduler = None,
    workers: Workers = None,
    force: Force = False,
) -> None:
    """Run the whole graph over recordings."""
    from roadwitness.batch.pool import Where
    from roadwitness.cli.running import run_recordings
    from roadwitness.cli.settings import user_settings

    settings = user_settings(model, config, assignments or [], video=video)
    raise typer.Exit(run_recordings(inputs, out, settings, Where(scheduler, workers), force=force))


@app.command()
def convert(
    recording: Annotated[Path, typer.Argument(metavar="INPUT", help="One recording.")],
    bag: Annotated[Path, typer.Argument(metavar="BAG", help="The folder to make.", parser=folder)],
    config: Config = None,
    assignments: Set = None,
    force: Force = False,
) -> None:
    """Write a recording as a ROS 2 bag of standard sensor topics."""
    from roadwitness.cli.running import run_conversion
    from roadwitness.cli.settings import user_settings

    run_conversion(recording, bag, user_settings(None, config, assignments or []), force=force)


@app.command()
def demo(
    out: Annotated[
        Path | None, typer.Option(help="Keep the result in this folder.", parser=folder, metavar="DIR")
    ] = None,
    model: Model = None,
    config: Config = None,
    assignments: Set = None,
    seed: Seed = 0,
    video: Video = False,
    force: Force = False,
) -> None:
    """Render a simulated drive, and run the whole graph on its pixels."""
    from roadwitness.cli.running import run_demo
    from roadwitness.cli.settings import user_settings

    raise typer.Exit(run_demo(out, seed, user_settings(model, config, assignments or [], video=video), force=force))
