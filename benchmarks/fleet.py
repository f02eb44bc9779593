"""Time and memory of `fleet`, from CSV to report. Usage: python benchmarks/fleet.py [FOLDER_TO_KEEP_THE_INPUT]

Memory is the largest sum of the resident sets of the command and all its workers.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import heading, row
from watching import watched

from roadwitness.simulator.traces import simulated_fleet

TRIP_ROWS, DRIVERS, START_S = 1000, 200, 1_714_550_400
HEADINGS = "driver,trip,time,lat,lon,speed,course\n"
CASES = (  # Millions of fixes, files, whether times are ISO text, and the method.
    (1, 1, False, "statistics"),
    (5, 1, False, "statistics"),
    (10, 1, False, "statistics"),
    (10, 1, True, "statistics"),
    (10, 200, False, "statistics"),
    (10, 2000, False, "statistics"),
    (10, 1, False, "paper"),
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


def main(kept: Path | None) -> None:
    heading("Fixes", "Files", "Times", "Method", "CSV, MB", "Seconds", "Memory, MB", "Rerun, seconds")
    for millions, files, iso, method in CASES:
        with TemporaryDirectory() as scratch:
            folder, out = (kept or Path(scratch)) / f"{millions}-{files}-{iso}", Path(scratch) / "out"
            if not folder.exists():
                write(folder, millions, files, iso)
            command = ("fleet", folder, "--out", out, "--method", method)
            seconds, peak_mb = watched(*command)
            fixes = json.loads((out / "fleet.json").read_text())["gps_fixes"]
            size_mb = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
            figures = f"{size_mb:.0f}", f"{seconds:.1f}", f"{peak_mb:.0f}", f"{watched(*command)[0]:.1f}"
            row(f"{fixes:,}", files, "ISO 8601" if iso else "Unix", method, *figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
