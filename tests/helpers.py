"""Running stages and commands, and making inputs for them."""

import csv
import json
import math
import subprocess
import sys
from collections import defaultdict
from datetime import datetime, timedelta
from fractions import Fraction

import av
import cv2
import numpy as np

from roadwitness.graph import topics
from roadwitness.graph.offline import OfflineRunner
from roadwitness.pipeline.settings import from_assignments, from_mapping, resolve
from roadwitness.pipeline.stages import build_stages
from roadwitness.recordings.find import open_recording
from roadwitness.recordings.params import InputParams
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.rig import Rig
from roadwitness.values import nanoseconds
from roadwitness.values.objects import Track, Tracks, View

T0 = SimulatedDrive.start_ns
COMMAND = [sys.executable, "-m", "roadwitness"]


def at(seconds):
    return T0 + nanoseconds(seconds)


def seconds(stamp_ns):
    return (stamp_ns - T0) / 1e9


def run_stages(stages, samples, workers=1):
    """Everything published, by topic."""
    runner, values = OfflineRunner(stages, workers=workers), defaultdict(list)
    runner.bus.listen(lambda topic, value: values[topic].append(value), *topics.TOPICS)
    runner.on_skip = lambda _, sample: values["skipped"].append(sample)
    runner.run(samples)
    return values


def read(path, **params):
    """A recording's samples, by topic."""
    return run_stages([], open_recording(path, InputParams(**params)).samples())


def replay(path, *assignments):
    """The graph over a recording without a camera."""
    params = resolve(from_assignments(assignments))
    return run_stages(build_stages(params, with_detector=False), open_recording(path, params["input"]).samples())


def write_video(path, pictures, times_s=None, rotation=0):
    """H.264 at these times, with a rotation for the player to apply, anticlockwise."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 10, {"crf": "12"}, width=pictures[0].shape[1], height=len(pictures[0]))
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for n, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "bgr24")
            frame.pts = round(1000 * times_s[n]) if times_s else 100 * n
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def pictures(count, width=96, height=64):
    """Smooth and lopsided, so that a turn, a mirror or a swap of colours shows."""
    x, y = np.meshgrid(np.linspace(0, 200, width), np.linspace(0, 120, height))
    return [np.dstack([x, y, np.full_like(x, 40 + 5 * n)]).astype(np.uint8) for n in range(count)]


def play(scenario, rig=None, *assignments, seed=0, edit=None):
    """The graph after the detector, over a simulated drive whose samples `edit` may change."""
    drive = SimulatedDrive(scenario, rig, seed=seed)
    params = resolve([*from_mapping(drive.settings, "simulator"), *from_assignments(assignments)])
    return run_stages(build_stages(params, with_detector=False), (edit or iter)(drive.samples()))


def nearest(values, time_s):
    return min(values, key=lambda value: abs(value.stamp_ns - at(time_s)))


def track(x_m, y_m, vx_m_s=0.0, vy_m_s=0.0, *, ax_m_s2=0.0, label="car", track_id=0, sigma=0.01):
    heading = math.atan2(vy_m_s, vx_m_s) if vx_m_s or vy_m_s else math.nan
    covariance = tuple((np.eye(5) * sigma**2).ravel().tolist())
    motion = (x_m, y_m, vx_m_s, vy_m_s, ax_m_s2)
    return Track(
        track_id, label, 0.9, (400, 100, 450, 150), "stereo", 2.0, 0.0, *motion, covariance, heading, 0.0, 1.5, "unlit"
    )


def tracks(time_s, *objects, speed_m_s=10.0, accel_m_s2=0.0, yaw_rate_rad_s=0.0):
    return Tracks(at(time_s), Rig().viewpoint, View("clear", "day"), speed_m_s, accel_m_s2, yaw_rate_rad_s, objects)


def roadwitness(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False, **options)


def read_result(folder):
    """Summary, events and track rows."""
    events = [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
    rows = list(csv.DictReader((folder / "tracks.csv").read_text().splitlines()))
    return json.loads((folder / "summary.json").read_text()), events, rows


def write_kitti(folder, *, frames=4, oxts=4, cameras=("02", "03"), suffix=".png", size=(64, 32)):
    """A small KITTI drive of noise, going north at 10 m/s, with its cameras 0.5 m apart."""
    drive = folder / "2020_01_01_drive_0001_sync"
    start = datetime(2020, 1, 1, 12)
    for stream, count in (*((f"image_{camera}", frames) for camera in cameras), *([("oxts", oxts)] if oxts else [])):
        (drive / stream / "data").mkdir(parents=True)
        stamps = (f"{start + timedelta(seconds=n / 10):%Y-%m-%d %H:%M:%S.%f}123\n" for n in range(count))
        (drive / stream / "timestamps.txt").write_text("".join(stamps))
        for n in range(count):
            if stream == "oxts":
                row = [48 + n * 9e-6, 9, 100, 0, 0, 1.57, 10, 0, 10, 0, 0, 0.1, 0.2, 9.8, 0, 0, 0, 0.01, 0.02, 0.03]
                (drive / f"oxts/data/{n:010}.txt").write_text(
                    " ".join(map(str, [*row, 0, 0, 0, 0.5, 0, 4, 9, 4, 4, 0]))
                )
            else:
                shape = size[::-1] if stream in ("image_00", "image_01") else (*size[::-1], 3)
                pixels = np.random.default_rng((n, int(stream[-2:]))).integers(0, 255, shape, np.uint8)
                cv2.imwrite(str(drive / stream / f"data/{n:010}{suffix}"), pixels)
    lines = ["calib_time: 01-Jan-2020 10:00:00"]
    for camera in ("00", "01", "02", "03"):
        lines += [
            f"S_{camera}: 80 40",
            f"K_{camera}: 60 0 40 0 60 20 0 0 1",
            f"D_{camera}: -0.2 0 0 0 0",
            f"S_rect_{camera}: 64 32",
            f"R_rect_{camera}: 1 0 0 0 1 0 0 0 1",
            f"P_rect_{camera}: 50 0 32 {-25 * (int(camera) % 2)} 0 50 16 0 0 0 1 0",
        ]
    (folder / "calib_cam_to_cam.txt").write_text("\n".join(lines) + "\n")
    (folder / "calib_imu_to_velo.txt").write_text("R: 1 0 0 0 1 0 0 0 1\nT: -0.8 0.3 -0.8\n")
    (folder / "calib_velo_to_cam.txt").write_text("R: 0 -1 0 0 0 -1 1 0 0\nT: 0 -0.08 -0.27\n")
    return drive
