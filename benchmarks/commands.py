"""Time and memory of the commands besides `run` and `live`, on a small and a large input.

python benchmarks/commands.py [--keep FOLDER_FOR_THE_INPUTS] [--repeats 3]

Larger fleets are in fleet.py. The drives and the checkpoint are those in ../shared.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import fleet
import numpy as np
import recordings
from measure import MODEL, SHARED, heading, row
from watching import watched

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from helpers import write_video
from known_rigs import left_and_right, shoot

DRIVE = SHARED / "data/kitti-raw/2011_09_26/2011_09_26_drive_0009_sync"
PREPARE = ("model", "stereo_rig", "--model", MODEL, "--size", "1242x375")
OPTIONS = {"doctor": {"statuses": (0, 1)}, "view": {"until": "Foxglove"}}  # A desk has no sensors, which is a fault.


def make_inputs(folder: Path) -> None:
    folder.mkdir(parents=True)
    subprocess.run([sys.executable, SHARED / "tools/long_drive.py", DRIVE, folder / "long"], check=True)
    recordings.csv(folder / "hour", 3600)
    fleet.write(folder / "fleet", 1, 1, iso=False)
    boards = [np.dstack([picture] * 3) for picture in shoot(left_and_right()[:1])[0]]
    for name, each in (("few", 1), ("many", 130)):
        write_video(folder / f"{name}.mp4", [board for board in boards for _ in range(each)])
    rows = (f"{n},{mass + n} kg,front,30 cm\n" for n in range(1000) for mass in (900, 1200))
    (folder / "claims.csv").write_text("case,mass,side,crush\n" + "".join(rows))
    watched(*PREPARE, "--out", folder / "model")
    for name, drive in (("short_bag", DRIVE), ("long_bag", long_drive(folder))):
        watched("convert", drive, folder / name)


def long_drive(inputs: Path) -> Path:
    return next(inputs.glob("long/**/*_sync"))


def cases(inputs: Path, out: Path) -> Iterator[tuple[str, tuple[object, ...]]]:
    board = ("--board", "9x6", "--out", out)
    yield "", ("--help",)
    yield "KITTI, 51 stereo frames", ("convert", DRIVE, out)
    yield "KITTI, 1,000 stereo frames", ("convert", long_drive(inputs), out)
    yield "CSV, an hour at 100 Hz", ("convert", inputs / "hour.csv", out)
    yield "camera, 14 frames", ("calibrate", "camera", inputs / "few.mp4", *board)
    yield "camera, 1,820 frames", ("calibrate", "camera", inputs / "many.mp4", *board)
    yield "drive, 51 frames", ("calibrate", "drive", DRIVE, "--out", out)
    yield "drive, 1,000 frames", ("calibrate", "drive", long_drive(inputs), "--out", out)
    yield "One case", ("crash", "equal_arm_junction", "--out", out)
    yield "1,000 cases", ("crash", inputs / "claims.csv", "--out", out)
    yield "78 real trips", ("fleet", SHARED / "data/gps-trips", "--out", out)
    yield "1 million fixes", ("fleet", inputs / "fleet", "--out", out)
    yield "Cached", (*PREPARE, "--out", out)
    yield "stereo_rig, no sensors attached", ("doctor", "stereo_rig", "--model", inputs / "model")
    yield "51 frames, until it serves", ("view", inputs / "short_bag", "--port", 18765)
    yield "1,000 frames, until it serves", ("view", inputs / "long_bag", "--port", 18765)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        inputs, out = options.keep or Path(scratch, "inputs"), Path(scratch, "out")
        if not inputs.exists():
            make_inputs(inputs)
        heading("Command", "Input", f"Seconds, median of {options.repeats}", "Memory, MB")
        for name, arguments in cases(inputs, out) if options.repeats else ():
            runs = []
            for _ in range(options.repeats):
                runs.append(watched(*arguments, **OPTIONS.get(arguments[0], {})))
                subprocess.run(["rm", "-rf", out], check=True)
            seconds, peaks_mb = zip(*runs, strict=True)
            row(f"`{arguments[0]}`", name, f"{median(seconds):.2f}", f"{max(peaks_mb):.0f}")


if __name__ == "__main__":
    main()
