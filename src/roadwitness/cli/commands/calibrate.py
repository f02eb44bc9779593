"""`calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from roadwitness.cli.options import Config, Set, folder
from roadwitness.errors import InputError, printable

calibrate = typer.Typer(no_args_is_help=True, help="Calibrate cameras from a checkerboard, and mounts from a drive.")
app = typer.Typer()
app.add_typer(calibrate, name="calibrate")

MIN_SQUARE_MM, MAX_SQUARE_MM = 2, 1000
Corners = Annotated[str, typer.Option(metavar="9x6", help="The board's inner corners, across and down.")]
Fisheye = Annotated[bool, typer.Option("--fisheye", help="For a lens wider than about 110 degrees.")]
OutFile = Annotated[Path, typer.Option(metavar="FILE", help="The YAML file to write.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an earlier calibration.")]


def _tell(lines: list[str]) -> None:
    for line in lines:
        print(printable(line))


@calibrate.command()
def camera(
    source: Annotated[Path, typer.Argument(help="A folder of pictures, a video or a bag of the board.")],
    board: Corners,
    out: OutFile,
    fisheye: Fisheye = False,
    force: Force = False,
) -> None:
    """One camera's lens, as a camera_calibration file."""
    from roadwitness.calibration.board import Board
    from roadwitness.calibration.jobs import camera_job

    _tell(camera_job(source, Board.parse(board), out, fisheye=fisheye, force=force))


@calibrate.command()
def stereo(
    left: Annotated[Path, typer.Argument(help="The left camera's pictures or video; or both cameras' in one.")],
    board: Corners,
    square_mm: Annotated[float, typer.Option(help="The side of one square, measured on the print.")],
    out: Annotated[Path, typer.Option(metavar="DIR", parser=folder, help="The folder for left.yaml and right.yaml.")],
    right: Annotated[Path | None, typer.Argument(help="Left out for a bag, or for side-by-side pictures.")] = None,
    fisheye: Fisheye = False,
    force: Force = False,
) -> None:
    """Both lenses of a stereo rig and its baseline, as two camera_calibration files."""
    from roadwitness.calibration.board import Board
    from roadwitness.calibration.jobs import stereo_job

    if not MIN_SQUARE_MM <= square_mm <= MAX_SQUARE_MM:
        raise InputError(f"--square-mm is {square_mm:g}. It takes millimetres, {MIN_SQUARE_MM} to {MAX_SQUARE_MM}.")
    _tell(stereo_job(left, right, Board.parse(board, square_mm / 1000), out, fisheye=fisheye, force=force))


@calibrate.command()
def drive(
    recording: Annotated[Path, typer.Argument(metavar="INPUT", help="One recording of ordinary driving.")],
    out: OutFile,
    config: Config = None,
    assignments: Set = None,
    force: Force = False,
) -> None:
    """The camera's pitch and yaw, and the IMU's mount and delay, as a ROS 2 parameter file."""
    from roadwitness.calibration.jobs import drive_job
    from roadwitness.cli.settings import user_settings

    _tell(drive_job(recording, user_settings(None, config, assignments or []), out, force=force))
