"""A small part of benchmarks/explanations.py, held to its targets."""

import numpy as np
import pytest
from stories import calm_stories, dricon, stories, story
from stories.playing import Answer, mean, play, published, scored

from roadwitness.graph import topics
from roadwitness.values.driving import FACTORS, NO_TRACK, Factor


@pytest.fixture(scope="module")
def drives():
    return [play(story) for story in stories(66, tuning=True)]


def test_the_scripted_causes_are_found_ranked_and_attributed(drives):
    scores = mean(scored(played, published(played)) for played in drives)
    assert min(scores.dice, scores.root_first) >= 0.9
    assert scores.bystander <= 0.05
    assert scores.attribution >= 0.95


def test_every_explanation_comes_within_a_second_of_the_maneuvers_end(drives):
    assert max(delay_s for played in drives for delay_s in played.delays_s) < 1
    assert any(played.drive.seconds(played.cause.maneuver.end_ns) < 5 for played in drives if played.cause)


def test_a_factors_track_was_published_at_the_factors_time(drives):
    for played in drives:
        tracked = {(t.stamp_ns, o.track_id, o.label) for t in played.values[topics.TRACKS] for o in t.objects}
        factors = [factor for cause in played.values[topics.CAUSES] for factor in cause.factors]
        assert {(f.seen_ns, f.track_id, f.detail) for f in factors if f.track_id != NO_TRACK} <= tracked


def test_the_scorer_catches_a_wrong_answer(drives):
    played = drives[0]
    wrong = Answer([Factor("red_light", 1, 0, "camera"), Factor("abrupt_stop", 1, 0, "imu")], "no_cause_seen")
    assert played.story.factors == {"lead_braking", "abrupt_stop"}
    assert scored(played, wrong) == (0.5, False, True, False)
    assert scored(played, None) == (0, False, False, False)


@pytest.mark.parametrize(
    ("kind", "seed"),
    [("queue_then_lead", 40_001_226), ("swerve_from_a_cut_in", 40_002_023), ("cyclist_then_lead", 40_000_001)],
)
def test_a_root_that_is_hidden_or_only_beginning_when_the_driver_acts_comes_first(kind, seed):
    played = play(story(kind, seed))
    assert scored(played, published(played)).root_first


def test_bystanders_alone_get_no_explanation():
    assert not any(play(story).values[topics.CAUSES] for story in calm_stories(5, tuning=True))


def test_the_forest_with_lime_and_the_treatment_effect_recover_a_planted_cause():
    grids = (np.random.default_rng(0).random((200, 1, len(FACTORS))) < 0.3).astype(float)
    scores = 5 - 2 * grids[:, -1, FACTORS.index("cut_in")]
    weights = dricon.ForestWithLime(grids, scores).weights(np.ones_like(grids[0]))
    effects = dricon.treatment_effects(grids, scores)
    assert FACTORS[weights.argmax()] == "cut_in"
    assert (effects["cut_in"][1], effects["cyclist"][1]) == pytest.approx((2, 0), abs=1e-6)


@pytest.mark.slow
@pytest.mark.usefixtures("shared")
def test_a_braking_lead_is_found_from_rendered_pixels():
    played = play(stories(1, tuning=True)[0], rendered=True)
    assert scored(played, published(played)).root_first
