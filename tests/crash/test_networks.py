import json

import numpy as np
import pytest
from helpers import roadwitness

from roadwitness.casework import RULE
from roadwitness.casework.documents import read_rule
from roadwitness.crash.networks import SHIPPED, Networks, grnn, with_bias
from roadwitness.errors import InputError
from roadwitness.training.crash import TASKS, fit_and_score, score
from roadwitness.training.crash_collisions import ees_examples, fault_examples
from roadwitness.training.crash_marquardt import fit_layers

JUNCTION = read_rule(RULE).situation("equal_arm_junction")


def test_levenberg_marquardt_recovers_a_smooth_function_of_two_outputs():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (400, 2))
    y = np.column_stack([np.sin(2 * x[:, 0]), 5 + x[:, 0] * x[:, 1]])
    hidden, output = fit_layers(x[:300], y[:300], 10, 100, rng)
    assert with_bias(np.tanh(with_bias(x[300:]) @ hidden)) @ output == pytest.approx(y[300:], abs=0.02)


def test_a_pattern_one_spread_away_counts_half():
    assert grnn(np.array([[0.0, 2.5**2]]), np.array([[0.0], [3.0]]), 2.5) == pytest.approx(1)


def test_the_scores_are_those_of_the_papers_formulas():
    targets = np.tile([[0.0], [10.0]], (5, 1))
    assert np.array(score(targets + 3, targets, np.arange(5).repeat(2))).T[0] == pytest.approx([0.8, 3, 9])


def test_both_fault_networks_reach_an_r_of_099_on_every_held_out_fold():
    examples = fault_examples(rng := np.random.default_rng(5), JUNCTION)
    network, scores, folds = fit_and_score(TASKS["fault"], examples, rng)
    assert (np.shape(network.hidden), np.shape(network.output)) == ((4 + 1, 20), (20 + 1, 2))
    assert np.bincount(folds).tolist() == [100] * 5
    assert min(*scores["feed_forward"].r, *scores["grnn"].r) >= 0.99


def test_the_shipped_ees_networks_hold_on_collisions_that_they_never_saw():
    paper, scene, physics_kmh = ees_examples(np.random.default_rng(99), 150)
    networks = Networks.read()

    def error_kmh(found):
        return np.sqrt(np.mean((found - scene.targets) ** 2))

    assert error_kmh(networks.ees_paper.feed_forward(paper.rows)) < 0.5  # The energy gives it away.
    assert error_kmh(networks.ees_scene.feed_forward(scene.rows)) < 1.3 * error_kmh(physics_kmh)


def test_inside_its_range_a_network_agrees_with_the_physics_and_outside_it_is_silent(answer):
    front, left = {"side": "front", "crush": "25 cm", "mass": "1400 kg"}, {"side": "left", "crush": "30 cm"}
    inside, outside = answer(front, left), answer(front | {"mass": "9 t"}, left)
    for found, figures in zip(inside.networks["ees_scene"].feed_forward, inside.vehicles, strict=True):
        assert found.value == pytest.approx(figures.ees_kmh.value, rel=0.2)
    opinion = outside.networks["ees_scene"]
    assert (opinion.feed_forward, opinion.grnn) == ((), ())
    assert "Outside the training range, so only the physics is given: mass_kg is 9000" in opinion.withheld
    assert outside.vehicles[0].ees_kmh.value > 0


def test_a_damaged_file_of_networks_is_refused(tmp_path):
    content = json.loads(SHIPPED.read_text())
    del content["fault"]["hidden"][0]
    (path := tmp_path / "networks.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match="is damaged"):
        Networks.read(path)


@pytest.mark.slow
def test_training_again_gives_the_shipped_networks(tmp_path):
    assert "grnn" in roadwitness("train-crash", "--out", tmp_path).stdout
    assert roadwitness("train-crash", "--out", tmp_path).returncode == 2
    again, shipped = Networks.read(tmp_path / "networks.json"), Networks.read()
    for task in TASKS:
        new, old = getattr(again, task), getattr(shipped, task)
        rows = np.array(old.patterns)
        assert np.array(new.patterns) == pytest.approx(rows, rel=0.011, abs=1e-9)
        assert np.median(np.abs(new.feed_forward(rows) - old.feed_forward(rows))) < 0.2
