"""One camera on the car ahead, against the lidar, as a Markdown table.

python benchmarks/lead_car.py
"""

import csv
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SHARED, heading, row, timed_run

from roadwitness.perception.depth.info_file import info_text
from roadwitness.values.sensors import LEFT_FRAME, CameraInfo

RECORDING = SHARED / "data/kitti-lead-car"
K = (721.5377, 0.0, 609.5593, 0.0, 721.5377, 172.854, 0.0, 0.0, 1.0)  # P_rect_02 of the drives of that day.
CAMERA = CameraInfo(0, LEFT_FRAME, 1242, 375, K, (*K[:3], 0.0, *K[3:6], 0.0, *K[6:], 0.0))
FRAME_S, SETTLED_FRAMES = 0.1, 5
STOPPED_M_S = 0.25


def read_table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def lead_rows(tracks: list[dict[str, str]], frames: int) -> list[dict[str, str]]:
    """The rows of the one track that is most often the lowest box straight ahead."""
    ahead = [r for r in tracks if int(r["frame"]) < frames and float(r["x1"]) < K[2] < float(r["x2"])]
    lowest = {r["frame"]: r["track_id"] for r in sorted(ahead, key=lambda r: float(r["y2"]))}
    ((lead, _),) = Counter(lowest.values()).most_common(1)
    return [r for r in ahead if r["track_id"] == lead]


def stop_s(frames: np.ndarray, closing_m_s: np.ndarray) -> float:
    """From when on the closing speed stays at about zero."""
    return (frames[closing_m_s > STOPPED_M_S].max() + 1) * FRAME_S


def main() -> None:
    lidar_m = np.array([float(r["range_from_camera_m"]) for r in read_table(RECORDING / "lidar_range.csv")])
    lidar_m_s = -np.gradient(np.convolve(np.pad(lidar_m, 2, "edge"), np.ones(5) / 5, "valid"), FRAME_S)
    lidar_stop_s = stop_s(np.arange(len(lidar_m)), lidar_m_s)
    heading(
        "Camera known by",
        "Frames with the one lead track",
        "Median range error, %",
        "Closing speed, RMS error, m/s",
        f"Below {STOPPED_M_S} m/s, s after the lidar's",
        "Largest from 1 s later, m/s",
        "Brake lights lit, % of frames",
    )
    with TemporaryDirectory() as scratch:
        calibration, out = Path(scratch, "camera.yaml"), Path(scratch, "out")
        calibration.write_text(info_text(CAMERA, "kitti"))
        for name, setting in (("Calibration", f"calibration={calibration}"), ("Field of view", "fov_deg=81.4")):
            timed_run(RECORDING, out, "--set", f"depth.{setting}", "--set", "depth.camera_height_m=1.65")
            lead = lead_rows(read_table(out / "tracks.csv"), len(lidar_m))
            frames = np.array([int(r["frame"]) for r in lead])
            range_m, closing_m_s = np.array([[r["range_m"], r["closing_speed_m_s"]] for r in lead], float).T
            row(
                name,
                f"{len(lead)} of {len(lidar_m)}",
                f"{100 * np.median(np.abs(range_m / lidar_m[frames] - 1)):.1f}",
                f"{np.sqrt(np.mean((closing_m_s - lidar_m_s[frames])[SETTLED_FRAMES:] ** 2)):.2f}",
                f"{stop_s(frames, closing_m_s) - lidar_stop_s:.1f}",
                f"{np.abs(closing_m_s[frames * FRAME_S >= lidar_stop_s + 1]).max():.2f}",
                f"{100 * np.mean([r['brake_lights'] == 'lit' for r in lead]):.0f}",
            )


if __name__ == "__main__":
    main()
