"""The `roadwitness` program."""

import sys
from typing import Annotated

import typer

from roadwitness import __version__
from roadwitness.cli.commands import calibrate, crash, fleet, run, train, vehicle
from roadwitness.errors import InputError, printable
from roadwitness.process import prepare_process

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in (run, vehicle, calibrate, fleet, crash, train):
    app.add_typer(commands.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """What is around the vehicle, what is likely to hit it, and why the driving just changed."""


def main() -> None:
    prepare_process()
    try:
        app(prog_name="roadwitness")
    except (InputError, OSError) as error:
        print(f"roadwitness: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
