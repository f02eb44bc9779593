"""The graph behind drivers that are not roadwitness's own."""

import math
import time
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
from dds import NODE, Domain

from roadwitness.graph import topics
from roadwitness.graph.source import loaded
from roadwitness.graph.topics import Qos, Topic
from roadwitness.messages.codec import Encoded, encode
from roadwitness.messages.typestore import STORE, header, ros
from roadwitness.recordings.find import open_recording
from roadwitness.recordings.params import InputParams
from roadwitness.values.drawings import Text
from roadwitness.values.frames import OPTICAL_AXES, pose_matrix, to_transform
from roadwitness.values.sensors import Imu, Transforms, Velocity

PACE_S = 0.08


@pytest.fixture(scope="module")
def first(kitti_drive):
    """The first value on each topic of a KITTI drive."""
    values = {}
    for topic, value in open_recording(kitti_drive("0005"), InputParams()).samples():
        if topic not in values:
            values[topic] = loaded(value)
    return values


@pytest.fixture(scope="module")
def graph(tmp_path_factory, vehicle_model):
    """In another namespace, with the cameras remapped."""
    with Domain(tmp_path_factory.mktemp("graph")) as domain:
        remappings = [
            "__ns:=/car",
            *(f"camera/{s}/{t}:=/{s}/{t}" for s in ("left", "right") for t in ("image_raw", "camera_info")),
        ]
        arguments = [word for remapping in remappings for word in ("-r", remapping)]
        domain.start(*NODE, "detector", "depth", f"--set=detector.model={vehicle_model}", "--ros-args", *arguments)
        domain.measurements = domain.values(topics.MEASUREMENTS, "/car/measurements")
        domain.says("detector")
        yield domain


@pytest.fixture
def talk(graph):
    made = []
    yield lambda *arguments, **options: made.append(graph.talk(*arguments, **options)) or made[-1]
    for publish in made:
        graph.node.destroy_publisher(publish.publisher)


def sending(*streams):
    """Each is a publisher, a value, and perhaps how late its stamp is."""

    def send():
        now_ns = time.time_ns()
        for publish, value, *late_ns in streams:
            publish(replace(value, stamp_ns=now_ns + sum(late_ns)))
        time.sleep(PACE_S)

    return send


def test_each_silent_input_is_named(graph):
    message = graph.says("depth", "/right/image_raw", level=1)[2]
    assert "silent: /car/detections, /left/image_raw, /right/image_raw" in message


@pytest.mark.parametrize("reliable", [False, True])
@pytest.mark.parametrize(
    ("topic", "name"), [(topics.LEFT_RAW, "/left/image_raw"), (topics.LEFT, "/left/image_raw/compressed")]
)
def test_a_camera_is_heard_raw_or_compressed_and_best_effort_or_reliable(graph, talk, first, topic, name, reliable):
    send = sending((talk(topic, name, reliable=reliable), first[topics.LEFT]))
    assert "cyclist" in [item.detection.label for item in graph.more(graph.measurements, 5, send)[-1].objects]


def test_h264_is_decoded(graph, talk, first):
    publish, encoder = talk(topics.LEFT, "/left/image_raw/compressed"), av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 1242, 374, "yuv420p", Fraction(1, 10)
    encoder.options = {"tune": "zerolatency", "preset": "ultrafast", "g": "3"}

    def send():
        for packet in encoder.encode(av.VideoFrame.from_ndarray(first[topics.LEFT].pixels[:374], "bgr24")):
            message = ros("sensor_msgs/CompressedImage")(
                header(time.time_ns(), ""), "h264", np.frombuffer(packet, np.uint8)
            )
            publish(Encoded(0, STORE.serialize_cdr(message, topics.LEFT.message_type)))
        time.sleep(PACE_S)

    assert graph.more(graph.measurements, 5, send)[-1].viewpoint.height == 374


def test_what_cannot_be_decoded_is_named(graph, talk, first):
    send = sending((talk(topics.LEFT, "/left/image_raw/compressed"), replace(first[topics.LEFT], encoded=b"noise")))
    graph.says("detector", "on /left/image_raw is not a complete PNG or JPEG", meanwhile=send)


def test_a_transport_of_another_type_is_named(graph, talk):
    talk(Topic("", Text, "std_msgs/msg/String", Qos.STATE, ""), "/left/image_raw/ffmpeg")
    graph.says("detector", "cannot decode /left/image_raw/ffmpeg, a std_msgs/msg/String", level=2)


def test_stereo_pairs_within_the_tolerance_tells_its_skew_and_takes_a_drivers_own_frame_from_tf(graph, talk, first):
    left = (talk(topics.LEFT, "/left/image_raw/compressed"), first[topics.LEFT])
    right = (talk(topics.RIGHT, "/right/image_raw/compressed"), first[topics.RIGHT])
    infos = [  # Calibration takes no part in the join, so its stamps may be anything.
        (talk(topics.LEFT_INFO, "/left/camera_info"), replace(first[topics.LEFT_INFO], frame_id="eye"), -(10**12)),
        (talk(topics.RIGHT_INFO, "/right/camera_info"), first[topics.RIGHT_INFO], -(10**12)),
    ]
    talk(topics.TF_STATIC)(Transforms(0, (to_transform("base_link", "eye", pose_matrix(OPTICAL_AXES, (1.1, 0, 1.7))),)))
    send = sending(*infos, left, (*right, 5_000_000))
    graph.until(lambda: any(m.objects and m.objects[0].source == "stereo" for m in graph.measurements[-1:]), send)
    viewpoint = graph.more(graph.measurements, 5, send)[-1].viewpoint
    assert (viewpoint.x_m, viewpoint.z_m) == pytest.approx((1.1, 1.7))
    assert float(graph.says("depth", meanwhile=send)[3]["skew_ms"]) == pytest.approx(5, abs=1)


@pytest.mark.parametrize("form", [topics.WHEEL, topics.ODOMETRY])
def test_wheel_speed_is_taken_from_a_twist_or_from_odometry(domain, form):
    from nav_msgs.msg import Odometry

    domain.start(*NODE, "ego")
    motions, wheel, imu = domain.values(topics.MOTION), domain.talk(form), domain.talk(topics.IMU)

    def send():
        odometry = Odometry(child_frame_id="base_link")
        odometry.header.stamp.sec, odometry.header.stamp.nanosec = divmod(now_ns := time.time_ns(), 10**9)
        odometry.twist.twist.linear.x = 7.0
        wheel(odometry if form is topics.ODOMETRY else Encoded(0, encode(form, Velocity(now_ns, 7.0))))
        imu(Imu(now_ns, (0.0, 0.0, 9.81), (0.0, 0.0, 0.0)))

    domain.until(lambda: motions and math.isclose(motions[-1].speed_m_s, 7.0, abs_tol=0.05), send)
