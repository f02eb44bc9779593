"""A small, seeded part of benchmarks/conflicts.py."""

from pathlib import Path

import numpy as np
import pytest

from roadwitness.risk.stage import RiskParams, RiskStage
from roadwitness.simulator.conflicts import HARMLESS, PAIRS, UNDECIDABLE, cases
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.world import World
from roadwitness.training.trials import trials

SEEDS = range(6 * 10**9, 6 * 10**9 + 4)
RELEASED = Path(__file__).with_name("dbn-0.1.0.json")


@pytest.fixture(scope="module")
def tried():
    return list(trials([*PAIRS, *HARMLESS], SEEDS, Rig(imu_hz=20)))


def failed(tried, **params):
    stage = RiskStage(RiskParams(**params))
    return [trial for trial in tried if not trial.passed(trial.assess(stage)[1], stage.params.latency_s)]


@pytest.mark.parametrize("family", [*PAIRS, *HARMLESS, *UNDECIDABLE])
def test_a_conflict_ends_in_an_impact_and_nothing_else_does(family):
    for seed in SEEDS:
        hit = [World(case.scenario, np.random.default_rng(seed)).impact_s is not None for case in cases(family, seed)]
        assert hit == ([True, False] if family in PAIRS else [False])


def test_conflicts_are_warned_of_in_time_and_safe_cases_not_at_all(tried):
    assert [trial.is_conflict for trial in failed(tried)] in ([], [True])  # One late of 24 is still over 95%.


def test_a_warning_is_due_before_the_impact_and_the_scorer_fails_silence(tried):
    conflicts = [trial for trial in tried if trial.is_conflict]
    leads_s = [trial.drive.world.impact_s - trial.due_s for trial in conflicts]
    assert np.median(leads_s) == pytest.approx(1.5)
    assert failed(tried, warn_probability=1) == conflicts


@pytest.mark.parametrize("baseline_m", [0.5, 0])
def test_a_slow_camera_with_latency_is_warned_in_time_and_not_of_safe_cases(baseline_m):
    slow = list(trials([*PAIRS, *HARMLESS], SEEDS, Rig(imu_hz=20, camera_hz=5, baseline_m=baseline_m)))
    late, false = ([trial for trial in failed(slow, latency_s=0.3) if trial.is_conflict == kind] for kind in (1, 0))
    assert len(late) <= 2
    assert len(false) <= 1
    assert failed(slow, latency_s=0.3, warn_probability=1) == [trial for trial in slow if trial.is_conflict]


def test_the_network_that_version_0_1_0_fitted_still_warns(tried):
    leads = [trial for trial in tried if trial.family in ("braking_lead", "crossing_pedestrian", *HARMLESS)]
    assert len(failed(leads, model=str(RELEASED))) <= 2
