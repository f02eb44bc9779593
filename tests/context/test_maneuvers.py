from dataclasses import replace

import numpy as np
import pytest
from helpers import play, seconds

from roadwitness.graph import topics
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import Scenario, Script, Shift, SpeedChange

RIG = Rig(camera_hz=0)


def drive(*moves, speed_m_s=14.0, **more):
    changes, shifts = ([move for move in moves if isinstance(move, kind)] for kind in (SpeedChange, Shift))
    return Scenario("maneuver", 16, Script(0, 0, speed_m_s, tuple(changes), tuple(shifts)), **more)


HARSH = {
    "abrupt_stop": drive(SpeedChange(5, 0, 6)),
    "harsh_acceleration": drive(SpeedChange(5, 16, 4), speed_m_s=4),
    "sharp_turn": drive(speed_m_s=10, bends=((50, -0.05), (82, 0))),
    "swerving": drive(Shift(5, 1.5, 1.5)),
    "weaving": drive(*(Shift(5 + 1.8 * n, 1.8, 1.3 * (-1) ** n) for n in range(4))),
    "side_slip": drive(skids_s=(5,)),
    "severe_jerk": drive(SpeedChange(5, 12.5, 40), SpeedChange(5.5, 14, 40)),
}
CALM = {
    "gentle stop": drive(SpeedChange(4, 0, 2)),
    "lane change": drive(Shift(5, 4.5, 3.5)),
    "long bend": drive(bends=((40, 0.01),)),
    "pulling away": drive(SpeedChange(4, 15, 2), speed_m_s=0),
}


@pytest.mark.parametrize("name", HARSH)
@pytest.mark.parametrize("imu_hz", [10, 100])
def test_each_maneuver_is_found_once_and_explained_within_a_second(name, imu_hz):
    values = play(HARSH[name], replace(RIG, imu_hz=imu_hz))
    (found,), (explanation,) = values[topics.MANEUVERS], values[topics.EXPLANATIONS]
    assert found.name == name
    assert seconds(found.start_ns) == pytest.approx(5.3, abs=0.6)
    assert 0 <= explanation.stamp_ns - found.end_ns < 1e9


@pytest.mark.parametrize("name", CALM)
@pytest.mark.parametrize("rig", [RIG, replace(RIG, imu_hz=0, gps_hz=1), replace(RIG, gps_hz=0, imu_mount_known=False)])
def test_calm_driving_holds_none(name, rig):
    assert not play(CALM[name], rig)[topics.MANEUVERS]


def test_peak_and_direction_are_those_of_the_physics():
    (stop,), (turn,) = (play(HARSH[name], RIG)[topics.MANEUVERS] for name in ("abrupt_stop", "sharp_turn"))
    assert stop.peak == pytest.approx(6, abs=0.4)
    assert (turn.peak, turn.direction) == (pytest.approx(10**2 * 0.05, abs=0.4), "right")


@pytest.mark.parametrize("name", ["abrupt_stop", "sharp_turn"])
def test_gps_alone_finds_hard_braking_and_sharp_turns(name):
    assert [found.name for found in play(HARSH[name], replace(RIG, imu_hz=0, gps_hz=1))[topics.MANEUVERS]] == [name]


def test_braking_in_an_unknown_direction_is_reported_without_naming_one():
    rig = replace(RIG, gps_hz=0, imu_turn_rad=(0, 0, 3.0), imu_mount_known=False)
    (said,) = play(HARSH["abrupt_stop"], rig)[topics.EXPLANATIONS]
    assert said.cause.maneuver.name == "severe_jerk"
    assert said.text.startswith("Braked or accelerated hard")


def positions_only(noise_m):
    def edit(samples):
        rng = np.random.default_rng(0)
        for topic, value in samples:
            if topic is topics.FIX:
                north_deg, east_deg = rng.normal(0, noise_m, 2) / (111_195, 74_400)
                latitude_deg, longitude_deg = value.latitude_deg + north_deg, value.longitude_deg + east_deg
                yield topic, replace(value, latitude_deg=latitude_deg, longitude_deg=longitude_deg)

    return edit


@pytest.mark.parametrize("noise_m", [0, 0.5])
def test_positions_alone_show_a_long_hard_stop_and_their_noise_shows_nothing(noise_m):
    scenario = replace(drive(SpeedChange(200, 0, 6), speed_m_s=28), duration_s=215)
    found = play(scenario, replace(RIG, imu_hz=0, gps_hz=1), edit=positions_only(noise_m))[topics.MANEUVERS]
    assert [(stop.name, seconds(stop.start_ns)) for stop in found] == [("abrupt_stop", pytest.approx(202, abs=2))]


@pytest.mark.parametrize("noise_m", [1.0, 3.0])
def test_positions_too_noisy_to_tell_show_nothing(noise_m):
    scenario = replace(drive(), duration_s=300)
    assert not play(scenario, replace(RIG, imu_hz=0, gps_hz=1), edit=positions_only(noise_m))[topics.MANEUVERS]


def test_a_stop_that_builds_up_slowly_to_just_over_the_threshold_is_not_abrupt():
    slowly = drive(SpeedChange(3, 0, 2.2), SpeedChange(6, 0, 3.4), speed_m_s=20)
    assert not play(slowly, RIG)[topics.MANEUVERS]
    assert play(drive(SpeedChange(6, 0, 3.4), speed_m_s=20), RIG)[topics.MANEUVERS]


def test_a_road_that_shakes_all_the_time_is_not_a_row_of_bumps():
    assert len(play(drive(bumps_s=tuple(np.arange(0, 16, 0.45))), RIG)[topics.ROAD_BUMPS]) <= 1


def test_a_pothole_is_a_road_bump_and_no_maneuver():
    values = play(drive(bumps_s=(5,)), RIG)
    assert [round(seconds(bump.start_ns)) for bump in values[topics.ROAD_BUMPS]] == [5]
    assert not values[topics.MANEUVERS]


def test_a_maneuver_under_way_when_the_recording_ends_is_not_lost():
    values = play(replace(HARSH["abrupt_stop"], duration_s=6.5), RIG)
    assert [explanation.cause.maneuver.name for explanation in values[topics.EXPLANATIONS]] == ["abrupt_stop"]
