"""Delta-v against the RICSAC collisions, the impact stage on real pulses and drives, and the time for a case.

python benchmarks/crash.py [--only ricsac]

`roadwitness train-crash --out DIR` prints the networks' scores.
"""

import argparse
import subprocess
import sys
import time
from statistics import median
from tempfile import TemporaryDirectory

import crash_pulses
import ricsac
from measure import heading, row

from roadwitness.casework import SHIPPED


def speed() -> None:
    both_sought = (
        "--mass 1300kg 1500kg --side front left --crush 20cm 25cm --set 1.runout_distance=6m --set 2.runout_distance=9m"
    )
    heading("Case", "Whole process, s (median of 5)")
    with TemporaryDirectory() as out:
        for name, arguments in {
            "The paper's example": [SHIPPED / "equal_arm_junction.yaml"],
            "Both speeds from run-out": both_sought.split(),
        }.items():
            seconds = []
            for _ in range(5):
                started = time.perf_counter()
                command = [sys.executable, "-m", "roadwitness", "crash", *arguments, "--out", out, "--force"]
                subprocess.run(command, check=True, capture_output=True)
                seconds.append(time.perf_counter() - started)
            row(name, f"{median(seconds):.2f}")


def main() -> None:
    parts = {"ricsac": ricsac.report, "stage": crash_pulses.report, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for name, part in parts.items():
        if only in (None, name):
            part()


if __name__ == "__main__":
    main()
