"""A small, seeded part of benchmarks/intention.py."""

import importlib
from pathlib import Path

import pytest

from roadwitness.recordings.kitti.calibration import VEHICLE
from roadwitness.risk.stage import RiskParams, RiskStage


@pytest.fixture(scope="module")
def measured(shared):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        bench = importlib.import_module("intention")
    sequences = [bench.Sequence(name) for name in bench.MEASURING]
    truth, forecasts, warnings = bench.Truth(sequences), {}, 0
    for sequence in sequences:
        made, raised = bench.assess(sequence, bench.follow(sequence.noisy_labels()), RiskStage(RiskParams(**VEHICLE)))
        forecasts, warnings = forecasts | made, warnings + raised
    methods = (forecasts, truth.line(), truth.kalman(bench.training_kalman(drives=90)))
    return *(truth.score(method, list(truth.travel)) for method in methods), warnings


def test_intention_is_named_at_least_as_well_as_by_a_fitted_line(measured):
    ours, line, _, _ = measured
    assert ours["Macro F1"] >= line["Macro F1"]


def test_its_probabilities_are_a_tenth_better_than_a_kalman_filters(measured):
    ours, _, kalman, _ = measured
    assert ours["Brier"] <= 0.9 * kalman["Brier"]


def test_real_traffic_without_a_collision_raises_at_most_one_warning(measured):
    assert measured[-1] <= 1
