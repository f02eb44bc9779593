"""Accuracy, speed and memory of `roadwitness run` beside the peers, back to back, as Markdown tables.

python benchmarks/kitti.py [--repeats 5]

Needs the recordings, the checkpoint and the tools in ../shared, and an otherwise idle machine.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import MODEL, SHARED, heading, row, timed_run

DRIVES = {"0005": ("0000", 154), "0009": ("0001", 51)}
SCORES = ("hota_car", "recall_4_to_40_m", "range_error_median_pct", "range_error_p90_pct")


def drive(number: str) -> Path:
    return SHARED / f"data/kitti-raw/2011_09_26/2011_09_26_drive_{number}_sync"


def tool(name: str, *arguments: object) -> str:
    """The last line that one of the shared tools prints."""
    command = [sys.executable, SHARED / "tools" / name, *map(str, arguments)]
    return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).splitlines()[-1]


def peer(recording: Path, out: Path, kind: str = "tuned") -> float:
    return json.loads(tool("peer_pipeline.py", kind, recording, "--model", MODEL, "--out", out))["fps"]


def ours(recording: Path, out: Path, *options: str) -> tuple[float, float, float]:
    """Frames a second once the model is loaded, and from the process's start to its end; peak memory in MB."""
    shutil.rmtree(out, ignore_errors=True)  # Removing an earlier result is no part of the job.
    run = timed_run(recording, out, *options)
    return run.summary["fps"], run.summary["frames"] / run.seconds, run.peak_mb


def accuracy(scratch: Path) -> None:
    heading("Drive", "Pipeline", "Car HOTA", "Recall, 4 to 40 m", "Median range error, %", "90th percentile, %")
    for number, (labels, frames) in DRIVES.items():
        peer(drive(number), scratch / "stock peer", "stock")
        peer(drive(number), scratch / "tuned peer")
        ours(drive(number), scratch / "roadwitness")
        ours(drive(number), scratch / "roadwitness, left camera only", "--set", "depth.stereo=false")
        for name in ("stock peer", "tuned peer", "roadwitness", "roadwitness, left camera only"):
            truth = SHARED / f"data/kitti-tracking/label_02/{labels}.txt"
            scores = json.loads(tool("score_tracks.py", scratch / name / "tracks.csv", truth, "--frames", frames))
            row(number, name, *(scores[key] for key in SCORES))


def speed(scratch: Path, repeats: int) -> None:
    recordings: dict[str, Path] = {}
    for frames, kind in ((1000, "jpg"), (1000, "png")):
        long = tool("long_drive.py", drive("0005"), scratch / f"{frames}{kind}", "--frames", frames, "--format", kind)
        recordings[f"{frames:,} frames, {kind.upper()}"] = Path(long)
    heading(
        "Drive",
        "Stock peer, once",
        "Tuned peer, after warm-up",
        "roadwitness, model loaded",
        "roadwitness, whole process",
        "Peak MB",
    )
    for name, recording in recordings.items():
        runs = [
            (peer(recording, scratch / "tuned peer"), *ours(recording, scratch / "roadwitness")) for _ in range(repeats)
        ]
        row(
            name,
            round(peer(recording, scratch / "stock peer", "stock")),
            *(round(median(column)) for column in zip(*runs, strict=True)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    with TemporaryDirectory() as scratch:
        accuracy(Path(scratch))
        speed(Path(scratch), repeats)


if __name__ == "__main__":
    main()
