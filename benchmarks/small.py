"""Video, one core, and how soon the first result comes: one run each."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import av
from kitti import drive, peer
from measure import MODEL, SHARED, heading, row, timed_run

FIRST_RESULT = """import sys
from roadwitness.api import Run, topics
for _ in Run(sys.argv[1], model=sys.argv[2]).values(topics.RISKS):
    print(flush=True)
    break
"""


def video(path: Path, width: int, height: int) -> Path:
    """The dashcam clip twice over, as H.264 at this size."""
    with av.open(path, "w") as target:
        stream = target.add_stream("libx264", 25, {"preset": "veryfast"}, width=width, height=height)
        for _ in range(2):
            with av.open(SHARED / "data/dashcam/highway.mp4") as source:
                for frame in source.decode(video=0):
                    pixels = frame.to_ndarray(width=width, height=height, format="yuv420p")
                    target.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "yuv420p")))
        target.mux(stream.encode())
    return path


def measure(name: str, recording: Path, out: Path, beside: object = "") -> None:
    run = timed_run(recording, out)
    frames = run.summary["frames"]
    row(name, frames, round(run.summary["fps"]), round(frames / run.seconds), round(run.peak_mb), beside)


def main() -> None:
    with TemporaryDirectory() as folder:
        scratch, out = Path(folder), Path(folder, "out")
        videos = {f"H.264, {h}p": video(scratch / f"{h}.mp4", w, h) for w, h in ((1280, 720), (1920, 1080))}
        for recording in (drive("0009"), SHARED / "data/dashcam/highway.mp4"):
            timed_run(recording, out)  # Prepares the detector for each shape.
        heading("Input", "Frames", "A second, model loaded", "Whole process", "Peak MB", "Tuned peer")
        for name, recording in videos.items():
            measure(name, recording, out)
        measure("KITTI 0005", drive("0005"), out)
        started_s = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-c", FIRST_RESULT, drive("0005"), MODEL], stdout=subprocess.PIPE
        ) as run:
            run.stdout.readline()
            first_s = time.perf_counter() - started_s
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        measure("KITTI 0005, one core", drive("0005"), out, round(peer(drive("0005"), scratch / "peer")))
        print(f"\nThe first result comes {first_s:.1f} s after the process starts.")


if __name__ == "__main__":
    main()
