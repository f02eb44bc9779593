import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import play, roadwitness, seconds

from roadwitness.context import som
from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.replay import Replay
from roadwitness.results.folder import ResultFolder
from roadwitness.risk.network import SHIPPED, Network
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.scenarios import random_scenario
from roadwitness.simulator.script import Actor, Scenario, Script, Shift, SpeedChange
from roadwitness.training import dbn, hindsight, refit
from roadwitness.training.recorded import find_results, recorded

BRAKING_LEAD = Scenario(
    "braking", 10, Script(speed_m_s=12), (Actor("car", Script(28, 0, 12, (SpeedChange(2, 0, 4),))),)
)


def result(folder, scenario, rig=None):
    Replay(SimulatedDrive(scenario, rig or Rig(imu_hz=20))).run(ResultFolder(folder))
    return folder


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    """A folder of results of ordinary traffic."""
    folder = tmp_path_factory.mktemp("calm")
    for seed in range(3):
        result(folder / str(seed), random_scenario("traffic", 8_000_000 + seed, reacts=True))
    return folder


@pytest.fixture
def small_gate(monkeypatch):
    monkeypatch.setattr(refit, "GATE_SEEDS", refit.GATE_SEEDS[:1])


def unwatched(items, *_):
    return items


def assert_warns_of_the_braking_lead(models):
    values = play(BRAKING_LEAD, None, f"risk.model={models}/dbn.json", f"context.model={models}/som.json")
    assert SimulatedDrive(BRAKING_LEAD).world.impact_s - seconds(values[topics.WARNINGS][0].start_ns) >= 1.5


@pytest.mark.usefixtures("small_gate")
def test_after_refitting_on_calm_drives_the_braking_lead_car_still_warns(calm, tmp_path):
    refit.refit(tmp_path, find_results([calm]), 0, unwatched)
    fitted, shipped = Network.read(tmp_path / "dbn.json"), Network.read(SHIPPED)
    own = refit.own_examples(find_results([calm]), 1000)
    assert fitted.collision == pytest.approx(shipped.collision, abs=1e-5)
    assert dbn.brier(fitted, own) < dbn.brier(shipped, own)
    assert not np.array_equal(som.Som.read(tmp_path / "som.json").codebook, som.Som.read(som.SHIPPED).codebook)
    assert_warns_of_the_braking_lead(tmp_path)


@pytest.mark.slow
def test_the_command_refits_on_a_folder_of_results(calm, tmp_path):
    done = roadwitness("train", calm, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "dbn.json").read_text())["fitted_on"]["results"] == 3
    assert_warns_of_the_braking_lead(tmp_path)


@pytest.mark.parametrize("camera_hz", [3, 30])
def test_hindsight_tells_an_objects_own_travel_from_the_vehicles_turning(tmp_path, camera_hz):
    walker = Actor("pedestrian", Script(34, -5, shifts=(Shift(0, 10, 15, steady=True),)), 90)
    scenario = Scenario("bend", 4.5, Script(speed_m_s=6), (Actor("car", Script(38, 4)), walker), ((-20, 0.015),))
    values = recorded(result(tmp_path, scenario, Rig(camera_hz=camera_hz)), hindsight.TOPICS)
    travel_m = {"car": [], "pedestrian": []}
    for tracks, sideways_m, _ in hindsight.recorded_outcomes(values):
        for track, one in zip(tracks.objects, sideways_m, strict=True):
            travel_m[track.label].append(one)
    assert np.nanmedian(travel_m["car"]) == pytest.approx(0, abs=0.15)
    assert np.nanmedian(travel_m["pedestrian"]) == pytest.approx(1.5, abs=0.25)


@pytest.mark.usefixtures("small_gate")
def test_a_network_that_does_worse_on_the_conflicts_is_refused_and_nothing_is_written(calm, tmp_path, monkeypatch):
    def deaf(shipped, _):
        return replace(shipped, collision=np.broadcast_to((0.01, 0.99), shipped.collision.shape))

    monkeypatch.setattr(refit, "refit_network", deaf)
    with pytest.raises(InputError, match=r"does worse .* 6 late or missed"):
        refit.refit(tmp_path, find_results([calm]), 0, unwatched)
    assert not list(tmp_path.iterdir())


def test_without_the_vehicles_own_motion_the_shipped_network_is_kept(tmp_path):
    dashcam = result(tmp_path / "in", random_scenario("traffic", 8_000_000, reacts=True), Rig(imu_hz=0, gps_hz=0))
    assert refit.refit(tmp_path, [dashcam], 0, unwatched).examples == 0
    assert Network.read(tmp_path / "dbn.json").velocity == pytest.approx(Network.read(SHIPPED).velocity, abs=1e-5)


def test_a_result_counts_once_however_it_is_named(calm):
    assert find_results([calm / "1", calm, calm / "2" / ".." / "0"]) == [calm / name for name in "102"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "does not exist"),
        (lambda folder: (folder / "summary.json").unlink(), "is not a result"),
        (lambda folder: shutil.rmtree(folder / "bag"), "lost its bag"),
        (lambda folder: (folder / "summary.json").write_text('{"format_version": 9}'), "format version 9"),
        (lambda folder: next(folder.glob("bag/*.mcap")).write_bytes(b""), "empty"),
    ],
)
def test_what_is_not_a_whole_result_is_named(calm, tmp_path, spoil, message):
    spoil(folder := shutil.copytree(calm / "0", tmp_path / "spoilt"))
    with pytest.raises(InputError, match=f"spoilt.*{message}"):
        refit.refit(tmp_path, find_results([folder]), 0, unwatched)
