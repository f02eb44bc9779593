"""Range error by class and distance, and closing-speed error, on the two KITTI drives, as Markdown tables.

python benchmarks/ranges.py [DIR]

DIR holds a result folder for each of stereo-0005, mono-0005, peer-0005 and the same for 0009. Those that exist are
scored as they are, and the others are made. The objects scored are those of the shared scorer: untruncated, at most
partly hidden, 4 to 40 m ahead, and overlapped by a track.
"""

import argparse
import csv
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from kitti import DRIVES, drive, ours, peer
from measure import heading, row
from sequences import CLASSES, FOLDER, FRAME_S, Sequence

from roadwitness.perception.boxes import iou

PIPELINES = {"stereo": "Stereo", "mono": "Left camera only", "peer": "Tuned peer"}
BANDS_M = ((4, 10), (10, 20), (20, 30), (30, 40))
SPAN_FRAMES = 3  # To each side, for the true speed.
SETTLED_FRAMES = 5


class Error(NamedTuple):
    drive: str
    kind: str
    true_m: float
    range_pct: float
    closing_m_s: float
    settled: bool
    """The track has been reported for half a second."""


def true_closing_m_s(sequence: Sequence, frame: int, key: int) -> float:
    """Along the camera's axis of this frame, so that the vehicle's turning is not taken for closing."""
    ends = (frame - SPAN_FRAMES, frame + SPAN_FRAMES)
    if not all(0 <= n < len(sequence.frames) and key in sequence.frames[n] for n in ends):
        return math.nan
    before, after = (sequence.frames[n][key].world - sequence.poses[n][:, 3] for n in ends)
    return (before - after) @ sequence.poses[frame][:, 2] / (2 * SPAN_FRAMES * FRAME_S)


def errors(number: str, result: Path) -> Iterator[Error]:
    name, frames = DRIVES[number]
    sequence, tracks, first_frames = Sequence(name), defaultdict(list), {}
    for track in csv.DictReader((result / "tracks.csv").read_text().splitlines()):
        tracks[int(track["frame"])].append(track)
        first_frames.setdefault(track["track_id"], int(track["frame"]))
    for fields in map(str.split, (FOLDER / f"label_02/{name}.txt").read_text().splitlines()):
        frame, key, kind, (truncated, occluded) = int(fields[0]), int(fields[1]), fields[2], map(float, fields[3:5])
        item = sequence.frames[frame].get(key)
        if item is None or frame >= frames or truncated or occluded > 1 or not tracks[frame]:
            continue
        boxes = np.array([[track[corner] for corner in ("x1", "y1", "x2", "y2")] for track in tracks[frame]], float)
        overlaps, true_m = iou(np.array([item.box]), boxes)[0], item.place.real - item.nearest_m
        if overlaps.max() >= 0.5 and BANDS_M[0][0] <= true_m <= BANDS_M[-1][1]:
            track = tracks[frame][overlaps.argmax()]
            yield Error(
                number,
                "van" if kind == "Van" else CLASSES[kind],
                true_m,
                100 * abs(float(track["range_m"] or 0) / true_m - 1),
                abs(float(track.get("closing_speed_m_s") or "nan") - true_closing_m_s(sequence, frame, key)),
                frame - first_frames[track["track_id"]] >= SETTLED_FRAMES,
            )


def groups(found: np.recarray) -> dict[str, np.ndarray]:
    return {
        **{f"Drive {number}": found.drive == number for number in DRIVES},
        **{kind.capitalize(): found.kind == kind for kind in ("car", "van", "cyclist", "pedestrian")},
        **{f"{near} to {far} m": (found.true_m >= near) & (found.true_m < far) for near, far in BANDS_M},
        "Track's first 0.5 s": ~found.settled,
        "Later": found.settled,
    }


def table(title: str, column: str, found: dict[str, np.recarray], digits: int) -> None:
    heading(f"{title}: median / 90th percentile (count)", *(PIPELINES[name] for name in found))
    cells = defaultdict(list)
    for scored in found.values():
        for group, chosen in groups(scored).items():
            values = scored[column][chosen & np.isfinite(scored[column])]
            figures = " / ".join(f"{x:.{digits}f}" for x in np.percentile(values, [50, 90])) if len(values) else "none"
            cells[group].append(f"{figures} ({len(values)})")
    for group, figures in cells.items():
        row(group, *figures)


def result(folder: Path, pipeline: str, number: str) -> Path:
    out = folder / f"{pipeline}-{number}"
    if not (out / "tracks.csv").exists():
        if pipeline == "peer":
            peer(drive(number), out)
        else:
            ours(drive(number), out, *(("--set", "depth.stereo=false") if pipeline == "mono" else ()))
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", metavar="DIR")
    folder, found = parser.parse_args().folder, {}
    with TemporaryDirectory() as scratch:
        for name in PIPELINES:
            rows = [error for n in DRIVES for error in errors(n, result(folder or Path(scratch), name, n))]
            found[name] = np.rec.fromrecords(rows, names=Error._fields)
    table("Range error, %", "range_pct", found, 1)
    del found["peer"]  # It gives no speeds.
    table("Closing-speed error, m/s", "closing_m_s", found, 2)


if __name__ == "__main__":
    main()
