import math

import pytest
from helpers import play, seconds

from roadwitness.context.score import Fluctuation
from roadwitness.graph import topics
from roadwitness.simulator.demo import demo_scenario
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import Actor, Scenario, Script


def test_windows_tile_the_drive_and_each_score_is_five_less_its_terms():
    windows = play(demo_scenario())[topics.WINDOWS]
    assert [seconds(window.start_ns) for window in windows] == list(range(0, 40, 5))
    assert [window.calm for window in windows] == [True, False, True, True, False, True, False, False]
    for window in windows:
        assert window.score == pytest.approx(max(1, 5 - sum(term.points for term in window.terms)))
        assert window.score == 5 or not window.calm


def test_following_too_closely_costs_points_without_any_maneuver():
    tailgating = Scenario("close", 10, Script(speed_m_s=20), (Actor("car", Script(14, 0, 20)),))
    window = play(tailgating)[topics.WINDOWS][-1]
    assert ([term.name for term in window.terms], window.score) == (["lead_close"], 3.5)


def test_without_imu_and_gps_the_score_is_unknown_not_perfect():
    windows = play(Scenario("blind", 10, Script(speed_m_s=10)), Rig(imu_hz=0, gps_hz=0))[topics.WINDOWS]
    assert [math.isnan(window.score) for window in windows] == [True, True]


@pytest.mark.parametrize(
    ("scores", "changes"),
    [
        ([5, 5, 3.9, 5], ["", "", "worse", ""]),
        ([5, 5, 4, 5], ["", "", "", ""]),
        ([2, 2, 5, 5, 5], ["", "", "better", "", ""]),
        ([5, math.nan, 1], ["", "", "worse"]),
    ],
)
def test_a_score_more_than_one_from_the_mean_so_far_is_a_change(scores, changes):
    rule = Fluctuation(1.0)
    assert [rule.update(score)[1] for score in scores] == changes


def test_a_change_comes_with_its_factors():
    first = play(demo_scenario())[topics.SCORE_CHANGES][0]
    assert (first.window.change, first.window.factors[0].name) == ("worse", "pedestrian_crossing")
    assert first.text.startswith(f"The driving score fell to {first.window.score} from an average of 5.0")
