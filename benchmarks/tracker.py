"""The tracker on the public RRC detections of the KITTI tracking sequences, beside ByteTrack, as Markdown tables.

python benchmarks/tracker.py [--only sequences|drives]

On the two drives with images, it times how soon the whole pipeline reports a new object.
ByteTrack is Ultralytics', with its defaults, and gets boxes alone. Ours also gets the calibration and the poses.
"""

import argparse
import csv
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import trackeval
from intention import MEASURING, MIN_IOU, TUNING, follow
from kitti import DRIVES, drive
from measure import heading, row, timed_run
from sequences import FOLDER, FRAME_S, SIZE_PX, Sequence
from ultralytics.engine.results import Boxes
from ultralytics.trackers import BYTETracker
from ultralytics.utils import YAML, IterableSimpleNamespace
from ultralytics.utils.checks import check_yaml

from roadwitness.graph import topics
from roadwitness.perception.boxes import iou

CLASSES = ("car", "pedestrian")
Row = tuple[int, int, str, tuple[float, ...]]
"""Frame, identity, class and box."""


def ours(sequence: Sequence) -> Iterator[Row]:
    for n, tracks in enumerate(follow(sequence.detected_boxes())):
        yield from ((n, track.track_id, track.label, track.box) for track in tracks.objects)


def bytetrack(sequence: Sequence) -> Iterator[Row]:
    frames = [value.objects for topic, value in sequence.detected_boxes() if topic is topics.DETECTIONS]
    for index, label in enumerate(CLASSES):
        tracker = BYTETracker(IterableSimpleNamespace(**YAML.load(check_yaml("bytetrack.yaml"))))
        for n, objects in enumerate(frames):
            boxes = np.reshape([(*item.box, item.score, 0) for item in objects if item.label == label], (-1, 6))
            for *box, key, _, _, _ in tracker.update(Boxes(boxes, SIZE_PX[::-1])).tolist():
                yield n, int(key) * len(CLASSES) + index, label, tuple(box)


def scored(sequence: Sequence, rows: Iterator[Row]) -> dict[str, dict]:
    """TrackEval's HOTA counts for each class, under the KITTI 2D box protocol."""
    with TemporaryDirectory() as folder:
        Path(folder, "label_02").symlink_to(FOLDER / "label_02")
        Path(folder, "evaluate_tracking.seqmap.training").write_text(f"{sequence.name} empty 0 {len(sequence.poses)}\n")
        (data := Path(folder, "trackers/scored/data")).mkdir(parents=True)
        with (data / f"{sequence.name}.txt").open("w", newline="") as file:
            lines = ((n, key, label, 0, 0, 0, *box, *[0] * 7, 1) for n, key, label, box in rows)
            csv.writer(file, delimiter=" ").writerows(lines)
        config = {"GT_FOLDER": folder, "TRACKERS_FOLDER": f"{folder}/trackers", "PRINT_CONFIG": False}
        dataset, metric = trackeval.datasets.Kitti2DBox(config), trackeval.metrics.HOTA()
        raw = dataset.get_raw_seq_data("scored", sequence.name)
    return {label: metric.eval_sequence(dataset.get_preprocessed_seq_data(raw, label)) for label in CLASSES}


def delays(tracks: Path, name: str, frames: int) -> list[float]:
    """For each object, the frames until a track overlaps it; infinite if none does.

    They count from when it is first within 40 m, whole in the image and at most partly hidden.
    """
    boxes, first, found = defaultdict(list), {}, {}
    for track in csv.DictReader(tracks.read_text().splitlines()):
        boxes[int(track["frame"])].append([float(track[corner]) for corner in ("x1", "y1", "x2", "y2")])
    for frame, key, kind, *numbers in map(str.split, (FOLDER / f"label_02/{name}.txt").read_text().splitlines()):
        n, (truncated, occluded, _, *box, _, _, _, _, _, z, _) = int(frame), map(float, numbers)
        if n < frames and kind not in ("DontCare", "Misc") and not truncated and occluded <= 1 and z <= 40:
            first.setdefault(key, n)
        if key in first and boxes[n] and iou(np.array([box]), np.array(boxes[n])).max() >= MIN_IOU:
            found.setdefault(key, n)
    return [found.get(key, math.inf) - n for key, n in first.items()]


def on_drives() -> None:
    heading("Drive", "Objects", "Reported within 0.2 s", "Median, s", "The others, s")
    for number, (name, frames) in DRIVES.items():
        with TemporaryDirectory() as out:
            timed_run(drive(number), Path(out))
            delays_s = np.sort(delays(Path(out, "tracks.csv"), name, frames)) * FRAME_S
        late = [f"{delay_s:.1f}" for delay_s in delays_s if delay_s > 0.2]
        row(number, len(delays_s), len(delays_s) - len(late), f"{np.median(delays_s):.1f}", ", ".join(late))


def on_sequences() -> None:
    sequences = [Sequence(name) for name in TUNING + MEASURING]
    heading("Tracker", "Sequences", "Car HOTA", "Pedestrian HOTA")
    for name, track in (("roadwitness", ours), ("ByteTrack", bytetrack)):
        scores = {sequence.name: scored(sequence, track(sequence)) for sequence in sequences}
        for title, keys in (("All 12", scores), ("The six not tuned on", MEASURING)):
            pooled = (trackeval.metrics.HOTA().combine_sequences({k: scores[k][c] for k in keys}) for c in CLASSES)
            row(name, title, *(f"{100 * result['HOTA'].mean():.1f}" for result in pooled))


def main() -> None:
    parts = {"sequences": on_sequences, "drives": on_drives}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for name in [only] if only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
