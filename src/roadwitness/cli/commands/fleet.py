"""`fleet`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from roadwitness.cli.options import Config, Force, Scheduler, Set, Workers, folder

app = typer.Typer()


class MethodName(str, Enum):
    statistics = "statistics"
    paper = "paper"


@app.command()
def fleet(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="GPS logs, bags or results, or folders or zip files of them."),
    ],
    out: Annotated[Path, typer.Option(help="Folder for the tables and the report.", parser=folder, metavar="DIR")],
    time_zone: Annotated[
        str, typer.Option("--time-zone", "--timezone", metavar="ZONE", help="Of the days, such as Europe/Madrid.")
    ] = "UTC",
    drivers: Annotated[
        str,
        typer.Option(
            metavar="RULE",
            help="Who drove, where no column says: auto, folder, file, or a regular expression with one group.",
        ),
    ] = "auto",
    model: Annotated[
        Path | None, typer.Option(help="Score against an earlier result's model.json, instead of fitting one.")
    ] = None,
    method: Annotated[
        MethodName | None, typer.Option(help="Default: statistics. `paper` is the published baseline.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Abnormality from which a trip, day or driver is flagged. Default: 1.5.")
    ] = None,
    config: Config = None,
    assignments: Set = None,
    scheduler: Scheduler = None,
    workers: Workers = None,
    force: Force = False,
) -> None:
    """Find abnormal driving in GPS logs, by minute, trip, day and driver."""
    from roadwitness.batch.fleet import Options
    from roadwitness.batch.pool import Where
    from roadwitness.cli.fleets import judge_fleet, with_settings

    options = Options(method.value if method else None, model, threshold, time_zone.strip(), drivers)
    options = with_settings(options, config, assignments or [])
    raise typer.Exit(judge_fleet(paths, out, options, Where(scheduler, workers), force=force))
