"""The `roadwitness` program."""

import sys
from typing import Annotated

import typer

from roadwitness import __version__
from roadwitness.batch.stopping import interruptible
from roadwitness.cli.commands import calibrate, crash, fleet, run, train, vehicle
from roadwitness.errors import DISK_FULL, InputError, printable
from roadwitness.process import prepare_process

TYPER_INTERRUPTED = 130
app = typer.Typer(
    context_settings={"max_content_width": 120},
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (run, vehicle, calibrate, fleet, crash, train):
    app.add_typer(commands.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """What is around the vehicle, what is likely to hit it, and why the driving just changed."""
    if context.invoked_subcommand != "live":  # ROS has its own way with signals.
        context.with_resource(interruptible())


def _explained(error: OSError) -> str:
    if error.errno not in DISK_FULL:
        return str(error)
    where = f" for {error.filename}" if error.filename else ""
    return f"The disk has no room{where}. Free some space, and run the same command again."


def _fail(message: str, status: int) -> None:
    print(f"roadwitness: {printable(message)}", file=sys.stderr)
    sys.exit(status)


def main() -> None:
    prepare_process()
    try:
        app(prog_name="roadwitness")
    except InputError as error:
        _fail(str(error), 2)
    except OSError as error:
        _fail(_explained(error), 1)
    except SystemExit as end:
        if end.code != TYPER_INTERRUPTED:
            raise
        _fail("Interrupted.", 1)
