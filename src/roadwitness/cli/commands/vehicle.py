"""`live`, `view`, `model` and `doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from roadwitness.cli.options import Config, Force, Model, Set, folder
from roadwitness.errors import InputError

app = typer.Typer()
PROFILE_HELP = "pi_dashcam, stereo_rig, or a parameter file of your own."
Profile = Annotated[str, typer.Argument(metavar="PROFILE", help=PROFILE_HELP)]
Rate = Annotated[float | None, typer.Option(min=0.01, max=100, help="Speed, as a multiple of real time.")]
Switch = bool | None


def _assignments(given: list[str] | None, options: dict[str, object]) -> list[str]:
    return [*(given or ()), *(f"{name}={value}" for name, value in options.items() if value is not None)]


@app.command(context_settings={"allow_extra_args": True})
def live(
    context: typer.Context,
    profile: Profile,
    replay: Annotated[
        Path | None, typer.Option(metavar="INPUT", help="Play a recording in place of the sensors.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="A folder from `roadwitness model`; with --replay, any detector.")
    ] = None,
    rate: Rate = None,
    loop: Annotated[Switch, typer.Option("--loop", help="Repeat the recording.")] = None,
    record: Annotated[Switch, typer.Option(help="Start the recorder. Default: as the profile says.")] = None,
    foxglove: Annotated[Switch, typer.Option(help="Serve Foxglove. Default: on ws://127.0.0.1:8765.")] = None,
    separate: Annotated[Switch, typer.Option("--separate", help="Give each node a process of its own.")] = None,
    config: Config = None,
    assignments: Set = None,
) -> None:
    """Run the ROS 2 graph. ROS's own arguments go last, after `-- --ros-args`."""
    from roadwitness.cli.live import run_live

    if (rate or loop) and not (replay or any(text.startswith("replay.") for text in assignments or ())):
        raise InputError("--rate and --loop go with --replay.")
    options: dict[str, object] = {"replay.recording": replay, "replay.rate": rate, "replay.loop": loop}
    options |= {"detector.model": model, "live.record": record, "live.foxglove": foxglove, "live.separate": separate}
    run_live(profile, config, _assignments(assignments, options), context.args)


@app.command()
def view(
    result: Annotated[Path, typer.Argument(metavar="DIR", help="A result, or a drive or clip of the recorder.")],
    rate: Rate = 1.0,
    start: Annotated[float, typer.Option(min=0, help="Seconds into the recording at which to start.")] = 0.0,
    host: Annotated[str | None, typer.Option(help="Address to listen on. Default: this machine alone.")] = None,
    port: Annotated[int | None, typer.Option(help="Default: 8765.")] = None,
) -> None:
    """Serve a result to Foxglove, in a loop."""
    from roadwitness.cli.live import run_view

    run_view(result, rate or 1.0, start, _assignments([], {"foxglove.host": host, "foxglove.port": port}))


@app.command()
def model(
    profile: Profile,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", parser=folder, help="The folder to make. Default: where `live` looks on this computer."
        ),
    ] = None,
    model: Model = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Of the camera's images. Default: the profile's.")
    ] = None,
    config: Config = None,
    assignments: Set = None,
    force: Force = False,
) -> None:
    """Prepare a detector for a vehicle, which then needs neither torch nor a network."""
    from roadwitness.cli.live import run_model

    run_model(profile, config, _assignments(assignments, {"detector.model": model}), size, out, force=force)


@app.command()
def doctor(
    profile: Annotated[str, typer.Argument(metavar="[PROFILE]", help=PROFILE_HELP)] = "pi_dashcam",
    model: Annotated[str | None, typer.Option(help="A folder from `roadwitness model`.")] = None,
    config: Config = None,
    assignments: Set = None,
) -> None:
    """Check ROS, the devices, the calibration and the detector, and say what to fix."""
    from roadwitness.cli.live import run_doctor

    raise typer.Exit(run_doctor(profile, config, _assignments(assignments, {"detector.model": model})))
