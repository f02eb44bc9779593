import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import at, nearest, play

from roadwitness.graph import topics
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import Actor, Scenario, Script, Shift, SpeedChange

FOLLOWING = Scenario("following", 8, Script(speed_m_s=12), (Actor("car", Script(35, 0, 10)),))


def followed(values, from_s=0.0, to_s=99.0):
    return [
        track for frame in values[topics.TRACKS] if at(from_s) <= frame.stamp_ns <= at(to_s) for track in frame.objects
    ]


def edit_objects(change):
    """`change` takes a frame's stamp and measurements, and gives other measurements."""

    def edit(samples):
        for topic, value in samples:
            yield (
                topic,
                replace(value, objects=change(value.stamp_ns, value.objects))
                if topic is topics.MEASUREMENTS
                else value,
            )

    return edit


@pytest.mark.parametrize("camera_hz", [3, 10, 30])
def test_velocity_over_the_ground_is_right_at_any_frame_rate(camera_hz):
    seen = followed(play(FOLLOWING, Rig(camera_hz=camera_hz)), 3)
    assert len({track.track_id for track in seen}) == 1
    assert np.mean([track.vx_m_s for track in seen]) == pytest.approx(10, abs=0.3)
    assert np.median([track.heading_rad for track in seen]) == pytest.approx(0, abs=0.05)


def test_a_parked_car_stays_put_while_the_vehicle_turns_and_brakes():
    ego = Script(speed_m_s=10, changes=(SpeedChange(1, 4, 2),))
    seen = followed(play(Scenario("bend", 5, ego, (Actor("car", Script(42, -3.5)),), ((5, 0.02),))), 2)
    assert np.median([math.hypot(track.vx_m_s, track.vy_m_s) for track in seen]) < 0.3
    assert np.mean([math.isnan(track.heading_rad) for track in seen]) > 0.9


@pytest.mark.parametrize("camera_hz", [3, 10])
def test_a_crossing_pedestrian_keeps_one_identity_and_heads_left(camera_hz):
    walker = Actor("pedestrian", Script(16, -4, shifts=(Shift(0, 6, 9, steady=True),)), 90)
    values = play(Scenario("crossing", 5, Script(), (walker,)), Rig(camera_hz=camera_hz))
    assert len({track.track_id for track in followed(values)}) == 1
    assert np.mean([track.vy_m_s for track in followed(values, 2)]) == pytest.approx(1.5, abs=0.2)
    assert np.nanmedian([track.heading_rad for track in followed(values, 2)]) == pytest.approx(math.pi / 2, abs=0.25)


def test_a_track_survives_a_second_of_occlusion_and_is_reported_only_briefly_meanwhile():
    values = play(FOLLOWING, edit=edit_objects(lambda stamp_ns, objects: () if at(3) < stamp_ns < at(4) else objects))
    assert len({track.track_id for track in followed(values)}) == 1
    assert nearest(values[topics.TRACKS], 3.1).objects[0].unseen_s > 0
    assert not followed(values, 3.3, 3.9)


def test_a_label_holds_when_the_detector_wavers():
    def waver(stamp_ns, objects):
        label = "truck" if (stamp_ns - at(0)) // 10**8 % 3 == 1 else "car"
        return tuple(replace(item, detection=replace(item.detection, label=label)) for item in objects)

    assert {track.label for track in followed(play(FOLLOWING, edit=edit_objects(waver)))} == {"car"}


def test_one_false_range_does_not_throw_a_track():
    def spike(stamp_ns, objects):
        return tuple(replace(item, range_m=item.range_m - 10 * (stamp_ns == at(4))) for item in objects)

    assert all(abs(track.vx_m_s - 10) < 1.5 for track in followed(play(FOLLOWING, edit=edit_objects(spike)), 3.5, 5))


def test_change_of_scale_gives_closing_speed_when_range_tells_nothing_new():
    def stuck(_, objects):
        return tuple(replace(item, range_m=25.0, range_variance_m2=15.0**2, source="mono") for item in objects)

    closing = replace(FOLLOWING, duration_s=3, actors=(Actor("car", Script(29, 0, 7)),))
    values = play(closing, edit=edit_objects(stuck))
    (track,) = nearest(values[topics.TRACKS], 2.5).objects
    true_ttc_s = (25 - 5 * 2.5) / 5
    assert (track.x_m - Rig().camera_forward_m) / (12 - track.vx_m_s) == pytest.approx(true_ttc_s, rel=0.3)


def test_without_imu_and_gps_velocity_is_relative():
    values = play(FOLLOWING, Rig(imu_hz=0, gps_hz=0))
    assert math.isnan(values[topics.TRACKS][-1].ego_speed_m_s)
    assert np.mean([track.vx_m_s for track in followed(values, 3)]) == pytest.approx(-2, abs=0.3)


def test_the_covariance_covers_the_error():
    seen = [track for seed in range(6) for track in followed(play(FOLLOWING, seed=seed), 1)]
    sigmas = [(track.vx_m_s - 10) / math.sqrt(track.covariance[12]) for track in seen]
    assert 0.3 < np.sqrt(np.mean(np.square(sigmas))) < 1.2


def test_a_looping_recording_starts_afresh_with_new_identities():
    values = play(FOLLOWING, edit=lambda samples: list(samples) * 2)
    assert len(values[topics.TRACKS]) == 160
    assert len({track.track_id for track in followed(values)}) == 2


def test_hard_braking_shows_within_a_second_and_steady_driving_as_none():
    lead = Actor("car", Script(20, 0, 12, (SpeedChange(3, 0, 6),)))
    values = play(Scenario("braking", 4.5, Script(speed_m_s=12), (lead,)))
    assert max(abs(track.ax_m_s2) for track in followed(values, 2, 3)) < 1
    assert followed(values, 4, 4)[0].ax_m_s2 < -3


def test_a_slow_camera_may_miss_an_object_once():
    missed = edit_objects(lambda stamp_ns, objects: () if stamp_ns == at(4) else objects)
    (track,) = followed(play(FOLLOWING, Rig(camera_hz=3), edit=missed), 4, 4)
    assert track.unseen_s == pytest.approx(1 / 3)


def test_someone_who_walks_behind_parked_cars_comes_out_as_the_same_track_at_the_same_pace():
    walker = Actor("pedestrian", Script(70, -8.4, shifts=(Shift(0, 10, 14, steady=True),)), 90)
    parked = (Actor("car", Script(along_m, -2.8)) for along_m in (66.5, 61.3))
    values = play(Scenario("hidden", 5.6, Script(speed_m_s=11), (walker, *parked)), Rig(camera_hz=5))
    seen = [track for track in followed(values, 1) if track.label == "pedestrian"]
    gaps_s = np.diff([track.age_s for track in seen])
    assert len({track.track_id for track in seen}) == 1
    assert gaps_s.max() > 1.5
    assert seen[gaps_s.argmax() + 1].vy_m_s == pytest.approx(1.4, abs=0.4)


def test_a_cyclist_who_keeps_to_the_edge_of_a_slow_cameras_image_keeps_one_identity():
    rider = Actor("cyclist", Script(38.3, -24.86, shifts=(Shift(0, 18.2, 74.86, steady=True),)), 90)
    values = play(Scenario("edge", 5, Script(speed_m_s=5.73), (rider,)), Rig(camera_hz=5))
    assert len({track.track_id for track in followed(values)}) == 1


def test_brake_lights_make_braking_show_sooner():
    def unlit(_, objects):
        return tuple(replace(item, detection=replace(item.detection, lamp="unknown")) for item in objects)

    scenario = Scenario("braking", 4, Script(speed_m_s=12), (Actor("car", Script(22, 0, 12, (SpeedChange(3, 0, 4),))),))
    lit, dark = (play(scenario, Rig(baseline_m=0), edit=edit) for edit in (iter, edit_objects(unlit)))
    assert followed(lit, 3.7, 3.7)[0].ax_m_s2 < -1.5 < followed(dark, 3.7, 3.7)[0].ax_m_s2
