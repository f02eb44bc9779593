import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import at, nearest, play, seconds

from roadwitness.context.history import COLUMN, WINDOWS, History
from roadwitness.context.som import SHIPPED, Som
from roadwitness.graph import topics
from roadwitness.simulator.demo import demo_scenario
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.scenarios import FAMILIES, random_scenario
from roadwitness.simulator.script import Actor, Scenario, Script, Shift, SpeedChange
from roadwitness.values.driving import FACTORS
from roadwitness.values.objects import View

UNSEEN_SEED = 7_000_000
BRAKING = Scenario("braking", 10, Script(speed_m_s=12, changes=(SpeedChange(5, 0, 5),)))


def causes(*arguments, **options):
    return play(*arguments, **options)[topics.CAUSES]


def names(cause):
    return [factor.name for factor in cause.factors]


def test_a_chain_of_causes_is_ranked_from_its_root():
    assert [names(cause)[:2] for cause in causes(demo_scenario())] == [
        ["pedestrian_crossing", "abrupt_stop"],
        ["red_light", "lead_braking"],
        ["swerving"],
    ]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(UNSEEN_SEED, UNSEEN_SEED + 3))
def test_the_scripted_cause_comes_first(family, seed):
    scenario = random_scenario(family, seed, reacts=True)
    found = [(cause.maneuver.name, names(cause)[0], cause.attribution) for cause in causes(scenario, seed=seed)]
    assert found == [(expected.maneuver, expected.causes[0], "surroundings") for expected in scenario.expected]


def test_bystanders_are_not_named_and_nothing_is_padded():
    bystanders = (
        Actor("pedestrian", Script(75, -5, 1.2)),
        Actor("car", Script(80, -3.3)),
        Actor("car", Script(150, 3.5, -12), 180),
        Actor("traffic_light", Script(90, -3), phases=((0, "green"),)),
        Actor("traffic_light", Script(90, 14), phases=((0, "red"),)),
    )
    (cause,) = causes(replace(BRAKING, actors=bystanders))
    assert (cause.attribution, names(cause)) == ("no_cause_seen", ["abrupt_stop"])


def test_someone_who_steps_out_after_the_braking_began_did_not_cause_it():
    late = Actor("pedestrian", Script(85, -4, shifts=(Shift(6.3, 5, 7, steady=True),)), 90)
    assert causes(replace(BRAKING, actors=(late,)))[0].attribution == "no_cause_seen"


def test_a_light_on_a_bend_counts_by_its_offset_from_the_road_not_from_straight_ahead():
    def first(across_m):
        light = Actor("traffic_light", Script(105, across_m), phases=((0, "red"),))
        return names(causes(replace(BRAKING, actors=(light,), bends=((0, 0.006),)))[0])[0]

    assert (first(3), first(-11)) == ("red_light", "abrupt_stop")


def test_a_light_that_has_turned_red_is_not_named_as_yellow_too():
    light = Actor("traffic_light", Script(90, -3), phases=((0, "yellow"), (4.2, "red")))
    assert names(causes(replace(BRAKING, actors=(light,)))[0]) == ["red_light", "abrupt_stop"]


@pytest.mark.parametrize(("lanes", "first"), [((-3.5, 0, 3.5), "congestion"), ((-3.5, 0), "lead_closing")])
def test_standing_vehicles_right_across_the_road_are_a_queue_and_those_at_one_side_are_parked(lanes, first):
    cars = tuple(Actor("car", Script(88 + 7 * row, across_m)) for across_m in lanes for row in (0, 1))
    assert names(causes(replace(BRAKING, actors=cars))[0])[0] == first


def test_there_are_at_most_k_factors():
    assert names(causes(demo_scenario(), None, "context.max_factors=1")[1]) == ["red_light"]


def test_a_maneuver_in_the_first_window_is_explained():
    early = Scenario("early", 5, Script(speed_m_s=12, changes=(SpeedChange(1.2, 0, 5),)), (Actor("car", Script(42)),))
    (cause,) = causes(early)
    assert names(cause)[0] == "lead_closing"
    assert cause.factors[0].track_id == 0
    assert cause.factors[0].distance_m == pytest.approx(42 - 2.1 - 3.6 - 12 * 1.5, abs=2)


@pytest.mark.parametrize("camera", ["absent", "stale", "dark", "blocked"])
def test_without_a_view_the_attribution_is_unknown(camera):
    def blind(samples):
        for topic, value in samples:
            if topic is not topics.MEASUREMENTS or (camera != "absent" and value.stamp_ns < at(4.2)):
                yield topic, value
            elif camera in ("dark", "blocked"):
                yield topic, replace(value, view=View(camera))

    (cause,) = causes(replace(BRAKING, actors=(Actor("car", Script(88)),)), edit=blind)
    assert (cause.attribution, cause.camera, names(cause)) == ("unknown", camera, ["abrupt_stop"])


def test_history_from_before_the_drive_and_from_a_missing_camera_is_masked():
    history = History(5)
    history.start_ns = at(0)
    grid = history.grid(at(7))
    assert np.isnan(grid[: WINDOWS - 2]).all()
    assert (grid[-2:, COLUMN["abrupt_stop"]] == 0).all()
    assert np.isnan(grid[-2:, COLUMN["red_light"]]).all()


def test_the_map_ties_a_stop_to_its_cause_even_without_history():
    grid = np.full((WINDOWS, len(FACTORS)), math.nan)
    grid[-1] = np.isin(FACTORS, ("abrupt_stop", "pedestrian_crossing"))
    _, support = Som.read(SHIPPED).match(grid)
    assert min(support["abrupt_stop"], support["pedestrian_crossing"]) > 0.5
    assert max(support["red_light"], support["weaving"]) < 0.2


def test_road_type_comes_from_speed_and_weather_only_from_what_is_given():
    fast = Scenario("highway", 12, Script(speed_m_s=30))
    scenes = play(fast, Rig(camera_hz=5))[topics.SCENE]
    assert (nearest(scenes, 1).road_type, nearest(scenes, 11).road_type) == ("unknown", "highway")
    assert scenes[-1].view.weather == "unknown"
    assert play(fast, Rig(camera_hz=5), "scene.weather=snow")[topics.SCENE][-1].view.weather == "snow"


def test_a_picture_that_freezes_while_the_vehicle_moves_is_stale():
    def freeze(samples):
        for topic, value in samples:
            yield (
                topic,
                replace(value, unchanged_s=max(seconds(value.stamp_ns) - 2, 0))
                if topic is topics.MEASUREMENTS
                else value,
            )

    assert causes(BRAKING, edit=freeze)[0].camera == "stale"
