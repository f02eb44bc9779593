import math
from dataclasses import replace

import numpy as np
import pytest
from crash_pulses import impacts_in, nhtsa_pulse, real_imus
from helpers import at, play, run_stages, seconds, track, tracks

from roadwitness.crash.recorded import case_text
from roadwitness.crash.stage import ImpactParams, ImpactStage
from roadwitness.graph import topics
from roadwitness.messages.codec import decode_result, encode
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import EGO_FRONT_M, Actor, Scenario, Script, SpeedChange
from roadwitness.values.crash import Impact
from roadwitness.values.driving import Scene
from roadwitness.values.frames import pose_matrix, to_transform
from roadwitness.values.objects import View
from roadwitness.values.sensors import BASE_FRAME, IMU_FRAME, Imu, Transforms
from roadwitness.values.sensors import GRAVITY_M_S2 as G

ON_ITS_SIDE = np.array([[0.0, 0, -1], [-1, 0, 0], [0, 1, 0]])


def blow(times_s, delta_v_m_s, start_s=3.0, length_s=0.1):
    """A haversine, whose area is the change of velocity."""
    phase = np.clip((times_s - start_s) / length_s, 0, 1)
    return np.multiply.outer((1 - np.cos(math.tau * phase)) / length_s, delta_v_m_s)


def ring(times_s, size_g, hertz, start_s=3.0, decay_s=0.06):
    after_s = np.maximum(times_s - start_s, 0)
    return np.multiply.outer(np.exp(-after_s / decay_s) * np.sin(math.tau * hertz * after_s), size_g) * G


def imu(times_s, felt, *, axes=None, range_g=math.inf):
    noise = np.random.default_rng(0).normal(0, 0.1, felt.shape)
    readings = np.clip((felt + noise + (0, 0, G)) @ (np.eye(3) if axes is None else axes), -range_g * G, range_g * G)
    return [(topics.IMU, Imu(at(t), tuple(row), (0, 0, 0))) for t, row in zip(times_s, readings.tolist(), strict=True)]


def mount(axes, topic=topics.TF_STATIC):
    return topic, Transforms(at(0), (to_transform(BASE_FRAME, IMU_FRAME, pose_matrix(axes, (0, 0, 0))),))


def impacts(*streams):
    samples = sorted((sample for stream in streams for sample in stream), key=lambda sample: sample[1].stamp_ns)
    return run_stages([ImpactStage(ImpactParams())], samples)[topics.IMPACTS]


def clock(hertz, length_s=4.0):
    return np.arange(0, length_s, 1 / hertz)


@pytest.mark.parametrize("hertz", [50, 100, 1000])
@pytest.mark.parametrize("topic", [topics.TF_STATIC, topics.IMU_MOUNT], ids=["given", "estimated"])
def test_a_blow_gives_its_delta_v_and_the_side_it_came_from(hertz, topic):
    t = clock(hertz)
    (impact,) = impacts([mount(ON_ITS_SIDE, topic)], imu(t, blow(t, (-3, -4, 0)), axes=ON_ITS_SIDE))
    assert impact.delta_v_m_s == pytest.approx(5, rel=0.02)
    assert impact.direction_rad == pytest.approx(math.atan2(4, 3), abs=0.02)
    assert (seconds(impact.start_ns), seconds(impact.end_ns)) == pytest.approx((3.0, 3.1), abs=0.025)
    assert seconds(impact.stamp_ns) < 3.25
    assert (impact.clipped, impact.cut_short) == (False, False)


def test_without_a_mount_the_size_is_known_and_the_direction_is_not():
    t = clock(100)
    (impact,) = impacts(imu(t, blow(t, (0, 5, 0)), axes=ON_ITS_SIDE))
    assert (impact.delta_v_m_s, impact.direction_rad) == pytest.approx((5, math.nan), rel=0.02, nan_ok=True)


@pytest.mark.parametrize("range_g", [2, 6, 16])
def test_a_sensor_at_the_end_of_its_range_says_so(range_g):
    t = clock(100)
    (impact,) = impacts(imu(t, blow(t, (-15, 0, 0)), range_g=range_g))
    assert impact.clipped
    assert impact.delta_v_m_s < 15


@pytest.mark.parametrize("every", [1, 10, 100], ids=["10 kHz", "1 kHz", "100 Hz"])
def test_the_nhtsa_pulse_gives_65_kmh_and_clips_at_16_g(shared, every):
    (whole,), (limited,) = impacts_in(nhtsa_pulse(every)), impacts_in(nhtsa_pulse(every, range_g=16))
    assert whole.delta_v_m_s * 3.6 == pytest.approx(65, rel=0.05)
    assert (whole.clipped, limited.clipped) == (False, True)


@pytest.mark.slow
def test_no_real_drive_raises_an_impact(shared):
    found = [impacts_in(drive) for drive in real_imus()]
    assert len(found) > 60
    assert not any(found)


def test_a_sensor_that_rattles_at_2_g_and_is_read_slowly_raises_no_impact():
    t = clock(22, 120)
    assert impacts(imu(t, np.random.default_rng(1).laplace(0, 0.5 * G, (len(t), 3)))) == []


def hard_braking(t):
    return np.outer((t > 2) & (t < 3.6), (-0.95 * G, 0, 0))


NO_CRASH = {
    "pothole": lambda t: ring(t, (-3, 1, 8), 12) + blow(t, (-0.6, 0, 0), length_s=0.04),
    "pothole while braking": lambda t: ring(t, (-3, 1, 8), 12) + blow(t, (-1, 0, 0), length_s=0.04) + hard_braking(t),
    "slammed door": lambda t: ring(t, (1, 9, 2), 43, decay_s=0.03),
    "hard landing": lambda t: blow(t, (0, 0, 4)),
    "one wild reading": lambda t: np.outer(np.arange(len(t)) == len(t) // 2, (100 * G, 0, 0)),
    "dropped phone": lambda t: np.outer((t > 2.6) & (t < 3), (0, 0, -G)) + blow(t, (4, 0, 0), length_s=0.05),
    "stuck sensor": lambda t: np.outer((t > 1) & (t < 3.5), (16 * G, 0, 0)),
}


@pytest.mark.parametrize("name", NO_CRASH)
@pytest.mark.parametrize("hertz", [10, 22, 50, 100, 1000])
@pytest.mark.parametrize("range_g", [2, 16])
def test_a_jolt_that_is_no_crash_raises_no_impact(name, hertz, range_g):
    t = clock(hertz)
    assert impacts(imu(t, NO_CRASH[name](t), range_g=range_g)) == []


def test_two_blows_half_a_second_apart_are_two_impacts():
    t = clock(200)
    found = impacts([mount(np.eye(3))], imu(t, blow(t, (5, 0, 0), 2.5) + blow(t, (-3, 0, 0), 3.0)))
    assert [impact.delta_v_m_s for impact in found] == pytest.approx([5, 3], rel=0.03)
    assert [math.cos(impact.direction_rad) for impact in found] == pytest.approx([-1, 1], abs=0.01)


def test_an_imu_that_dies_in_the_crash_gives_what_it_had_once_the_camera_has_moved_on():
    t = clock(200, 3.06)
    stage = ImpactStage(ImpactParams())
    assert not any(stage.on_imu(sample) for _, sample in imu(t, blow(t, (-10, 0, 0))))
    ((_, impact),) = stage.on_tracks(tracks(4.2))
    assert impact.cut_short
    assert 4 < impact.delta_v_m_s < 7


@pytest.mark.parametrize(("delta_v_m_s", "found"), [((-5, 0, 0), [7]), ((5, 0, 0), [])], ids=["ahead", "behind"])
def test_the_other_party_is_the_track_that_was_about_to_touch_unless_the_blow_came_from_behind(delta_v_m_s, found):
    t = clock(100)
    crossing, parked = track(9.0, -4.0, 0, 8, track_id=7), track(6.0, 7.0, track_id=3)
    lights = [(topics.SCENE, Scene(at(s), View(), "", light, 0, (), ())) for s, light in ((1, "red"), (2, "unknown"))]
    seen = [(topics.TRACKS, tracks(2.5, parked, crossing))]
    (impact,) = impacts([mount(np.eye(3))], imu(t, blow(t, delta_v_m_s)), lights, seen)
    assert ([other.track_id for other in impact.other], impact.traffic_light) == (found, "red")


def struck(delta_v_m_s, start_s):
    """Adds a blow to a simulated drive."""

    def edit(samples):
        for topic, value in samples:
            if topic is topics.IMU:
                felt = blow(np.array(seconds(value.stamp_ns)), delta_v_m_s, start_s)
                value = replace(value, accel_m_s2=tuple((felt + value.accel_m_s2).tolist()))
            yield topic, value

    return edit


def test_a_mount_estimated_from_the_drive_gives_the_direction():
    rig = Rig(camera_hz=0, imu_turn_rad=(0.4, -0.9, 2.0), imu_mount_known=False)
    changes = tuple(SpeedChange(2 + 5 * n, 6 + 10 * (n % 2), 2.5) for n in range(5))
    drive = Scenario("stop_and_go", 30, Script(speed_m_s=16.0, changes=changes))
    (impact,) = play(drive, rig, edit=struck(np.array((0, 5, 0)) @ rig.imu_rotation, 29.0))[topics.IMPACTS]
    assert (impact.delta_v_m_s, impact.direction_rad) == pytest.approx((5, -math.pi / 2), abs=0.2)


def test_the_whole_graph_gives_an_impact_whose_case_is_answered_as_it_is(answer):
    lead = Actor("car", Script(EGO_FRONT_M + 2.1 + 8 * 7.2, 0, 4.0))

    drive = Scenario("rear_end", 7.5, Script(speed_m_s=12.0), (lead,))
    (impact,) = play(drive, edit=struck((-4.5, 0, 0), 7.0))[topics.IMPACTS]
    assert impact.speeds_m_s == pytest.approx([12] * 6, abs=0.6)
    assert (impact.other[0].label, impact.other_speed_m_s) == ("car", pytest.approx(4, abs=1))
    again = decode_result(topics.IMPACTS, bytes(encode(topics.IMPACTS, impact)))
    assert (again.start_ns, again.other[0].track_id) == (impact.start_ns, impact.other[0].track_id)
    own, other = answer(case_text(impact, at(0))).vehicles
    assert (own.speed_kmh.value, other.speed_kmh.value) == pytest.approx((43.2, 14.4), abs=4)
    assert own.delta_v_kmh.value == pytest.approx(4.5 * 3.6, rel=0.05)


@pytest.mark.parametrize("direction_deg", [math.nan, 0, 44, 100, 180, -135, -60])
@pytest.mark.parametrize("speed_m_s", [math.nan, 0, 14])
@pytest.mark.parametrize("clipped", [False, True])
def test_a_case_with_little_in_it_is_still_answered(answer, direction_deg, speed_m_s, clipped):
    known = (5.0, math.radians(direction_deg), 100.0, clipped, False, 100.0, (speed_m_s,) * 6, "red", (), math.nan)
    result = answer(case_text(Impact(at(3.2), at(3), at(3.1), *known)))
    assert result.case.vehicles[0].light == "red"
    delta_v = result.vehicles[0].delta_v_kmh
    assert math.isnan(delta_v.high) == clipped
    assert delta_v.value == pytest.approx(18, rel=0.1)
