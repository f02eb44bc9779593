"""Timing one run, and printing Markdown tables."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"
MODEL = SHARED / "models/yolo11n.pt"
# A child's peak memory starts from its parent's, so a small parent stands in between.
REPORT_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Run(NamedTuple):
    summary: dict[str, Any]
    seconds: float
    """From the process's start to its end."""
    peak_mb: float


def timed_run(recording: Path, out: Path, *options: str) -> Run:
    command = [
        sys.executable,
        "-m",
        "roadwitness",
        "run",
        recording,
        "--model",
        MODEL,
        "--out",
        out,
        "--force",
        *options,
    ]
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", REPORT_PEAK, *command], capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(done.stderr)
    return Run(json.loads((out / "summary.json").read_text()), seconds, int(done.stdout) / 1000)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
