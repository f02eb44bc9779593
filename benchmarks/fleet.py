"""Time and memory of `fleet`, from CSV to report. Usage: python benchmarks/fleet.py [FOLDER_TO_KEEP_THE_INPUT]

Memory is the largest sum of the resident sets of the command and all its workers.
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from measure import heading, row

from roadwitness.simulator.traces import simulated_fleet

TRIP_ROWS, DRIVERS, START_S = 1000, 200, 1_714_550_400
HEADINGS = "driver,trip,time,lat,lon,speed,course\n"
CASES = (  # Millions of fixes, files, and whether times are ISO text.
    (1, 1, False),
    (5, 1, False),
    (10, 1, False),
    (10, 1, True),
    (10, 200, False),
    (10, 2000, False),
)


def write(folder: Path, millions: int, files: int, iso: bool) -> None:
    """Fifty simulated trips, driven over and over by 200 drivers, twice a day."""
    cells = [
        [f"{lat:.7f},{lon:.7f},{speed:.2f},{course:.1f}\n" for _, lat, lon, speed, course in zip(*trace, strict=True)]
        for trace in simulated_fleet(50, 5, seed=0, seconds=TRIP_ROWS)
    ]
    folder.mkdir(parents=True)
    for part, trips in enumerate(np.array_split(np.arange(millions * 1_000_000 // TRIP_ROWS), files)):
        with (folder / f"part{part}.csv").open("w") as file:
            file.write(HEADINGS)
            for trip in trips.tolist():
                times = START_S + trip // DRIVERS * 43_200 + np.arange(TRIP_ROWS)
                times = np.datetime_as_string(times.astype("datetime64[s]"), timezone="UTC") if iso else times
                names = f"driver{trip % DRIVERS},{trip}"
                file.writelines(f"{names},{t},{rest}" for t, rest in zip(times.tolist(), cells[trip % 50], strict=True))


def timed(folder: Path, out: Path) -> tuple[float, float]:
    """Seconds and MB."""
    started, peak_bytes = time.perf_counter(), 0
    command = [sys.executable, "-m", "roadwitness", "fleet", folder, "--out", out]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in family))
            time.sleep(0.05)
        if process.returncode:
            sys.exit(process.stderr.read())
    return time.perf_counter() - started, peak_bytes / 1e6


def main(kept: Path | None) -> None:
    heading("Fixes", "Files", "Times", "CSV, MB", "Seconds", "Memory, MB", "Rerun, seconds")
    for millions, files, iso in CASES:
        with TemporaryDirectory() as scratch:
            folder, out = (kept or Path(scratch)) / f"{millions}-{files}-{iso}", Path(scratch) / "out"
            if not folder.exists():
                write(folder, millions, files, iso)
            seconds, peak_mb = timed(folder, out)
            fixes = json.loads((out / "fleet.json").read_text())["gps_fixes"]
            size_mb = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
            figures = f"{size_mb:.0f}", f"{seconds:.1f}", f"{peak_mb:.0f}", f"{timed(folder, out)[0]:.1f}"
            row(f"{fixes:,}", files, "ISO 8601" if iso else "Unix", *figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
