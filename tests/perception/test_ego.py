import heapq
import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import at, nearest, run_stages, seconds

from roadwitness.graph import topics
from roadwitness.perception.ego.stage import Ego, EgoParams
from roadwitness.recordings.find import open_recording
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import Scenario, Script, SpeedChange
from roadwitness.values.frames import to_pose
from roadwitness.values.sensors import Velocity

# Speeds up, takes a left and a right bend, brakes at 4 m/s2 from 40 s on, then takes a left bend of 50 m radius.
CHANGES = (SpeedChange(3, 15, 1.5), SpeedChange(25, 12, 1), SpeedChange(32, 20, 1.5), SpeedChange(40, 10, 4))
BENDS = ((120, 0.01), (200, -0.01), (300, 0), (600, 0.02))
DRIVE = Scenario("tour", 56, Script(speed_m_s=6, changes=CHANGES), bends=BENDS)
RIG = Rig(camera_hz=0, gps_hz=1)


def motions(rig=RIG, edit=iter, scenario=DRIVE):
    return run_stages([Ego(EgoParams())], edit(SimulatedDrive(scenario, rig).samples()))[topics.MOTION]


def mean(values, name, from_s, to_s):
    return np.mean([getattr(value, name) for value in values if at(from_s) <= value.stamp_ns <= at(to_s)])


@pytest.mark.parametrize("turn_rad", [(0, 0, 0), (0, 0, 2.0), (math.pi, 0, 0), (1.1, -0.7, 2.3)])
@pytest.mark.parametrize("known", [True, False])
def test_any_mounting_gives_the_vehicles_own_accelerations(turn_rad, known):
    values = motions(replace(RIG, imu_turn_rad=turn_rad, imu_mount_known=known))
    assert nearest(values, 40).mount == ("given" if known else "estimated")
    assert mean(values, "forward_accel_m_s2", 41.2, 42.3) == pytest.approx(-4, abs=0.25)
    assert mean(values, "left_accel_m_s2", 41.2, 42.3) == pytest.approx(0, abs=0.35)
    assert mean(values, "left_accel_m_s2", 51, 55) == pytest.approx(10**2 / 50, abs=0.2)
    assert mean(values, "yaw_rate_rad_s", 51, 55) == pytest.approx(10 / 50, abs=0.01)


def test_without_gps_directions_are_unknown_until_bends_reveal_the_mount():
    values = motions(replace(RIG, gps_hz=0, imu_turn_rad=(0.3, 0.2, 1.0), imu_mount_known=False))
    early = nearest(values, 5)
    assert early.mount == "converging"
    assert math.isnan(early.forward_accel_m_s2)
    assert math.isnan(early.speed_m_s)
    assert mean(values, "forward_accel_m_s2", 41.2, 42.3) == pytest.approx(-4, abs=0.6)


def test_a_gyro_bias_of_four_degrees_a_second_is_removed():
    def biased(samples):
        for topic, value in samples:
            yield topic, replace(value, gyro_rad_s=(0, 0, value.gyro_rad_s[2] + 0.07)) if topic is topics.IMU else value

    assert mean(motions(edit=biased), "yaw_rate_rad_s", 33, 39) == pytest.approx(0, abs=0.008)


def test_a_gyro_bias_that_vanishes_at_a_standstill_is_unlearned():
    def calibrated_late(samples):
        for topic, value in samples:
            biased = topic is topics.IMU and value.stamp_ns < at(60)
            yield topic, replace(value, gyro_rad_s=(0, 0, value.gyro_rad_s[2] + 0.07)) if biased else value

    stops = Scenario("stops", 75, Script(speed_m_s=10, changes=(SpeedChange(45, 0, 2),)))
    assert mean(motions(edit=calibrated_late, scenario=stops), "yaw_rate_rad_s", 70, 75) == pytest.approx(0, abs=0.005)


def test_an_estimated_mount_is_published_and_a_given_one_is_not():
    rig = replace(RIG, imu_turn_rad=(1.1, -0.7, 2.3), imu_mount_known=False)
    estimated, given = (
        run_stages([Ego(EgoParams())], SimulatedDrive(DRIVE, rig).samples())[topics.IMU_MOUNT] for rig in (rig, RIG)
    )
    assert to_pose(estimated[-1].transforms[0])[:3, :3] == pytest.approx(rig.imu_rotation, abs=0.05)
    assert np.diff([seconds(mount.stamp_ns) for mount in estimated]) == pytest.approx(5, abs=0.1)
    assert not given


def test_a_sensor_that_is_knocked_over_has_its_mount_withdrawn_and_learned_again():
    def knocked_over(samples):
        for topic, value in samples:
            if topic is topics.IMU and value.stamp_ns > at(56):
                (x, y, z), (roll, pitch, yaw) = value.accel_m_s2, value.gyro_rad_s
                value = replace(value, accel_m_s2=(x, z, -y), gyro_rad_s=(roll, yaw, -pitch))
            yield topic, value

    changes = (*CHANGES, *(SpeedChange(80 + 10 * n, (18, 8)[n % 2], 2) for n in range(5)))
    longer = Scenario("tour", 130, Script(speed_m_s=6, changes=changes), bends=BENDS[:3])
    samples = SimulatedDrive(longer, replace(RIG, imu_mount_known=False)).samples()
    values = run_stages([Ego(EgoParams())], knocked_over(samples))
    (withdrawn,) = (mount for mount in values[topics.IMU_MOUNT] if not mount.transforms)
    assert 56 < seconds(withdrawn.stamp_ns) < 75
    assert mean(values[topics.MOTION], "forward_accel_m_s2", 112, 114) == pytest.approx(-2, abs=0.3)
    assert mean(values[topics.MOTION], "left_accel_m_s2", 112, 114) == pytest.approx(0, abs=0.3)


def test_calibrated_angles_and_delay_go_before_tf():
    def upside_down_and_late(samples):
        for topic, value in samples:
            if topic is topics.IMU:
                x, y, z = value.accel_m_s2
                value = replace(value, stamp_ns=value.stamp_ns + 200_000_000, accel_m_s2=(-x, y, -z))
            yield topic, value

    params = EgoParams(imu_pitch_deg=180, imu_delay_s=0.2)
    values = run_stages([Ego(params)], upside_down_and_late(SimulatedDrive(DRIVE, RIG).samples()))[topics.MOTION]
    expected = mean(motions(), "forward_accel_m_s2", 40.2, 40.6)
    assert mean(values, "forward_accel_m_s2", 40.2, 40.6) == pytest.approx(expected, abs=0.25)


def test_the_future_does_not_change_the_past():
    cut_short = motions(edit=lambda samples: (sample for sample in samples if sample[1].stamp_ns < at(30)))
    assert repr(motions()[: len(cut_short)]) == repr(cut_short)


def test_vibration_is_filtered_out():
    values = motions(scenario=Scenario("steady", 20, Script(speed_m_s=10)))
    assert np.std([value.forward_accel_m_s2 for value in values[100:]]) < 0.1


@pytest.mark.parametrize("dropped", [None, topics.VELOCITY])
def test_gps_alone_gives_speed_and_both_accelerations(dropped):
    values = motions(replace(RIG, imu_hz=0), lambda samples: (sample for sample in samples if sample[0] is not dropped))
    assert {value.source for value in values} == {"gps"}
    assert mean(values, "speed_m_s", 50, 55) == pytest.approx(10, abs=0.3)
    assert nearest(values, 42).forward_accel_m_s2 < -2.5
    assert mean(values, "left_accel_m_s2", 51, 55) == pytest.approx(2, abs=0.4)


def test_speed_becomes_unknown_after_gps_is_lost():
    values = motions(edit=lambda samples: (s for s in samples if s[0] is topics.IMU or s[1].stamp_ns < at(20)))
    assert nearest(values, 24).speed_m_s == pytest.approx(15, abs=0.7)
    assert math.isnan(nearest(values, 35).speed_m_s)


def with_wheels(scenario, until_s=math.inf, gps_until_s=math.inf, gps_scale=1.0):
    """An edit that adds the true speed at 20 Hz as the wheels', and spoils or ends GPS."""
    world = SimulatedDrive(scenario).world
    times_s = np.arange(0, min(until_s, scenario.duration_s), 0.05)
    wheels = [(topics.WHEEL, Velocity(at(t), abs(world.ego_velocity[world.index(t)]))) for t in times_s]

    def edit(samples):
        kept = [
            (topic, replace(value, speed_m_s=gps_scale * value.speed_m_s) if topic is topics.VELOCITY else value)
            for topic, value in samples
            if topic not in (topics.FIX, topics.VELOCITY) or seconds(value.stamp_ns) < gps_until_s
        ]
        return heapq.merge(kept, wheels, key=lambda sample: sample[1].stamp_ns)

    return edit


@pytest.mark.parametrize(("imu_hz", "source"), [(50, "imu+wheel+gps"), (0, "wheel+gps")])
def test_wheel_speed_is_preferred_and_gps_still_gives_the_course(imu_hz, source):
    values = motions(replace(RIG, imu_hz=imu_hz), with_wheels(DRIVE, gps_scale=1.2))
    assert nearest(values, 52).source == source
    assert mean(values, "speed_m_s", 51, 55) == pytest.approx(10, abs=0.05)
    assert mean(values, "forward_accel_m_s2", 41.4, 42.3) == pytest.approx(-4, abs=0.3)
    assert mean(values, "yaw_rate_rad_s", 51, 55) == pytest.approx(10 / 50, abs=0.02)


@pytest.mark.parametrize("imu_hz", [50, 0])
def test_gps_speed_takes_over_when_the_wheels_fall_silent(imu_hz):
    values = motions(replace(RIG, imu_hz=imu_hz), with_wheels(DRIVE, until_s=15, gps_scale=1.2))
    assert nearest(values, 14).speed_m_s == pytest.approx(15, abs=0.1)
    assert "wheel" not in nearest(values, 17).source
    assert mean(values, "speed_m_s", 17, 22) == pytest.approx(18, abs=0.3)
    assert all(math.isfinite(value.speed_m_s) for value in values[2:])


@pytest.mark.parametrize("wheels", [True, False])
@pytest.mark.parametrize("known", [True, False])
def test_through_a_minute_without_gps_speed_is_right_or_unknown(wheels, known):
    drive, rig = replace(DRIVE, duration_s=80), replace(RIG, imu_mount_known=known)
    world = SimulatedDrive(drive).world
    values = motions(rig, with_wheels(drive, math.inf if wheels else 0, gps_until_s=20), drive)
    lost = [value for value in values if value.stamp_ns > at(20)]
    errors = np.array([abs(v.speed_m_s - abs(world.ego_velocity[world.index(seconds(v.stamp_ns))])) for v in lost])
    assert np.nanmax(errors) < (0.3 if wheels else 1.5)
    assert np.isfinite(errors).all() if wheels else np.isnan(errors[len(errors) // 6 :]).all()


def test_wheels_without_gps_reveal_the_mount():
    values = motions(replace(RIG, gps_hz=0, imu_turn_rad=(0.3, 0.2, 2.0), imu_mount_known=False), with_wheels(DRIVE))
    assert (nearest(values, 30).mount, nearest(values, 30).source) == ("estimated", "imu+wheel")
    assert mean(values, "forward_accel_m_s2", 41.2, 42.3) == pytest.approx(-4, abs=0.3)


def test_a_gps_jump_and_a_nan_cost_only_their_samples():
    def spoilt(samples):
        for topic, value in samples:
            if value.stamp_ns == at(20) and topic is topics.VELOCITY:
                value = replace(value, speed_m_s=60.0)
            elif value.stamp_ns == at(21) and topic is topics.IMU:
                value = replace(value, accel_m_s2=(math.nan, 0, 0))
            yield topic, value

    values = motions(edit=spoilt)
    assert mean(values, "speed_m_s", 20, 24) == pytest.approx(15, abs=0.3)
    assert mean(values, "forward_accel_m_s2", 20, 24) == pytest.approx(0, abs=0.15)


def test_the_mount_estimated_from_a_real_drive_agrees_with_kittis_calibration(kitti_drive):
    samples = [sample for sample in open_recording(kitti_drive("0009")).samples() if "camera" not in sample[0].name]
    given, estimated = (
        run_stages([Ego(EgoParams(mount=mount))], samples)[topics.MOTION] for mount in ("auto", "estimate")
    )
    pairs = [(a, b) for a, b in zip(given, estimated, strict=True) if b.mount == "estimated"]
    assert len(pairs) > len(given) / 2
    for name in ("forward_accel_m_s2", "left_accel_m_s2"):
        assert np.sqrt(np.mean([(getattr(a, name) - getattr(b, name)) ** 2 for a, b in pairs])) < 0.25
