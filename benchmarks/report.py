"""What report.html adds to a run, in seconds, and how large it gets.

python benchmarks/report.py

The drives are simulated. Those with pictures repeat one real KITTI frame from ../shared, and skip the detector.
"""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import cv2
from kitti import drive
from measure import heading, row

from roadwitness.graph import topics
from roadwitness.graph.bus import Bus
from roadwitness.graph.topics import Published, Topic
from roadwitness.recordings.images import read_frame
from roadwitness.replay import Replay
from roadwitness.results.folder import ResultFolder
from roadwitness.simulator.demo import demo_scenario
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.values import nanoseconds
from roadwitness.values.sensors import LEFT_FRAME
from roadwitness.views.html.drive.clock import Clock
from roadwitness.views.html.drive.journal import Journal

LISTENED = (topics.MOTION, topics.SCENE, topics.FIX, topics.WINDOWS)
CASES = {
    "1,000 frames, JPEG": (100, "jpeg"),
    "1,000 frames, PNG": (100, "png"),
    "3,000 frames, JPEG": (300, "jpeg"),
    "An hour of IMU and GPS": (3600, ""),
}
IMPORTS = (
    "import time, roadwitness.pipeline.stages, roadwitness.recordings.find, roadwitness.recordings.bags.writer;"
    "started = time.perf_counter(); import roadwitness.results.stills; print(time.perf_counter() - started)"
)


def repeated_demo(length_s: int, pictures: str) -> Iterator[Published]:
    """Five events every 38 s, which is far more than on a real drive."""
    scenario = demo_scenario()
    once = [sample for sample in SimulatedDrive(scenario).samples() if pictures or sample[0] is not topics.MEASUREMENTS]
    frame = read_frame(min((drive("0005") / "image_02/data").iterdir()), frame_id=LEFT_FRAME)
    if pictures == "png":
        frame = replace(frame, encoded=cv2.imencode(".png", frame.pixels)[1].tobytes())
    for shift_ns in range(0, nanoseconds(length_s), nanoseconds(scenario.duration_s)):
        for topic, value in once:
            if (stamp_ns := value.stamp_ns + shift_ns) < SimulatedDrive.start_ns + nanoseconds(length_s):
                if topic is topics.MEASUREMENTS:
                    yield topics.LEFT, replace(frame, stamp_ns=stamp_ns)
                yield topic, replace(value, stamp_ns=stamp_ns)


def listening_s(values: list[Published]) -> float:
    """Includes the bus's own work, which a run does anyway."""
    bus = Bus([])
    Journal(Clock(SimulatedDrive.start_ns, lambda stamp_ns: stamp_ns), bus)
    started = perf_counter()
    bus.publish(values)
    return perf_counter() - started


def measure(name: str) -> None:
    cv2.setNumThreads(1)  # As `run` does.
    source, heard = SimulatedDrive(demo_scenario()), []
    source.samples = lambda: repeated_demo(*CASES[name])

    def listen(topic: Topic[Any], value: Any) -> None:
        if topic in LISTENED:
            heard.append((topic, value))

    with TemporaryDirectory() as scratch:
        folder = ResultFolder(Path(scratch))
        writing_s = Replay(source).run(folder, listeners=[listen])["stage_seconds"]["report"]
        page = folder.report.read_text(encoding="utf-8")
    imports_s = float(subprocess.check_output([sys.executable, "-c", IMPORTS]))
    times_s = (imports_s, listening_s(heard), writing_s)
    row(name, page.count("<article"), *(f"{time_s:.3f}" for time_s in (*times_s, sum(times_s))), len(page) // 1000)


def main() -> None:
    if sys.argv[1:]:
        measure(sys.argv[1])
        return
    heading("Drive", "Cards", "Imports", "Listening", "Writing", "In all", "Page, kB")
    for name in CASES:  # A process for each, so that each compiles the templates.
        subprocess.run([sys.executable, __file__, name], check=True)


if __name__ == "__main__":
    main()
