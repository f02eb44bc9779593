from dataclasses import replace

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
    assert [found.name for found in play(HARSH["abrupt_stop"], rig)[topics.MANEUVERS]] == ["severe_jerk"]


def test_a_pothole_is_a_road_bump_and_no_maneuver():
    values = play(drive(bumps_s=(5,)), RIG)
    assert [round(seconds(bump.start_ns)) for bump in values[topics.ROAD_BUMPS]] == [5]
    assert not values[topics.MANEUVERS]


def test_a_maneuver_under_way_when_the_recording_ends_is_not_lost():
    values = play(replace(HARSH["abrupt_stop"], duration_s=6.5), RIG)
    assert [explanation.cause.maneuver.name for explanation in values[topics.EXPLANATIONS]] == ["abrupt_stop"]
