"""A stereo rig that is out of step or out of line, on rendered drives."""

import heapq
import math
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from helpers import at, run_stages, seconds

from roadwitness.graph import topics
from roadwitness.perception.depth.health import PairHealth
from roadwitness.perception.depth.stage import Depth, DepthParams
from roadwitness.pipeline.settings import resolve
from roadwitness.pipeline.stages import build_stages
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.render import Renderer
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import Actor, Scenario, Script, SpeedChange
from roadwitness.simulator.sightings import Sightings
from roadwitness.values.objects import Detections
from roadwitness.values.sensors import LEFT_FRAME, RIGHT_FRAME, Frame

RIG = Rig()
K = np.reshape(RIG.camera_info(LEFT_FRAME).k, (3, 3))
LEAD, PARKED = Actor("car", Script(24, 0, 14)), Actor("car", Script(42, -3.3))
STREET = SimulatedDrive(Scenario("street", 2, Script(speed_m_s=14), (LEAD, PARKED)))


@cache
def picture(drive, time_s, right_m):
    return cv2.cvtColor(Renderer(drive.world, RIG, 0).render(time_s, right_m), cv2.COLOR_BGR2GRAY)


def camera_samples(drive, times_s, skew_s=0.0, turn_deg=(0, 0, 0), turned_s=(0, math.inf), render=picture):
    """The right camera is late, and for a time turned about its own axes: right, down and forward."""
    sightings = Sightings(drive.world, RIG, np.random.default_rng(0))
    warp = K @ cv2.Rodrigues(np.radians(turn_deg))[0] @ np.linalg.inv(K)
    for time_s in times_s:
        left, right = render(drive, time_s, 0.0), render(drive, time_s + skew_s, RIG.baseline_m)
        if turned_s[0] <= time_s < turned_s[1]:
            right = cv2.warpPerspective(right, warp, right.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        for frame_id, stamp_ns, pixels in ((LEFT_FRAME, at(time_s), left), (RIGHT_FRAME, at(time_s + skew_s), right)):
            image_topic, info_topic = topics.CAMERAS[frame_id]
            yield info_topic, replace(RIG.camera_info(frame_id), stamp_ns=stamp_ns)
            yield image_topic, Frame(stamp_ns, frame_id, pixels, b"")
        seen = sightings.measure(time_s, at(time_s))
        detections = tuple(item.detection for item in seen.objects)
        yield topics.DETECTIONS, Detections(at(time_s), RIG.width, RIG.height, seen.view, detections)


def ranges(frames=12, **faults):
    """The stage, and for the lead and the parked car each measurement's source, error and standard deviation."""
    depth, rows = Depth(DepthParams(camera_height_m=RIG.camera_height_m)), ([], [])
    values = run_stages([depth], camera_samples(STREET, [n / 10 for n in range(frames)], **faults))
    for frame in values[topics.MEASUREMENTS]:
        true_m = STREET.world.corners(seconds(frame.stamp_ns)).real.min(axis=1) - RIG.camera_forward_m
        for item in frame.objects:
            car = int(item.lateral_m < -1.5)
            rows[car].append((item.source, item.range_m - true_m[car], item.range_variance_m2**0.5))
    return depth, *(np.rec.fromrecords(found, names="source,error_m,sigma_m") for found in rows)


def test_a_sound_rig_uses_stereo_and_has_nothing_to_report():
    depth, lead, parked = ranges()
    assert (depth.warning, depth.details["skew_ms"], {*lead.source, *parked.source}) == ("", "0.0", {"stereo"})


@pytest.mark.parametrize("turn_deg", [(0, 1, 0), (0, -1, 0), (0.7, 0, 0), (0, 0, 1.5)], ids=str)
def test_a_camera_turned_by_a_degree_falls_back_to_mono_from_the_first_frame(turn_deg):
    """One degree of yaw is 13 px of disparity here, where the lead car has 18."""
    depth, *cars = ranges(turn_deg=turn_deg)
    assert "out of alignment, so ranges come from the left camera alone" in depth.warning
    assert float(depth.details["yaw_error_deg"]) == pytest.approx(turn_deg[1], abs=0.25)
    for car in cars:
        assert set(car.source) == {"mono"}
        assert np.abs(car.error_m / car.sigma_m).max() < 3


@pytest.mark.parametrize("yaw_deg", [-0.3, 0.2])
def test_a_slight_yaw_is_covered_by_the_variance_until_the_vehicles_motion_has_measured_it(yaw_deg):
    """Left alone, 0.3 degrees would put the lead car 18% too near."""
    depth, *cars = ranges(turn_deg=(0, yaw_deg, 0))
    assert float(depth.details["disparity_bias_deg"]) == pytest.approx(yaw_deg, abs=0.04)
    for car, sound in zip(cars, ranges()[1:], strict=True):
        assert np.abs(car.error_m / car.sigma_m).max() < 3
        assert set(car.source[4:]) == {"stereo"}
        assert np.median(np.abs(car.error_m - sound.error_m)[4:]) < 0.5
    assert "which is made up for" in depth.warning or abs(yaw_deg) < 0.25


def test_a_new_calibration_discards_the_learned_bias():
    depth, *_ = ranges(turn_deg=(0, -0.3, 0))
    depth.calibrate_right(replace(RIG, baseline_m=0.99 * RIG.baseline_m).camera_info(RIGHT_FRAME))
    *_, (_, left), _, (_, right), (_, detections) = camera_samples(STREET, [1.2])
    list(depth.measure(detections, left, right))
    assert depth.details["disparity_bias_deg"] == "unknown"


def test_a_slight_vertical_misalignment_widens_the_variance():
    _, sound, _ = ranges()
    depth, lead, _ = ranges(turn_deg=(0.15, 0, 0))
    assert ("less certain" in depth.warning, set(lead.source)) == (True, {"stereo"})
    assert np.median(lead.sigma_m) > 1.5 * np.median(sound.sigma_m)


def test_a_knock_while_driving_is_found_within_a_second_or_so():
    depth, lead, _ = ranges(20, turn_deg=(0, -1, 0), turned_s=(0.5, math.inf))
    assert (list(lead.source[:5]), set(lead.source[-3:])) == (["stereo"] * 5, {"mono"})
    assert "out of alignment" in depth.warning


@pytest.mark.parametrize("skew_s", [0.02, -0.02])
def test_20_ms_of_skew_is_reported_and_covered_by_the_variance(skew_s):
    _, sound, _ = ranges()
    depth, lead, parked = ranges(skew_s=skew_s)
    assert (float(depth.details["skew_ms"]), "20 ms apart" in depth.warning) == (1000 * skew_s, True)
    assert np.median(lead.sigma_m) > 2 * np.median(sound.sigma_m)
    assert all(np.abs(car.error_m / car.sigma_m).max() < 3 for car in (lead, parked))


def test_a_pair_that_never_matches_reports_its_skew_and_falls_back_to_mono():
    depth, lead, _ = ranges(skew_s=0.04)
    assert (depth.details["skew_ms"], set(lead.source)) == ("40.0", {"mono"})
    assert "40 ms apart and no pair is made" in depth.warning


def test_a_right_camera_that_falls_silent_is_named():
    depth, samples = Depth(DepthParams()), camera_samples(STREET, [n / 10 for n in range(12)])
    run_stages([depth], (s for s in samples if s[1].stamp_ns < at(0.2) or getattr(s[1], "frame_id", "") != RIGHT_FRAME))
    assert (depth.warning.startswith("The right camera is silent"), depth.details["skew_ms"]) == (True, "unknown")


@pytest.mark.parametrize(
    ("stereo_shares", "warning"),
    [
        ([1.1] * 30, ""),
        ([0.75] * 30, "Stereo ranges are 0.75 times what the sizes of cars suggest"),
        ([1.0] * 100 + [1.3] * 30, ""),  # A few vans.
    ],
)
def test_stereo_that_keeps_disagreeing_with_the_sizes_of_the_cars_is_reported(stereo_shares, warning):
    health = PairHealth()
    for share in stereo_shares:
        health.compare(share * np.array([10.0, 20, 30]), np.array([10.0, 14, 31]))
    assert health.report()[0].partition(". ")[0] == warning


def test_dense_disparity_is_made_for_a_live_reader_but_never_from_a_misaligned_pair():
    for turn_deg, count in (((0, 0, 0), 1), ((0, 1, 0), 0)):
        depth = Depth(DepthParams())
        depth.wanted.add(topics.DISPARITY)
        assert len(run_stages([depth], camera_samples(STREET, [0.0], turn_deg=turn_deg))[topics.DISPARITY]) == count


@pytest.mark.slow
def test_with_yaw_skew_and_a_minute_without_gps_only_the_real_danger_warns():
    lead = Actor("car", Script(30, 0, 12, (SpeedChange(62, 0, 6),)))
    parked = tuple(Actor("car", Script(along_m, -3.3)) for along_m in range(80, 700, 90))
    drive = SimulatedDrive(Scenario("tunnel", 70, Script(speed_m_s=12), (lead, *parked)), RIG)
    sensors = [
        (topic, value)
        for topic, value in drive.samples()
        if topic in (topics.IMU, topics.TF_STATIC)
        or (topic in (topics.FIX, topics.VELOCITY) and seconds(value.stamp_ns) < 4)
    ]
    times_s = np.arange(0, drive.world.duration_s - 0.1, 0.2).round(2).tolist()
    cameras = camera_samples(drive, times_s, 0.02, (0, -1, 0), render=picture.__wrapped__)
    stages = build_stages(resolve([]), with_detector=False)
    values = run_stages(stages, heapq.merge(sensors, cameras, key=lambda sample: sample[1].stamp_ns))
    warned_s = [seconds(warning.stamp_ns) for warning in values[topics.WARNINGS] if warning.active]
    assert 62 < min(warned_s) < drive.world.impact_s - 0.8
    assert math.isnan(values[topics.MOTION][-1].speed_m_s)  # Unknown, not a guess from a minute of dead reckoning.
