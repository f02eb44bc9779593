import dataclasses
import math

import numpy as np
import pytest
from helpers import at, play

from roadwitness.graph import topics
from roadwitness.messages import standard
from roadwitness.messages.codec import decode_result, encode
from roadwitness.messages.own import value_type_of
from roadwitness.messages.typestore import STORE
from roadwitness.simulator.demo import demo_scenario
from roadwitness.values.sensors import Disparity, Fix, Imu, Transform, Transforms, Velocity


def flat(value):
    if dataclasses.is_dataclass(value):
        value = dataclasses.astuple(value)
    return [leaf for item in value for leaf in flat(item)] if isinstance(value, tuple) else [value]


def as_message(topic, value):
    return STORE.deserialize_cdr(bytes(encode(topic, value)), topic.message_type)


@pytest.fixture(scope="module")
def published():
    return play(dataclasses.replace(demo_scenario(), bumps_s=(2.0,)))


@pytest.mark.parametrize("name", [name for name in STORE.types if name.startswith("roadwitness_msgs")])
def test_a_value_has_the_fields_of_its_message(name):
    value_type = value_type_of(name)
    fields = [field.name.replace("stamp_ns", "header").removesuffix("_ns") for field in dataclasses.fields(value_type)]
    assert fields == [field for field, _ in STORE.fielddefs[name][1]]


@pytest.mark.parametrize(
    "topic",
    [
        t
        for t in topics.TOPICS
        if t.message_type.startswith("roadwitness") and t not in (topics.DETECTIONS, topics.IMPACTS, topics.MINUTES)
    ],
    ids=lambda topic: topic.name,
)
def test_results_survive_the_trip_through_cdr(published, topic):
    assert published[topic]
    for value in published[topic][::7]:
        again = decode_result(topic, bytes(encode(topic, value)))
        assert again.stamp_ns == value.stamp_ns
        single = [pytest.approx(leaf, nan_ok=True) if isinstance(leaf, float) else leaf for leaf in flat(value)]
        assert flat(again) == single


def test_velocity_is_east_and_north_with_a_heading_and_forward_without():
    north = as_message(topics.VELOCITY, Velocity(at(0), 10.0, math.pi / 2))
    assert (north.header.frame_id, north.twist.linear.x, north.twist.linear.y) == pytest.approx(("map", 0, 10))
    forward = as_message(topics.VELOCITY, Velocity(at(0), 10.0))
    assert (forward.header.frame_id, forward.twist.linear.x) == ("base_link", 10)


def test_a_position_without_a_fix_says_so():
    assert as_message(topics.FIX, Fix(at(0), math.nan, math.nan)).status.status == -1
    assert as_message(topics.FIX, Fix(at(0), 48, 9, sigma_m=2)).position_covariance[0] == 4


def test_disparity_is_a_float_image_with_focal_length_and_baseline():
    pixels = np.arange(6, dtype=np.float32).reshape(2, 3)
    message = as_message(topics.DISPARITY, Disparity(at(0), "left", pixels, 700.0, 0.5, 128.0))
    assert (message.image.encoding, message.f, message.t) == ("32FC1", 700, 0.5)
    assert np.array_equal(message.image.data.view("<f4").reshape(2, 3), pixels)


def test_markers_clear_the_last_frame_and_the_overlay_has_the_images_stamp(published):
    shapes = max(published[topics.MARKERS], key=lambda value: len(value.shapes))
    markers = as_message(topics.MARKERS, shapes).markers
    assert markers[0].action == markers[0].DELETEALL
    assert len({(marker.ns, marker.id) for marker in markers}) == len(shapes.shapes) + 1
    assert all(len(marker.points) == len(marker.colors) for marker in markers)
    overlay = as_message(topics.OVERLAY, published[topics.OVERLAY][10])
    assert (overlay.header.stamp.sec, overlay.header.stamp.nanosec) == divmod(at(1.0), 10**9)
    assert len(overlay.points) == 8 * len(published[topics.TRACKS][10].objects)


@pytest.mark.parametrize("gyro", [(0.1, -0.2, 0.3), (math.nan,) * 3])
@pytest.mark.parametrize("frame_id", ["", "imu", "imu_link", "a_rather_long_frame"])
def test_the_quick_imu_encoding_is_what_rosbags_gives(gyro, frame_id):
    sample = Imu(at(1.25), (1.0, -2.0, 9.8), gyro, frame_id)
    assert encode(topics.IMU, sample) == bytes(STORE.serialize_cdr(standard.imu(sample), topics.IMU.message_type))


@pytest.mark.parametrize("frames", [("odom", "base_link"), ("", "a"), ("map", "a_rather_long_frame")])
def test_the_quick_encoding_of_one_link_is_what_rosbags_gives(frames):
    value = Transforms(at(1.25), (Transform(*frames, (1.0, -2.0, 0.5), (0.0, 0.6, 0.0, 0.8)),))
    assert encode(topics.TF, value) == bytes(STORE.serialize_cdr(standard.tf(value), topics.TF.message_type))
