"""Time and memory of `roadwitness run` on each kind of recording, at one length and at ten times that.

python benchmarks/recordings.py [--only csv]

The recordings are made from the simulator. Those with pictures use the checkpoint in ../shared.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from measure import heading, row, timed_run

from roadwitness.simulator.demo import demo_scenario
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.render import Renderer
from roadwitness.simulator.rig import Rig

START = datetime(2024, 5, 17, 8)
SPEED_M_S, METRES_PER_DEGREE = 15.0, 111_195


def latitude(second: float) -> float:
    return 48 + SPEED_M_S * second / METRES_PER_DEGREE


def csv(path: Path, seconds: int) -> Path:
    """100 Hz IMU, with a fix each second."""
    rng = np.random.default_rng(0)
    with (path := path.with_suffix(".csv")).open("w") as file:
        file.write("time,ax,ay,az,gx,gy,gz,lat,lon,speed,course\n")
        for second in range(seconds):
            for n, reading in enumerate(
                rng.normal((0, 0, 9.81, 0, 0, 0), (0.2,) * 3 + (0.003,) * 3, (100, 6)).tolist()
            ):
                gps = ",,," if n else f"{latitude(second):.7f},9,{SPEED_M_S},0"
                file.write(f"{second + n / 100:.2f},{','.join(f'{value:.4f}' for value in reading)},{gps}\n")
    return path


def bag(path: Path, seconds: int) -> Path:
    subprocess.run(
        [sys.executable, "-m", "roadwitness", "convert", csv(path, seconds), path], check=True, capture_output=True
    )
    return path


def nmea(path: Path, seconds: int) -> Path:
    with (path := path.with_suffix(".nmea")).open("w") as file:
        for second in range(seconds):
            when, (degrees, share) = START + timedelta(seconds=second), divmod(latitude(second), 1)
            place = f"{degrees:02.0f}{60 * share:08.5f},N,00900.00000,E"
            body = f"GPRMC,{when:%H%M%S}.00,A,{place},29.16,0.0,{when:%d%m%y},,,A"
            file.write(f"${body}*{reduce(int.__xor__, body.encode()):02X}\r\n")
    return path


def gpx(path: Path, seconds: int) -> Path:
    with (path := path.with_suffix(".gpx")).open("w") as file:
        file.write('<gpx version="1.1"><trk><trkseg>\n')
        for second in range(seconds):
            when = START + timedelta(seconds=second)
            file.write(f'<trkpt lat="{latitude(second):.7f}" lon="9"><time>{when.isoformat()}Z</time></trkpt>\n')
        file.write("</trkseg></trk></gpx>\n")
    return path


def video(path: Path, seconds: int) -> Path:
    """720p at 30 Hz: the first seconds of the demo, forwards and backwards."""
    rig = Rig(1280, 720)
    renderer = Renderer(SimulatedDrive(demo_scenario()).world, rig, 0)
    pictures = [renderer.render(n / 30) for n in range(90)]
    with av.open(path := path.with_suffix(".mp4"), "w") as container:
        stream = container.add_stream(
            "libx264", 30, options={"preset": "ultrafast"}, width=rig.width, height=rig.height
        )
        for n in range(30 * seconds):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pictures[abs(n % 178 - 89)], "bgr24")))
        container.mux(stream.encode())
    return path


KINDS: dict[str, tuple[Callable[[Path, int], Path], str, int]] = {
    "csv": (csv, "CSV, 100 Hz IMU and GPS", 3600),
    "bag": (bag, "MCAP, 100 Hz IMU and GPS", 600),
    "nmea": (nmea, "NMEA, 1 Hz", 10_800),
    "gpx": (gpx, "GPX, 1 Hz", 10_800),
    "video": (video, "H.264, 720p at 30 Hz", 10),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=KINDS)
    only = parser.parse_args().only
    heading("Recording", "Length, s", "Time, s", "Peak MB", "Ten times as long: time", "Memory")
    for name, (make, title, seconds) in KINDS.items():
        if only in (None, name):
            with TemporaryDirectory() as scratch:
                short, long = (make(Path(scratch, f"{name}{times}"), times * seconds) for times in (1, 10))
                timed_run(short, Path(scratch, "out"))  # Prepares the model, and fills the file cache.
                one, ten = (timed_run(recording, Path(scratch, "out")) for recording in (short, long))
            ratios = (f"{ten.seconds / one.seconds:.1f}x", f"{ten.peak_mb / one.peak_mb:.2f}x")
            row(title, f"{seconds:,}", f"{one.seconds:.1f}", round(one.peak_mb), *ratios)


if __name__ == "__main__":
    main()
