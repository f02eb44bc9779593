"""Warnings from a slow camera."""

import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import at, track, tracks

from roadwitness.graph import topics
from roadwitness.risk.glimpses import Recent, features
from roadwitness.risk.stage import RiskParams, RiskStage
from roadwitness.risk.urgency import Urgency, shipped, urgencies
from roadwitness.risk.warnings import Warnings
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import EGO_FRONT_M, Actor, Scenario, Script
from roadwitness.training import urgency as training
from roadwitness.training.drives import tracked
from roadwitness.training.trials import Trial, trials

SEED = 6 * 10**9


def recent_of(frames):
    recent, stage = Recent(), RiskStage(RiskParams())
    for frame in frames:
        recent.add(frame, stage.risks(frame).objects)
    return recent


def nearing(times_s, **ego):
    return recent_of(tracks(time_s, track(40 - 10 * time_s, 0), **ego) for time_s in times_s)


@pytest.fixture(scope="module")
def crash():
    return next(trials(["stationary_lead"], range(SEED, SEED + 1), Rig(imu_hz=20, camera_hz=4)))


def warned_s(trial, **params):
    return trial.warned_s(trial.assess(RiskStage(RiskParams(**params)))[1])


@pytest.mark.parametrize(
    ("times_s", "notice_s", "speed_m_s", "used"),
    [
        (np.arange(0, 2, 0.2), 2.4, 10, True),
        (np.arange(0, 2, 0.1), 2.4, 10, False),
        ([*np.arange(0, 1.5, 0.1), 1.7], 2.4, 10, False),  # A fast camera that lost two frames.
        (np.arange(0, 2, 0.6), 2.4, 10, False),
        (np.arange(0, 2, 0.2), 3.5, 10, False),
        (np.arange(0, 2, 0.2), 2.4, math.nan, False),
    ],
)
def test_the_network_is_asked_only_what_it_was_fitted_for(times_s, notice_s, speed_m_s, used):
    assert (urgencies(shipped(), nearing(times_s, speed_m_s=speed_m_s), notice_s) is not None) == used


def test_a_longer_latency_or_time_to_collision_brings_the_warning_forward(crash):
    times_s = [warned_s(crash, warn_ttc_s=1.2), warned_s(crash), warned_s(crash, latency_s=0.6)]
    assert crash.drive.world.impact_s > times_s[0] > times_s[1] > times_s[2]


def test_the_same_scene_at_twice_the_resolution_gives_the_same_features(crash):
    def doubled(frame):
        view = frame.viewpoint
        names = ("focal_px", "ahead_column_px", "horizon_row_px", "width", "height")
        objects = tuple(replace(item, box=tuple(2 * edge for edge in item.box)) for item in frame.objects)
        return replace(frame, viewpoint=replace(view, **{n: 2 * getattr(view, n) for n in names}), objects=objects)

    frames = crash.frames[:16]
    key = frames[-1].objects[0].track_id
    plain, large = (
        features(np.array([recent_of(given).past(key)]), np.array([0.25]), np.array([2.4]))
        for given in (frames, map(doubled, frames))
    )
    assert np.isfinite(plain).all()
    assert large == pytest.approx(plain)


@pytest.mark.parametrize(
    ("seen", "assessed", "ttc_s"),
    [
        ({}, {"ttc_s": 2.8}, 2.8),
        ({}, {"ttc_s": math.nan}, 2.5),  # The gap over the closing speed.
        ({"age_s": 0.3}, {"ttc_s": 2.8}, None),
        ({"heading_rad": math.nan}, {"ttc_s": 1.4}, None),
        ({}, {"ttc_s": 4.2}, None),
        ({"lamp": "braking"}, {"ttc_s": 4.2}, 4.2),
    ],
)
def test_an_urgency_warns_despite_a_low_probability_unless_it_is_implausible(seen, assessed, ttc_s):
    car = track(16.1, 0, 5)
    (risk,) = dict(RiskStage(RiskParams()).assess(tracks(0, car)))[topics.RISKS].objects
    pair = replace(car, **seen), replace(risk, collision_probability=0.2, **assessed)
    raised = list(Warnings(0.5, 2.1).update(at(0), [pair], 10.0, 0.0, {car.track_id: 0.9}))
    assert [round(warning.risk.ttc_s, 1) for warning in raised] == ([ttc_s] if ttc_s else [])


@pytest.mark.parametrize(("probability", "warned"), [(0.95, True), (0.6, False)])
def test_a_low_urgency_cannot_silence_a_collision_that_is_all_but_certain(probability, warned):
    car, warnings = track(16.1, 0), Warnings(0.5, 2.1)
    (risk,) = RiskStage(RiskParams()).risks(tracks(0, car)).objects
    pairs = [(car, replace(risk, collision_probability=probability))]
    raised = [item for time_s in (0, 0.25) for item in warnings.update(at(time_s), pairs, 10.0, 0.0, {car.track_id: 0})]
    assert len(raised) == warned


@pytest.mark.parametrize(("label", "speed_m_s", "pace_m_s"), [("car", 34.0, 0.0), ("motorcycle", 18.0, 5.0)])
def test_a_jam_on_the_motorway_and_a_slow_motorcycle_are_mostly_warned_of_in_time(label, speed_m_s, pace_m_s):
    ahead = Script(EGO_FRONT_M + 6 * (speed_m_s - pace_m_s), 0, pace_m_s)
    scenario, leads_s = Scenario(label, 7.0, Script(speed_m_s=speed_m_s), (Actor(label, ahead),)), []
    for seed in range(20):
        drive = SimulatedDrive(scenario, Rig(imu_hz=20, baseline_m=0, camera_hz=5, camera_phase=seed / 20), seed=seed)
        leads_s.append(drive.world.impact_s - warned_s(Trial(label, drive, tracked(drive), math.nan), latency_s=0.3))
    assert np.median(leads_s) >= 1.5 + 0.3


@pytest.mark.slow
def test_fitting_on_a_few_encounters_tells_urgent_frames_of_others_from_needless_ones(tmp_path):
    rows, urgent = training.labelled(training.sightings(1500))
    split = len(rows) * 4 // 5
    training.write(tmp_path / "urgency.json", training.fit(rows[:split], urgent[:split]), 1500)
    said = Urgency.read(tmp_path / "urgency.json")(rows[split:]) > 0.5
    assert said[urgent[split:]].mean() > 0.8
    assert said[~urgent[split:]].mean() < 0.03
