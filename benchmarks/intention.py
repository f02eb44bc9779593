"""Intention, heading, paths and false warnings on the KITTI tracking sequences, as Markdown tables.

python benchmarks/intention.py [--seed 0] [--sequences 0000 ...] [--no-pixels] [--model dbn.json]

Truth is each object's own sideways travel over the next second. The tracker's constants were searched on TUNING.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from conflicts import PI_LATENCY_S
from kitti import DRIVES, drive
from measure import heading, row, timed_run
from sequences import CAMERA_X_M, CAMERA_Z_M, FRAME_S, Sequence
from yardsticks import Kalman, Series, brier, labelled_series, line_velocity, side, simulated_series

from roadwitness.graph import topics
from roadwitness.graph.offline import OfflineRunner
from roadwitness.graph.topics import Published
from roadwitness.perception.boxes import iou
from roadwitness.perception.depth.stage import Depth, DepthParams
from roadwitness.perception.tracking.stage import Tracker, TrackerParams
from roadwitness.recordings.kitti.calibration import VEHICLE
from roadwitness.risk.stage import RiskParams, RiskStage
from roadwitness.training.drives import training_drives
from roadwitness.training.recorded import recorded
from roadwitness.training.train import RIGS
from roadwitness.values import nanoseconds
from roadwitness.values.objects import Tracks

TUNING = ("0000", "0002", "0005", "0009", "0013", "0015")
MEASURING = ("0001", "0004", "0007", "0011", "0017", "0020")
HORIZONS_S = (1, 3, 5)
RANGE_SIGMA_PER_M2 = 0.4 / (721.5 * 0.54)
MIN_IOU = 0.5
MOVING_M = 1.0
ONSET_FRAMES = 5
UNKNOWN = complex(math.nan, math.nan)


class Forecast(NamedTuple):
    probabilities: tuple[float, ...] = (0.33, 0.34, 0.33)
    heading_rad: float = math.nan
    travel: tuple[complex, ...] = (UNKNOWN,) * len(HORIZONS_S)


Key = tuple[str, int, int]
"""Sequence, object and frame."""


def follow(samples: Iterable[Published]) -> list[Tracks]:
    depth = Depth(DepthParams(camera_height_m=CAMERA_Z_M, camera_forward_m=CAMERA_X_M))
    runner, frames = OfflineRunner([depth, Tracker(TrackerParams())], workers=1), []
    runner.bus.listen(lambda _, tracks: frames.append(tracks), topics.TRACKS)
    runner.run(samples)
    return frames


def assess(sequence: Sequence, frames: list[Tracks], stage: RiskStage) -> tuple[dict[Key, Forecast], int]:
    """The forecast for each labelled object that a track overlaps, and the number of warnings."""
    forecasts, warnings = {}, 0
    stage.reset()
    for n, tracks in enumerate(frames):
        (_, risks), *raised = stage.assess(tracks)
        warnings += sum(warning.active for _, warning in raised)
        if tracks.objects and (labelled := sequence.frames[n]):
            overlap = iou(*(np.array([item.box for item in items]) for items in (labelled.values(), tracks.objects)))
            for key, overlaps in zip(labelled, overlap, strict=True):
                if overlaps.max() >= MIN_IOU:
                    track, risk = tracks.objects[overlaps.argmax()], risks.objects[overlaps.argmax()]
                    path = np.reshape(risk.paths_m, (3, -1, 2))[np.argmax(risk.intention_probability)] @ (1, 1j)
                    travel = [
                        path[round(s / risks.path_step_s) - 1] - complex(track.x_m, track.y_m) for s in HORIZONS_S
                    ]
                    forecasts[sequence.name, key, n] = Forecast(risk.intention_probability, track.heading_rad, travel)
    return forecasts, warnings


def slow_warnings(samples: list[Published], every: int, params: RiskParams) -> float:
    """From one frame in so many, with a Raspberry Pi's latency: the mean over the choices of the first frame."""
    stage, count = RiskStage(params.model_copy(update={"latency_s": PI_LATENCY_S})), 0
    for first in range(every):
        stage.reset()
        kept = (
            (topic, value)
            for topic, value in samples
            if topic not in (topics.DETECTIONS, topics.MEASUREMENTS)
            or round(value.stamp_ns / nanoseconds(FRAME_S)) % every == first
        )
        count += sum(warning.active for tracks in follow(kept) for _, warning in list(stage.assess(tracks))[1:])
    return count / every


def straight(keys: list[Key], velocity: np.ndarray, probabilities: np.ndarray) -> dict[Key, Forecast]:
    rows = zip(probabilities, np.angle(velocity), velocity[:, None] * HORIZONS_S, strict=True)
    return dict(zip(keys, map(Forecast._make, rows), strict=True))


class Truth:
    def __init__(self, sequences: list[Sequence]) -> None:
        runs = [(s, *run) for s in sequences for run in labelled_series(s)]
        self.series: list[Series] = [series for *_, series in runs]
        self.keys = [(s.name, key, n) for s, key, frames, _ in runs for n in frames]
        self.travel = {
            (s.name, key, n): [s.travel(n, key, span_s) for span_s in (*HORIZONS_S, 0.3)]
            for s, key, frames, series in runs
            for n, travel_m in zip(frames, series.travel_m, strict=True)
            if math.isfinite(travel_m)
        }

    def line(self) -> dict[Key, Forecast]:
        velocity = np.concatenate([line_velocity(series) for series in self.series])
        return straight(self.keys, velocity, np.eye(3)[side(velocity.imag)])

    def kalman(self, kalman: Kalman) -> dict[Key, Forecast]:
        velocity, variance = kalman.filter(self.series)
        return straight(self.keys, velocity, kalman.probabilities(velocity, variance))

    def score(self, forecasts: dict[Key, Forecast], keys: list[Key]) -> dict[str, float]:
        """An object without a track counts as an even guess."""
        made = [forecasts.get(key, Forecast()) for key in keys]
        probabilities, heading_rad, travel = map(np.array, zip(*made, strict=True))
        true = np.array([self.travel[key] for key in keys])
        said, went = probabilities.argmax(axis=1), side(true[:, 0].imag)
        f1 = [2 * np.sum((said == s) & (went == s)) / (np.sum(said == s) + np.sum(went == s)) for s in np.unique(went)]
        moving, error_m = np.abs(true[:, 0]) > MOVING_M, np.abs(travel - true[:, :-1])
        turned = np.abs(np.angle(true[:, -1] * np.exp(-1j * heading_rad), deg=True))[moving]
        return {
            "Macro F1": np.mean(f1),
            "Brier": brier(probabilities, true[:, 0].imag),
            "Delay, s": _mean(_delays_s(dict(zip(keys, zip(said, went, strict=True), strict=True)))),
            "Heading, median °": np.nanmedian(turned),
            **{f"Path at {s} s, m": _mean(error) for s, error in zip(HORIZONS_S, error_m.T, strict=True)},
        }


def _mean(values: Any) -> float:
    known = np.array(values)[np.isfinite(values)]
    return known.mean() if len(known) else math.nan


def _delays_s(sides: dict[Key, tuple[int, int]]) -> list[float]:
    """From when the truth turns from front to a side, for 0.5 s each, until that side is said or the motion is over."""
    delays_s = []
    for (name, key, frame), (_, went) in sides.items():
        around = [sides.get((name, key, frame + n), (-1, -1))[1] for n in range(-ONSET_FRAMES, ONSET_FRAMES)]
        if went != 1 and around == [1] * ONSET_FRAMES + [went] * ONSET_FRAMES:
            late = 0
            while (now := sides.get((name, key, frame + late))) and now[0] != went == now[1]:
                late += 1
            delays_s.append(late * FRAME_S)
    return delays_s


def training_kalman(drives: int = 900) -> Kalman:
    rng = np.random.default_rng(0)
    played = training_drives(0, drives, RIGS, varied=True)
    return Kalman.tuned([series for one in played for series in simulated_series(one, RANGE_SIGMA_PER_M2, rng)])


def without_neighbours(params: RiskParams) -> RiskStage:
    stage = RiskStage(params)
    free = stage.network.transition[[0] * len(stage.network.transition)]
    stage.network = replace(stage.network, transition=free)
    return stage


def table(title: str, truth: Truth, methods: dict[str, dict[Key, Forecast]], keys: list[Key]) -> None:
    scores = {name: truth.score(forecasts, keys) for name, forecasts in methods.items()}
    heading(f"{title}: {len(keys):,} samples", *next(iter(scores.values())))
    for name, score in scores.items():
        row(name, *(f"{value:.4f}" if key == "Brier" else f"{value:.3f}" for key, value in score.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the noise")
    parser.add_argument("--sequences", nargs="+", default=sorted(TUNING + MEASURING))
    parser.add_argument("--no-pixels", action="store_true")
    parser.add_argument("--model", default="")
    options = parser.parse_args()
    sequences = {name: Sequence(name, options.seed) for name in options.sequences}
    truth, params = Truth(list(sequences.values())), RiskParams(**VEHICLE, model=options.model)
    on_kitti = Kalman.tuned(Truth([Sequence(name, options.seed) for name in TUNING]).series)
    methods: dict[str, dict[Key, Forecast]] = defaultdict(dict)
    methods["Line through 1.4 s"] = truth.line()
    methods["Kalman, tuned on the training drives"] = truth.kalman(training_kalman())
    methods["Kalman, tuned on the tuning sequences"] = truth.kalman(on_kitti)
    warnings: dict[str, float] = defaultdict(int)
    for sequence in sequences.values():
        frames = follow(sequence.noisy_labels())
        forecasts, raised = assess(sequence, frames, RiskStage(params))
        methods["roadwitness"] |= forecasts
        methods["roadwitness without neighbours"] |= assess(sequence, frames, without_neighbours(params))[0]
        warnings["Noisy labels"] += raised
        warnings["RRC boxes, one camera"] += assess(sequence, follow(sequence.detected_boxes()), RiskStage(params))[1]
        for name, samples in (
            ("Noisy labels", [*sequence.noisy_labels()]),
            ("RRC boxes", [*sequence.detected_boxes()]),
        ):
            for every in (2, 3):
                warnings[f"{name}, one frame in {every}"] += slow_warnings(samples, every, params)
    table("All sequences", truth, methods, list(truth.travel))
    if held_out := [key for key in truth.travel if key[0] in MEASURING]:
        table("The other six sequences", truth, methods, held_out)
    if not options.no_pixels:
        pixels, seen = Truth([Sequence(name) for name, _ in DRIVES.values()]), {}
        for number, (name, _) in DRIVES.items():
            with TemporaryDirectory() as out:
                timed_run(drive(number), Path(out))
                frames = [tracks for _, tracks in recorded(Path(out), [topics.TRACKS])]
            forecasts, warnings[f"Pixels, drive {number}"] = assess(Sequence(name), frames, RiskStage(params))
            seen |= forecasts
        table("From pixels", pixels, {"roadwitness": seen}, [key for key in pixels.travel if key in seen])
    heading("Input", "Warnings")
    for name, count in warnings.items():
        row(name, f"{count:.2g}")


if __name__ == "__main__":
    main()
