import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import at, play, run_stages, seconds, track, tracks

from roadwitness.graph import topics
from roadwitness.risk.stage import RiskParams, RiskStage
from roadwitness.risk.warnings import Warnings
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.script import Actor, Scenario, Script, Shift, SpeedChange

BUMPER_M = RiskParams().front_m


def risks(*objects, frames=5, **ego):
    samples = [(topics.TRACKS, tracks(n / 10, *objects, **ego)) for n in range(frames)]
    return run_stages([RiskStage(RiskParams())], samples)[topics.RISKS][-1].objects


@pytest.mark.parametrize(
    ("other", "ego", "ttc_s"),
    [
        (track(BUMPER_M + 20, 0), {}, 2.0),
        (track(BUMPER_M + 20, 0, 6), {}, 5.0),
        (track(BUMPER_M + 20, 0, -10), {}, 1.0),
        (track(BUMPER_M + 8, 0, 10, ax_m_s2=-4), {}, 2.0),  # 8 = 4 t^2 / 2
        (track(BUMPER_M + 25, 0, 10, ax_m_s2=-10), {}, 3.0),  # It stands after 5 m.
        (track(BUMPER_M + 20, -3, 0, 1.5, label="pedestrian"), {}, 2.0),
        (track(BUMPER_M + 20, 0, -10), {"speed_m_s": math.nan, "yaw_rate_rad_s": math.nan}, 2.0),
        (track(BUMPER_M + 20, 0), {"accel_m_s2": -3}, math.nan),  # The vehicle stands after 16.7 m.
        (track(BUMPER_M + 20, 0, 12), {}, math.nan),
        (track(BUMPER_M + 20, 3.5), {}, math.nan),
        (track(BUMPER_M + 20, 0), {"yaw_rate_rad_s": 0.2}, math.nan),
    ],
)
def test_time_to_collision_runs_from_the_bumper_along_the_path(other, ego, ttc_s):
    assert risks(other, **ego)[0].ttc_s == pytest.approx(ttc_s, abs=0.02, nan_ok=True)


def test_a_car_on_the_bend_ahead_is_in_the_path():
    radius_m, along_m = 50, 25
    on_bend = track(radius_m * math.sin(along_m / radius_m), radius_m * (1 - math.cos(along_m / radius_m)))
    (risk,) = risks(on_bend, yaw_rate_rad_s=10 / radius_m)
    assert (risk.path_offset_m, risk.gap_m) == pytest.approx((0, along_m - BUMPER_M), abs=0.01)


@pytest.mark.parametrize(("vy_m_s", "intention"), [(1.4, "left"), (0.0, "front"), (-1.4, "right")])
def test_the_table_has_six_cells_and_the_paths_fan_out(vy_m_s, intention):
    (risk,) = risks(track(20, 1, 8, vy_m_s))
    table = np.reshape(risk.table, (2, 3))
    assert risk.intention == intention
    assert table.sum() == pytest.approx(1)
    assert (risk.collision_probability, *risk.intention_probability) == pytest.approx(
        (table[0].sum(), *table.sum(axis=0))
    )
    after_1_s = np.reshape(risk.paths_m, (3, 10, 2))[:, 1]
    assert after_1_s[:, 0] == pytest.approx([28] * 3)
    assert after_1_s[0, 1] > 1.5 > after_1_s[1, 1] > 0.5 > after_1_s[2, 1]
    assert after_1_s[("left", "front", "right").index(intention), 1] == pytest.approx(1 + vy_m_s)


def test_neighbours_who_move_left_make_left_more_likely():
    unsure = track(20, 0, 10, 0.45, sigma=0.2)
    alone, among = (risks(unsure, *others)[0] for others in ([], [track(30, 1, 10, 1.2, track_id=1)]))
    assert among.intention_probability[1] < alone.intention_probability[1] / 2


def test_a_lane_change_ends_but_a_crossing_goes_on():
    # 2 m/s for the 2 s until arrival would carry each from 4.5 m beside the path to its middle.
    car, cyclist = track(BUMPER_M + 8, 4.5, 6, -2), track(BUMPER_M + 20, 4.5, 0, -2, label="cyclist", track_id=1)
    assert [risk.ttc_s for risk in risks(car, cyclist)] == pytest.approx([math.nan, 2.0], abs=0.02, nan_ok=True)


def test_brake_lights_vouch_for_a_braking_that_is_lost_in_the_noise():
    unlit = track(BUMPER_M + 8, 0, 10, ax_m_s2=-2, sigma=2)
    assert risks(replace(unlit, lamp="braking"))[0].ttc_s < math.sqrt(8) < risks(unlit)[0].ttc_s


@pytest.mark.parametrize(("speed_m_s", "warned"), [(0.0, False), (3.0, True)])
def test_a_vehicle_that_stands_is_not_warned(speed_m_s, warned):
    oncoming = track(BUMPER_M + 6, 0, -4)
    samples = [(topics.TRACKS, tracks(n / 10, oncoming, speed_m_s=speed_m_s)) for n in range(5)]
    assert bool(run_stages([RiskStage(RiskParams())], samples)[topics.WARNINGS]) == warned


CONFLICTS = {
    "stationary car": Actor("car", Script(75)),
    "slower car": Actor("car", Script(50, 0, 4)),
    "braking car": Actor("car", Script(28, 0, 12, (SpeedChange(2, 0, 4),))),
    "crossing pedestrian": Actor("pedestrian", Script(64, -7.5, shifts=(Shift(0, 10, 15, steady=True),)), 90),
}
SAFE = {
    "parked car on a bend": ((Actor("car", Script(60, -3.2)),), ((10, 0.01),)),
    "oncoming car on a bend": ((Actor("car", Script(130, 3.5, -12), 180),), ((10, -0.008),)),
    "overtaken cyclist": ((Actor("cyclist", Script(40, -2.4, 4)),), ()),
    "pedestrian who stops at the kerb": (
        (Actor("pedestrian", Script(64, -7, shifts=(Shift(0, 2.8, 3.9, steady=True),)), 90),),
        (),
    ),
    "car at the same speed": ((Actor("car", Script(20, 0, 12)),), ()),
}


@pytest.mark.parametrize("name", CONFLICTS)
def test_a_conflict_raises_one_warning_in_time_with_its_evidence(name):
    scenario = Scenario(name, 10, Script(speed_m_s=12), (CONFLICTS[name],))
    start, end = play(scenario)[topics.WARNINGS]
    assert SimulatedDrive(scenario).world.impact_s - seconds(start.start_ns) >= 1.5
    assert (start.active, end.active, end.start_ns) == (True, False, start.start_ns)
    assert f"{CONFLICTS[name].label} {start.risk.gap_m:.0f} m ahead" in start.text


@pytest.mark.parametrize("name", SAFE)
def test_ordinary_traffic_raises_no_warning(name):
    assert not play(Scenario(name, 10, Script(speed_m_s=12), *SAFE[name]))[topics.WARNINGS]


@pytest.mark.parametrize(
    ("probabilities", "expected"),
    [
        ([0.9, 0.1, 0.9, 0.1] * 4, []),
        ([0.9, 0.9, 0.4, 0.9, 0.1, 0.4] * 2 + [0.1] * 9, [(0.1, True), (1.8, False)]),
    ],
)
def test_a_flickering_probability_makes_no_flickering_warning(probabilities, expected):
    car, warnings = track(BUMPER_M + 15, 0), Warnings(0.6, 2.0)
    (risk,) = risks(car)
    raised = [
        (seconds(warning.stamp_ns), warning.active)
        for n, probability in enumerate(probabilities)
        for warning in warnings.update(at(n / 10), [(car, replace(risk, collision_probability=probability))])
    ]
    assert raised == expected


@pytest.mark.parametrize(
    ("closing_m_s", "warned_s"),
    [
        ([5, 5, 12, 19, 17, 13, 9, 6, 5, 5, 5, 5], []),  # Two wrong ranges: 7 g.
        ([5, 5, 19, 19, 19, 19, 19, 19, 19, 19], [0.8]),  # It lasts, so it was the earlier speed that was wrong.
        ([7, 8, 9, 10, 11, 12, 13], [0.3]),  # Full braking: 1 g.
        ([0, 0, 20, 19, 15, 5, 5, 5, 5, 5], []),  # Unreported, then there at once with a wrong speed.
    ],
)
def test_a_closing_speed_that_no_braking_explains_has_to_last(closing_m_s, warned_s):
    car, warnings = track(BUMPER_M + 19, 0), Warnings(0.6, 2.0)
    risk = replace(risks(car)[0], collision_probability=1)
    frames = [[(car, replace(risk, closing_speed_m_s=v, ttc_s=19 / v))] if v else [] for v in closing_m_s]
    raised = [warning for n, seen in enumerate(frames) for warning in warnings.update(at(n / 10), seen, 5.0)]
    assert [seconds(warning.stamp_ns) for warning in raised] == warned_s


@pytest.mark.parametrize(
    ("changes", "accel_m_s2", "warned"),
    [
        ({"ttc_s": 2.0}, 0, True),
        ({"ttc_s": 2.0}, -1, False),
        ({"ttc_s": 1.6}, -1, True),
        ({"path_clearance_m": -0.2, "collision_probability": 0.6}, 0, False),
        ({"path_clearance_m": -0.2, "collision_probability": 0.8}, 0, True),
    ],
)
def test_a_driver_on_the_brake_is_warned_later_and_a_clipped_parked_car_only_when_surer(changes, accel_m_s2, warned):
    car, warnings = track(BUMPER_M + 15, 0), Warnings(0.5, 2.1)
    seen = [(car, replace(risks(car)[0], **changes))]
    assert any(list(warnings.update(at(n / 10), seen, 10.0, accel_m_s2)) for n in range(3)) == warned
