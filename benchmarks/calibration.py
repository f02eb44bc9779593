"""`roadwitness calibrate` against known truth, and what a faulty stereo rig does to ranges, as Markdown tables.

python benchmarks/calibration.py [boards] [drives] [faults]
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import cv2
import numpy as np
from kitti import drive, tool
from measure import MODEL, SHARED, heading, row

from roadwitness.calibration.board import Board
from roadwitness.calibration.drive import calibrate_drive
from roadwitness.calibration.intrinsics import sight
from roadwitness.calibration.stereo import calibrate_rig
from roadwitness.graph import topics
from roadwitness.graph.topics import Published
from roadwitness.perception.depth.pair import Pair
from roadwitness.perception.depth.stage import DepthParams
from roadwitness.pipeline.settings import Setting
from roadwitness.recordings.find import open_recording
from roadwitness.recordings.recording import Stream
from roadwitness.replay import Replay
from roadwitness.results.folder import ResultFolder

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import known_rigs as rigs

SEEDS = range(100, 105)
TURNS_DEG = {
    "None": (0, 0, 0),
    "Yaw 1°, apart": (0, 1, 0),
    "Yaw 1°, together": (0, -1, 0),
    "Yaw 0.3°, apart": (0, 0.3, 0),
    "Yaw 0.3°, together": (0, -0.3, 0),
    "Pitch 0.2°": (0.2, 0, 0),
    "Pitch 1°": (1, 0, 0),
}


def boards() -> None:
    heading("Lens; worst of 5 sets of 20 pairs", "Focal length, %", "Centre, px", "Baseline, %", "Range at 20 m, %")
    board = Board(9, 6, rigs.SQUARE_M)
    for name, fisheye in (("Barrel, 63°", False), ("Fisheye, 126°", True)):
        cameras, errors = rigs.left_and_right(fisheye), []
        for seed in SEEDS:
            seen = [sight(board, name, enumerate(pictures)) for pictures in rigs.shoot(cameras, 20, seed)]
            rig = calibrate_rig(board, *seen, fisheye=fisheye)
            k, true_k = rig.lenses[0].k, cameras[0].k
            shares = (k[0, 0] / true_k[0, 0] - 1, rig.baseline_m / np.linalg.norm(cameras[1].place_m) - 1)
            range_share = np.abs(rigs.range_errors(cameras, rig.infos, 20)).max()
            errors.append((100 * shares[0], np.linalg.norm((k - true_k)[:, 2]), 100 * shares[1], 100 * range_share))
        row(name, *(f"{error:.2f}" for error in np.abs(errors).max(axis=0)))


def drives() -> None:
    heading("Drive", "Pitch error, °", "Yaw error, °", "IMU mount error, °", "IMU delay, ms")
    errors = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        (pitch_deg, yaw_deg), turn_rad, delay_s = rng.uniform(-5, 5, 2), rng.normal(0, 1.2, 3), rng.uniform(-0.3, 0.3)
        samples = rigs.crooked_drive(pitch_deg, yaw_deg, tuple(turn_rad), delay_s, seed)
        found = calibrate_drive(samples, DepthParams()).parameters
        late_ms = 1000 * (found["imu_delay_s"] - delay_s - rigs.SIMULATED_IMU_LAG_S)
        angles = (found["camera_pitch_deg"] - pitch_deg, found["camera_yaw_deg"] - yaw_deg)
        errors.append((*angles, rigs.mount_error_deg(found, turn_rad), late_ms))
    *angles, late_ms = np.abs(errors).max(axis=0)
    row("Simulated, 60 s; worst of 5", *(f"{angle:.2f}" for angle in angles), f"error {late_ms:.0f}")
    for number in ("0005", "0009"):
        found = calibrate_drive(open_recording(drive(number)).samples(), DepthParams()).parameters
        true_deg = {"camera_pitch_deg": -0.48, "camera_yaw_deg": 0.06}  # By the drives' calibration files.
        row(
            f"KITTI {number}",
            *(f"{abs(found[name] - angle):.2f}" if name in found else "unknown" for name, angle in true_deg.items()),
            f"{rigs.mount_error_deg(found, (0, 0, 0)):.2f}" if "imu_yaw_deg" in found else "unknown",
            f"found {1000 * found['imu_delay_s']:.0f}" if "imu_delay_s" in found else "unknown",
        )


def turned(stream: Stream, turn_deg: tuple[float, float, float]) -> Iterator[Published]:
    """As if the right camera had been turned about its own axes."""
    for topic, value in stream():
        if topic is topics.RIGHT_INFO:
            k = np.reshape(value.k, (3, 3))
            warp = k @ cv2.Rodrigues(np.radians(turn_deg))[0] @ np.linalg.inv(k)
        elif topic is topics.RIGHT:
            frame = value.load()
            value = replace(
                frame, pixels=cv2.warpPerspective(frame.pixels, warp, frame.size, borderMode=cv2.BORDER_REPLICATE)
            )
        yield topic, value


def run_turned(turn_deg: tuple[float, float, float]) -> tuple[float, str, int]:
    """Median range error, the share of ranges by stereo, and the number of warnings."""
    recording = open_recording(drive("0009"))
    recording.streams = [partial(turned, stream, turn_deg) for stream in recording.streams]
    with TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        summary = Replay(recording, [Setting("detector", "model", str(MODEL), "benchmark")]).run(ResultFolder(out))
        truth = SHARED / "data/kitti-tracking/label_02/0001.txt"
        scores = json.loads(tool("score_tracks.py", out / "tracks.csv", truth, "--frames", 51))
    ranges = summary["ranges_by_source"]
    share = f"{100 * ranges.get('stereo', 0) / sum(ranges.values()):.0f}"
    return scores["range_error_median_pct"], share, summary["events"].get("warning", 0)


def faults() -> None:
    heading("Right camera", "Median range error, %", "By stereo, %", "Warnings", "Unchecked: error, %", "Warnings")
    for name, turn_deg in TURNS_DEG.items():
        with mock.patch.object(Pair, "points", return_value=None):
            error, _, warnings = run_turned(turn_deg)
        row(name, *run_turned(turn_deg), error, warnings)


if __name__ == "__main__":
    for part in (boards, drives, faults):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
