"""Fitting, and whom it flags."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

from roadwitness.batch.segments import segments_of, statistics_of
from roadwitness.batch.tables import judge_traces
from roadwitness.errors import InputError
from roadwitness.fleet.fit import fit
from roadwitness.fleet.model import FleetModel
from roadwitness.simulator.injection import KINDS, injected
from roadwitness.simulator.traces import simulated_fleet
from roadwitness.values.fleet import Trace


def fitted(traces, method="statistics"):
    segments = segments_of(traces, method)
    return fit(method, segments["row"], statistics_of(segments), segments["trip"]), segments


@pytest.fixture(scope="module")
def real(shared):
    table = pd.read_csv(shared / "data/gps-trips/columbus.csv").assign(course=np.nan)
    table["Speed(km/h)"] /= 3.6
    columns = ["Time_Step", "Latitude", "Longitude", "Speed(km/h)", "course"]
    return [Trace(*trip[columns].to_numpy(float).T) for _, trip in table.groupby("TripId")]


@pytest.mark.parametrize("method", ["statistics", "paper"])
def test_the_components_and_clusters_are_those_of_scikit_learn(method):
    model, segments = fitted(simulated_fleet(12, 4, seed=0), method)
    rows = segments["row"][segments["moving_s"] >= 15]
    normalised, points = np.nan_to_num((rows - model.mean) / model.scale), model.points(rows)
    assert np.abs(PCA(2, svd_solver="full").fit(normalised).components_ @ np.transpose(model.axes)) == pytest.approx(
        np.eye(2), abs=0.02
    )
    ours = np.square(points[:, None] - model.centres).sum(axis=2).min(axis=1).sum()
    assert ours <= 1.001 * KMeans(2, n_init=20, random_state=0).fit(points).inertia_


@pytest.mark.parametrize("count", [15, 30])
def test_injected_trips_are_found_even_when_they_are_the_majority(real, count):
    rng, truth = np.random.default_rng(5), np.arange(len(real)) < count
    fleet = [injected(trace, KINDS, rng) if bad else trace for trace, bad in zip(real, truth, strict=True)]
    trips = judge_traces(fleet)
    assert roc_auc_score(truth, trips.abnormality) >= 0.95
    assert (trips.label[truth] == "abnormal").mean() > 0.7
    assert (trips.label[~truth] == "abnormal").mean() <= 0.05
    assert fitted(fleet)[0].clusters_differ
    assert roc_auc_score(truth, judge_traces(fleet, "paper").abnormality) < 0.8


def test_real_trips_are_left_alone_on_any_kind_of_road(real):
    trips = judge_traces(real)
    assert (trips.label == "abnormal").mean() <= 0.05
    assert abs(np.corrcoef(trips.abnormality, [trace.speed_m_s.mean() for trace in real])[0, 1]) < 0.3
    assert not fitted(real)[0].clusters_differ


def test_a_calm_fleet_has_two_clusters_and_no_abnormal_trip():
    fleet = simulated_fleet(30, 0, seed=1)
    model, segments = fitted(fleet)
    assert 0.1 < (model.side(model.points(segments["row"])) > 0.5).mean() < 0.9
    assert model.clusters_differ is False
    assert set(judge_traces(fleet).label) == {"normal"}
    assert "abnormal" in set(judge_traces(fleet, "paper").label)


def test_aggressive_drivers_rank_above_calm_ones_in_a_simulated_fleet():
    assert roc_auc_score(np.arange(30) < 10, judge_traces(simulated_fleet(30, 10, seed=2)).abnormality) >= 0.95


@pytest.mark.parametrize("reason", ["hard braking", "hard acceleration", "weaving"])
def test_one_trip_alone_is_judged_and_the_flag_names_what_was_done(real, reason):
    fastest = max(real, key=lambda trace: trace.speed_m_s.mean())
    (trip,) = judge_traces([injected(fastest, [reason.split()[-1]], np.random.default_rng(0))]).itertuples()
    assert (trip.label, reason in trip.reason, "m/s²" in trip.reason) == ("abnormal", True, True)
    assert judge_traces([fastest]).label[0] == "normal"


@pytest.mark.parametrize("method", ["statistics", "paper"])
def test_the_order_of_the_trips_changes_nothing(method):
    fleet = simulated_fleet(10, 3, seed=3)
    forwards, backwards = (judge_traces(each, method).abnormality.to_numpy() for each in (fleet, fleet[::-1]))
    assert forwards == pytest.approx(backwards[::-1], abs=1e-6)


@pytest.mark.parametrize("method", ["statistics", "paper"])
def test_short_parked_and_sparse_trips_have_too_little_data(method):
    (trace,) = simulated_fleet(1, 1, seed=4)
    parked = Trace(trace.time_s, *(np.full_like(trace.time_s, value) for value in (48, 9, 0, 0)))
    trips = judge_traces([trace.rows(slice(1)), trace.rows(slice(90)), parked, trace.rows(slice(0, None, 10))], method)
    assert set(trips.label) == {"too_little_data"}
    assert trips.abnormality.isna().all()
    assert "120 s are needed" in trips.reason[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "version 2"),
        ({"usual": 0}, "usual"),
        ({"mean": [1]}, "6 numbers"),
        ({"axes": 1}, "axes"),
    ],
)
def test_a_model_survives_its_file_and_a_damaged_one_is_refused(tmp_path, change, message):
    model, path = fitted(simulated_fleet(3, 1, seed=5))[0], tmp_path / "model.json"
    model.save(path)
    assert FleetModel.load(path).points(np.eye(6)) == pytest.approx(model.points(np.eye(6)))
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        FleetModel.load(path)


def test_a_folder_in_place_of_a_model_is_answered_with_the_file_to_name(tmp_path):
    with pytest.raises(InputError, match=r"is a folder.*model\.json"):
        FleetModel.load(tmp_path)
