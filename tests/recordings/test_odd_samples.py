"""One odd sample in steady driving costs that sample, and is never a maneuver."""

import math
from dataclasses import replace

import pytest
from helpers import at, run_stages
from hypothesis import given, settings
from hypothesis import strategies as st

from roadwitness.graph import topics
from roadwitness.pipeline.settings import resolve
from roadwitness.pipeline.stages import build_stages
from roadwitness.recordings.recording import Recording
from roadwitness.values.sensors import Fix, Imu, Velocity

METRE_DEG = 1 / 111_195
CLEAN = {
    topics.FIX: [Fix(at(n), 48 + 15 * n * METRE_DEG, 9.0) for n in range(30)],
    topics.VELOCITY: [Velocity(at(n), 15.0, math.pi / 2) for n in range(30)],
    topics.IMU: [Imu(at(n / 10), (0.0, 0.0, 9.8), (0.0, 0.0, 0.0)) for n in range(300)],
}
SENSOR_SETS = [(topics.FIX,), (topics.FIX, topics.VELOCITY), tuple(CLEAN)]


def run(streams):
    recording = Recording(
        "test", [lambda topic=topic: ((topic, value) for value in streams[topic]) for topic in streams]
    )
    return run_stages(build_stages(resolve([]), with_detector=False), recording.samples())


def spoilt(sensors, topic, index, **changes):
    values = [replace(value, **changes) if n == index else value for n, value in enumerate(CLEAN[topic])]
    return {sensor: CLEAN[sensor] for sensor in sensors} | {topic: values}


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(SENSOR_SETS), st.integers(0, 29), st.floats(-60, 60) | st.floats(-1e6, 1e6), st.floats(-60, 60))
def test_a_position_that_is_off_by_any_amount_is_no_maneuver(sensors, index, north_m, east_m):
    place = {
        "latitude_deg": CLEAN[topics.FIX][index].latitude_deg + north_m * METRE_DEG,
        "longitude_deg": 9 + east_m * METRE_DEG,
    }
    values = run(spoilt(sensors, topics.FIX, index, **place))
    assert not values[topics.MANEUVERS]
    assert len(values[topics.FIX]) + len(values["skipped"]) == 30
    assert len(values["skipped"]) <= 1


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.sampled_from(SENSOR_SETS[1:]), st.integers(0, 29), st.floats(0, 40) | st.floats(), st.floats(-3.2, 3.2))
def test_a_speed_or_heading_that_is_off_by_any_amount_is_no_maneuver(sensors, index, speed_m_s, heading_rad):
    assert not run(spoilt(sensors, topics.VELOCITY, index, speed_m_s=speed_m_s, heading_rad=heading_rad))[
        topics.MANEUVERS
    ]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.sampled_from(list(CLEAN)), st.integers(1, 27), st.floats(-3, 3) | st.floats(-2e9, 2e9))
def test_a_stamp_that_is_off_by_any_amount_costs_little_and_is_no_maneuver(topic, index, by_s):
    values = run(spoilt(CLEAN, topic, index, stamp_ns=CLEAN[topic][index].stamp_ns + round(by_s * 1e9)))
    assert not values[topics.MANEUVERS]
    assert len(values["skipped"]) <= 1


@pytest.mark.parametrize(
    "accel", [(300.0, 0.0, 9.8), (1e200, 0.0, 0.0), (math.nan, 0.0, 9.8), (0.0, 0.0, 0.0), (-25.0, 0.0, 9.8)]
)
def test_a_wild_acceleration_is_no_maneuver(accel):
    assert not run(spoilt(CLEAN, topics.IMU, 150, accel_m_s2=accel))[topics.MANEUVERS]


@pytest.mark.parametrize("speed_m_s", [math.nan, 655.35])
def test_an_impossible_wheel_speed_is_counted_as_skipped(speed_m_s):
    values = run({topics.WHEEL: [Velocity(at(n), speed_m_s if n == 5 else 15.0) for n in range(10)]})
    assert (len(values[topics.WHEEL]), len(values["skipped"])) == (9, 1)


@pytest.mark.parametrize("sensors", SENSOR_SETS)
def test_a_gap_in_which_the_vehicle_stopped_is_no_abrupt_stop(sensors):
    def with_gap(topic):
        kept = [value for value in CLEAN[topic] if not at(10) < value.stamp_ns < at(16)]
        standing = {topics.FIX: {"latitude_deg": 48 + 190 * METRE_DEG}, topics.VELOCITY: {"speed_m_s": 0.0}}.get(
            topic, {}
        )
        return [replace(value, **standing) if value.stamp_ns > at(10) else value for value in kept]

    values = run({topic: with_gap(topic) for topic in sensors})
    assert not values[topics.MANEUVERS]
    assert not values["skipped"]


def test_streams_that_start_again_together_stay_together():
    values = run({topic: samples * 2 for topic, samples in CLEAN.items()})
    motions = [repr(motion) for motion in values[topics.MOTION]]
    assert motions[: len(motions) // 2] == motions[len(motions) // 2 :]
    assert len(values[topics.WINDOWS]) == 12
