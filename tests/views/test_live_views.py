import cmath
import dataclasses
import json
import math
import re
import wave
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import at, play, run_stages

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.params import Params
from roadwitness.simulator.demo import demo_scenario
from roadwitness.values.driving import Motion
from roadwitness.values.geodesy import EARTH_RADIUS_M
from roadwitness.values.sensors import LEFT_FRAME, RIGHT_FRAME, CameraInfo, Disparity, Fix, Frame
from roadwitness.views.alert import Alert, AlertParams
from roadwitness.views.cloud import CloudParams, CloudStage
from roadwitness.views.trail import TrailStage

CONFIG = Path(__file__).parents[2] / "config"


@pytest.fixture(scope="module")
def near_miss():
    return play(dataclasses.replace(demo_scenario(), duration_s=11.0))


def test_a_moving_road_user_has_a_box_a_velocity_and_paths_in_the_colour_of_its_risk(near_miss):
    warning = near_miss[topics.WARNINGS][0]
    (drawn,) = [value for value in near_miss[topics.MARKERS] if value.stamp_ns == warning.stamp_ns]
    shapes = {shape.kind: shape for shape in drawn.shapes if shape.number == warning.track.track_id}
    assert shapes.keys() == {"box", "text", "arrow", "lines"}
    assert shapes["arrow"].yaw_rad == pytest.approx(math.pi / 2, abs=0.6)  # The pedestrian walks to the left.
    assert shapes["box"].colour[0] == 1
    assert shapes["lines"].colour[3] < 0.9998  # RViz's threshold for blending.
    assert max(colour[3] for colour in shapes["lines"].colours) == round(max(warning.risk.intention_probability), 1)


def test_each_sentence_is_also_a_plain_string(near_miss):
    assert near_miss[topics.WARNING_TEXT][0].text == near_miss[topics.WARNINGS][0].text
    assert near_miss[topics.EXPLANATION_TEXT][0].text == near_miss[topics.EXPLANATIONS][0].text


def test_the_alert_plays_beeps_as_a_warning_starts_and_not_as_it_ends(near_miss, tmp_path):
    start, end = near_miss[topics.WARNINGS][:2]
    alert = Alert(AlertParams(player=f"tee {tmp_path}/sound.wav"))
    alert.take(topics.WARNINGS, end)
    assert not list(tmp_path.iterdir())
    alert.take(topics.WARNINGS, start)
    with wave.open(str(tmp_path / "sound.wav")) as sound:
        samples = np.frombuffer(sound.readframes(10**6), "<i2")
        assert np.fft.rfftfreq(len(samples), 1 / sound.getframerate())[abs(np.fft.rfft(samples)).argmax()] == 2000


def test_a_player_that_is_missing_is_refused_and_one_that_fails_is_reported(near_miss):
    with pytest.raises(InputError, match="not installed"):
        Alert(AlertParams(player="no-such-player"))
    (alert := Alert(AlertParams(player="false"))).take(topics.WARNINGS, near_miss[topics.WARNINGS][0])
    assert "not played" in alert.warning


def test_the_cloud_of_a_wall_lies_at_its_range():
    left, right = (
        CameraInfo.pinhole(frame, 60, 30, 90, baseline) for frame, baseline in ((LEFT_FRAME, 0), (RIGHT_FRAME, 0.5))
    )
    pixels = np.full((30, 60), 30 * 0.5 / 10, np.float32)
    pixels[15:] = -1
    frame, disparity = (
        Frame(at(0), LEFT_FRAME, np.full((30, 60), 77, np.uint8), b""),
        Disparity(at(0), LEFT_FRAME, pixels, 30, 0.5, 64),
    )
    samples = [
        (topics.LEFT_INFO, left),
        (topics.RIGHT_INFO, right),
        (topics.LEFT, frame),
        (topics.DISPARITY, disparity),
    ]
    (cloud,) = run_stages([CloudStage(CloudParams())], samples)[topics.CLOUD]
    assert len(cloud.points) == 5 * 20
    np.testing.assert_allclose(cloud.points["position_m"][0], (-29.5 / 3, -14.5 / 3, 10), rtol=1e-5)
    assert cloud.points["bgra"][0].tolist() == [77, 77, 77, 255]


def test_the_trail_lies_behind_the_vehicle_however_odom_is_turned():
    stage, ahead, samples = TrailStage(Params()), cmath.exp(0.7j), []
    stage.wanted = {topics.TRAIL}
    for n in range(10):
        place = 10 * n * ahead
        samples.append((topics.MOTION, Motion(at(n), "gps", "none", *[0.0] * 6, place.real, place.imag, 0.7)))
        samples.append(
            (topics.FIX, Fix(at(n), math.nan if n == 4 else 48 + math.degrees(10 * n / EARTH_RADIUS_M), 9.0))
        )
    points = run_stages([stage], samples)[topics.TRAIL][-1].points_m
    assert [complex(*point) for point in points] == pytest.approx(
        [10 * n * ahead for n in range(10) if n != 4], abs=0.01
    )


def test_the_viewers_files_name_only_topics_that_exist():
    displays = yaml.safe_load((CONFIG / "roadwitness.rviz").read_text())["Visualization Manager"]["Displays"]
    types = {topic.name: topic.message_type for topic in topics.TOPICS}
    shown = [(types[d["Topic"]["Value"]].split("/")[-1], d["Class"].split("/")[-1]) for d in displays if "Topic" in d]
    assert len(shown) == 4
    assert all(message == display for message, display in shown)
    layout = json.loads((CONFIG / "foxglove_layout.json").read_text())
    assert set(re.findall(r"/roadwitness/([\w/]+)", json.dumps(layout))) <= types.keys()
    assert set(re.findall(r"\w+!\w+", json.dumps(layout["layout"]))) == layout["configById"].keys()
