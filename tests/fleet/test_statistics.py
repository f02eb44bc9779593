"""What a minute's statistics see, and what they must not."""

import numpy as np
import pytest

from roadwitness.fleet.seconds import each_second
from roadwitness.fleet.statistics import FEATURES, describe, harshness
from roadwitness.simulator.injection import moved, noisier
from roadwitness.simulator.traces import AGGRESSIVE, CALM, placed, simulated_trip

TIME_S = np.arange(-10.0, 71)
STEADY = np.full_like(TIME_S, 25.0)


def driven(speed_m_s=STEADY, course_deg=0.0, time_s=TIME_S):
    course_rad = np.radians(course_deg + 0 * time_s)
    path_m = np.cumsum(speed_m_s * np.exp(1j * course_rad) * np.gradient(time_s))
    return placed(time_s, np.array(speed_m_s), course_rad, path_m, (48.0, 9.0))


def minutes(trace, count=1):
    return describe(each_second(trace, 60.0 * np.arange(count)))


def harsh(trace):
    return harshness(minutes(trace).features)[0]


def evidence(trace, feature):
    return minutes(trace).evidence[0, FEATURES.index(feature)]


def braking_at(start_s, time_s=TIME_S):
    return driven(25 - 4 * np.clip(time_s - start_s, 0, 3), time_s=time_s)


def test_braking_is_measured_in_its_unit_whenever_in_the_minute_it_happens():
    assert [evidence(braking_at(start_s), "braking") for start_s in (1, 30, 55)] == pytest.approx([4] * 3)
    assert [harsh(braking_at(start_s)) for start_s in (1, 55)] == pytest.approx([harsh(braking_at(30))] * 2)
    assert harsh(braking_at(30)) > 2


def test_weaving_across_north_is_weaving_and_no_more():
    swing_deg = np.degrees(2 / 25 * 8 / (2 * np.pi)) * np.sin(TIME_S * 2 * np.pi / 8)  # 2 m/s2, every 8 s.
    north, east = (driven(course_deg=swing_deg + course_deg) for course_deg in (0, 90))
    assert evidence(north, "weaving") == pytest.approx(2, rel=0.15)
    assert minutes(north).features == pytest.approx(minutes(east).features, abs=1e-6)


def test_a_bend_and_a_lane_change_are_no_weaving():
    bend_deg = np.degrees(np.clip(TIME_S - 20, 0, 12) * 2 / 25)
    change_deg = np.degrees(3.5 / 5 / 25) * (1 - np.cos(2 * np.pi * np.clip((TIME_S - 20) / 5, 0, 1)))
    assert [harsh(driven(course_deg=course)) for course in (bend_deg, change_deg)] == pytest.approx([0, 0], abs=0.01)


def test_a_spinning_course_at_a_standstill_counts_for_nothing():
    speed = np.clip(TIME_S - 25, 0.1, 15)
    spin_deg = np.where(speed < 1, np.random.default_rng(0).uniform(0, 360, len(speed)), 0)
    assert harsh(driven(speed, spin_deg)) == pytest.approx(harsh(driven(speed)))
    assert minutes(driven(0 * speed, spin_deg)).moving_s == 0


@pytest.mark.parametrize("speeds", [[0, 0, 0], [0, 6, 12, 18], [60, 40], [21], [np.nan] * 6, [-1] * 6])
def test_a_receiver_that_starts_up_or_glitches_is_no_maneuver(speeds):
    trace = driven().rows(TIME_S >= 0)
    trace.speed_m_s[: len(speeds)] = speeds
    assert harsh(trace) == pytest.approx(0, abs=1e-6)


def test_a_lone_wild_speed_or_course_is_no_maneuver():
    trace = driven()
    trace.speed_m_s[30], trace.course_deg[50] = 20, 12
    assert harsh(trace) == pytest.approx(0, abs=1e-6)


def test_nothing_is_differenced_across_a_gap():
    trace = driven(np.where(TIME_S < 30, 30.0, 10.0)).rows(np.abs(TIME_S - 30) > 3)
    assert harsh(trace) == pytest.approx(0, abs=1e-6)
    assert minutes(trace).moving_s < 54


@pytest.mark.parametrize("step_s", [0.1, 0.5, 1.3])
def test_the_rate_of_the_fixes_hardly_matters(step_s):
    time_s = np.arange(-10, 71, step_s)
    time_s += np.random.default_rng(0).uniform(-0.3, 0.3, len(time_s)) * step_s
    assert harsh(braking_at(30, time_s)) == pytest.approx(harsh(braking_at(30)), rel=0.15)


def test_a_fix_that_is_written_again_until_the_next_is_one_fix():
    held = braking_at(30).rows(np.repeat(np.arange(len(TIME_S)), 10))._replace(time_s=np.arange(-100, 710) / 10)
    assert minutes(held).features == pytest.approx(minutes(braking_at(30)).features)


def test_positions_alone_show_the_same_braking():
    trace = braking_at(30)._replace(speed_m_s=STEADY * np.nan, course_deg=STEADY * np.nan)
    assert evidence(trace, "braking") == pytest.approx(4, rel=0.01)


@pytest.mark.parametrize(("origin_deg", "turn_deg"), [((0.0, 30.0), 45), ((75.0, 179.99), 90), ((-50.0, -70.0), 200)])
def test_the_same_driving_elsewhere_on_the_globe_has_the_same_statistics(origin_deg, turn_deg):
    trace = simulated_trip("town", AGGRESSIVE, 300, 0.1, np.random.default_rng(1))
    for each in (trace, trace._replace(speed_m_s=trace.time_s * np.nan, course_deg=trace.time_s * np.nan)):
        elsewhere = minutes(moved(each, origin_deg, turn_deg), 5)
        assert elsewhere.features == pytest.approx(minutes(each, 5).features, abs=1e-4)


def test_a_noisy_receiver_does_not_make_a_driver_harsh():
    rng = np.random.default_rng(2)
    trace = simulated_trip("motorway", CALM, 1800, 0.02, rng)
    noisy = noisier(trace, 0.4, rng)
    assert np.diff(noisy.speed_m_s).std() > 2 * np.diff(trace.speed_m_s).std()
    before, after = (harshness(minutes(each, 30).features).mean() for each in (trace, noisy))
    assert after == pytest.approx(before, abs=0.15)


def test_a_receiver_too_noisy_to_show_the_driving_gives_no_data():
    assert minutes(noisier(driven(), 2.5, np.random.default_rng(0))).moving_s == 0
