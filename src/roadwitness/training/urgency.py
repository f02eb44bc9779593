"""Fitting the urgency network on random encounters: `python -m roadwitness.training.urgency FILE`."""

import math
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from roadwitness.risk.glimpses import FRAMES, Glimpse, Recent, features
from roadwitness.risk.stage import RiskParams, RiskStage
from roadwitness.risk.urgency import FORMAT_VERSION, NOTICES_S, PERIODS_S, Urgency, is_candidate
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.encounters import FOLLOWING, encounter
from roadwitness.simulator.rig import Rig
from roadwitness.stored import write_json
from roadwitness.training.drives import tracked
from roadwitness.training.examples import actors_of
from roadwitness.training.trials import EARLIEST_S, LEAD_S
from roadwitness.values import Array

FIRST_SEED, DRIVES = 8 * 10**9, 70_000
BASELINES_M = (0, 0, 0, 0, 0.1, 0.25, 0.5, 0.5)
CAMERAS = {  # Width, height and field of view, with the share of the drives.
    (960, 352, 66): 0.5,
    (1240, 376, 82): 0.15,
    (1280, 720, 66): 0.15,
    (1280, 720, 110): 0.1,
    (640, 480, 62): 0.1,
}
TRUTH_STEP_S = 0.2
SAFE_S = 2.25  # An encounter in which the true time to collision stays above this needs no warning.
NETWORKS, NEURONS, EPOCHS, PENALTY = 6, (96, 48), 30, 0.01
LAST_CHANCE_REPEATS = 3  # The frames after it are many, and easy.
FOLLOWING_REPEATS = 2  # It is so common on real roads that a false warning in it costs more.
FALSE_ODDS = 2.5  # A warning starts at these odds where `risk.warn_probability` is 0.5.


class Sightings(NamedTuple):
    """A row for each frame of a track that might be warned of."""

    pasts: Array
    period_s: Array
    ttc_s: Array
    """The true one."""
    least_ttc_s: Array
    """Of the whole encounter."""
    following: Array


def played(seed: int) -> Sightings:
    rng = np.random.default_rng(seed)
    period_s, camera = rng.uniform(*PERIODS_S), list(CAMERAS)[rng.choice(len(CAMERAS), p=list(CAMERAS.values()))]
    rig = Rig(*camera, baseline_m=rng.choice(BASELINES_M), camera_hz=1 / period_s, imu_hz=20)
    drive, stage, recent = SimulatedDrive(encounter(rng), rig, seed=seed), RiskStage(RiskParams()), Recent()
    world, pasts, truths = drive.world, [], []
    times_s = np.arange(0, world.duration_s, TRUTH_STEP_S).tolist()
    least_s = np.min([world.time_to_collision_s(time_s, EARLIEST_S) for time_s in times_s], axis=0)
    for frame in tracked(drive):
        risks = stage.risks(frame).objects
        recent.add(frame, risks)
        if math.isfinite(frame.ego_speed_m_s) and any(map(is_candidate, risks)):
            ttc_s = world.time_to_collision_s(drive.seconds(frame.stamp_ns), EARLIEST_S)
            for risk, actor in zip(risks, actors_of(frame, drive), strict=True):
                if is_candidate(risk):
                    pasts.append(recent.past(risk.track_id))
                    truths.append((period_s, ttc_s[actor], least_s[actor], world.scenario.name == FOLLOWING))
    shaped = np.array(pasts).reshape(-1, FRAMES, len(Glimpse._fields))
    return Sightings(shaped, *np.reshape(truths, (-1, 4)).T)


def labelled(seen: Sightings) -> tuple[Array, Array]:
    """Features, and whether the next frame would be too late. A frame just before that may go either way."""
    notice_s = np.random.default_rng(0).uniform(*NOTICES_S, len(seen.pasts))
    due_s = LEAD_S + seen.period_s + notice_s - RiskParams().warn_ttc_s
    urgent = (seen.ttc_s <= due_s) & (seen.least_ttc_s < LEAD_S)
    needless = (seen.least_ttc_s > np.maximum(SAFE_S, due_s)) | (seen.ttc_s > EARLIEST_S)
    repeats = urgent * np.where(seen.ttc_s > due_s - seen.period_s, LAST_CHANCE_REPEATS, 1)
    repeats += needless * np.where(seen.following > 0, FOLLOWING_REPEATS, 1)
    return features(seen.pasts, seen.period_s, notice_s).repeat(repeats, axis=0), urgent.repeat(repeats)


def _layers(rows: Array, urgent: Array, seed: int) -> list[Array]:
    network = MLPClassifier(NEURONS, alpha=PENALTY, batch_size=512, max_iter=EPOCHS, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # It is stopped early on purpose.
        network.fit(rows, urgent)
    return [np.vstack(pair) for pair in zip(network.coefs_, network.intercepts_, strict=True)]


def fit(rows: Array, urgent: Array) -> Urgency:
    scale = Urgency(rows.mean(axis=0), rows.std(axis=0) + 1e-3, [])
    fitted = map(partial(_layers, scale.standard(rows).astype(np.float32), urgent), range(NETWORKS))
    layers = [np.array(layer, float) for layer in zip(*fitted, strict=True)]
    layers[-1][:, -1] -= math.log(FALSE_ODDS)
    return scale._replace(layers=layers)


def sightings(drives: int) -> Sightings:
    with ProcessPoolExecutor() as pool:
        parts = pool.map(played, range(FIRST_SEED, FIRST_SEED + drives), chunksize=50)
        return Sightings(*map(np.concatenate, zip(*parts, strict=True)))


def write(path: Path, network: Urgency, drives: int) -> None:
    scale = {"centre": network.centre.round(5).tolist(), "spread": network.spread.round(5).tolist()}
    content = {"fitted_on": {"source": "simulator", "drives": drives}, **scale}
    write_json(path, FORMAT_VERSION, content | {"layers": [layer.round(3).tolist() for layer in network.layers]})


if __name__ == "__main__":
    write(Path(sys.argv[1]), fit(*labelled(sightings(DRIVES))), DRIVES)
