import subprocess
import time
from pathlib import Path

import pytest
from dds import LIVE, NODE, free_port, message_class
from helpers import at, track, tracks

from roadwitness.graph import topics
from roadwitness.messages.typestore import STORE
from roadwitness.pipeline.nodes import NODES
from roadwitness.values.health import Clock

ROOT = Path(__file__).parents[2]


def call(domain, service, name, **fields):
    client = domain.node.create_client(service, name)
    domain.until(client.service_is_ready)
    futures = []

    def ask():  # An answer is lost while the server has yet to discover the client.
        futures.append(client.call_async(service.Request(**fields)))
        time.sleep(0.1)

    return domain.until(lambda: next((future.result() for future in futures if future.done()), None), ask)


def test_each_node_has_an_executable():
    assert (ROOT / "colcon/roadwitness/executables.txt").read_text().split() == ["graph", *NODES]


def test_parameters_are_described_and_come_from_a_profile_and_from_ros(domain):
    from rcl_interfaces.srv import DescribeParameters, GetParameters, SetParameters
    from rclpy.parameter import Parameter

    profile = domain.folder / "car.yaml"
    profile.write_text("/**/risk:\n  ros__parameters:\n    width_m: 2\n/**:\n  ros__parameters:\n    fov_deg: 90.0\n")
    domain.start(*NODE, "risk", "depth", "--ros-args", "--params-file", profile, "-p", "front_m:=4.5")
    domain.says("risk")
    values = call(domain, GetParameters, "/roadwitness/risk/get_parameters", names=["width_m", "front_m"]).values
    assert [value.double_value for value in values] == [2.0, 4.5]
    names = ["fov_deg", "camera_height_m"]
    fov, height = call(domain, DescribeParameters, "/roadwitness/depth/describe_parameters", names=names).descriptors
    assert "field of view" in fov.description
    assert (fov.floating_point_range[0].to_value, height.additional_constraints) == (160, "0.1 to 5 m")
    change = [Parameter("width_m", value=3.0).to_parameter_msg()]
    assert (
        "read-only"
        in call(domain, SetParameters, "/roadwitness/risk/set_parameters", parameters=change).results[0].reason
    )


def test_a_cameras_password_is_in_no_parameter_report_or_log(domain):
    from rcl_interfaces.srv import GetParameters

    node = domain.start(
        *NODE, "camera", f"--set=camera.source=rtsp://me:secret@127.0.0.1:{free_port()}/road?key=secret"
    )
    report = domain.says("camera", "No video", level=2)
    (source,) = call(domain, GetParameters, "/roadwitness/camera/get_parameters", names=["source"]).values
    assert source.string_value.startswith("rtsp://127.0.0.1:")
    logs = [path.read_text() for path in domain.folder.glob("*.log")]
    assert "secret" not in str([source.string_value, report, node.output(), logs])


def test_a_replay_says_which_nodes_it_waits_for(domain, kitti_drive):
    node = domain.start(*NODE, "mounts", "replay", "ego", f"--set=replay.recording={kitti_drive('0005')}")
    assert domain.says("replay", "waits", level=1)[3]["missing_nodes"].startswith("detector, depth, tracker")
    domain.says("ego", "silent")
    assert "waits up to a minute" in node.output()
    assert "silent" not in node.output()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["risk", "--ros-args", "-p", "width_m:=-1.0"], "risk.width_m is -1.0"),
        (["risk", "--ros-args", "-p", "widht_m:=2.0"], "Did you mean width_m?"),
        (["risk", "--ros-args", "--nonsense"], "ROS cannot start"),
        (["tracker", "risk", "--ros-args", "-r", "risk:tracks:=other"], "give the node a process of its own"),
        (["detector", "--set=detector.model=facebook/detr-resnet-50"], "need a prepared detector"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(domain, arguments, words):
    node = domain.start(*NODE, *arguments)
    assert node.wait(60) == 2
    assert words in node.output()
    assert "Traceback" not in node.output()


@pytest.mark.parametrize("model", [[], ["--model", "facebook/detr-resnet-50"], ["--model", "yolo11n.pt"]])
def test_live_sensors_never_get_a_model_downloaded_or_exported(domain, model):
    env = domain.env | {"ROADWITNESS_CACHE": str(domain.folder / "cache")}
    done = subprocess.run([*LIVE, "pi_dashcam", *model], env=env, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "roadwitness model" in done.stderr) == (2, True)
    assert not (domain.folder / "cache").exists()


def test_results_follow_the_stamps_whatever_a_fast_clock_says(domain):
    domain.start(*NODE, "risk", "--ros-args", "-p", "use_sim_time:=true")
    risks, clock, publish = domain.values(topics.RISKS), domain.talk(topics.CLOCK), domain.talk(topics.TRACKS)
    domain.until(
        lambda: publish.publisher.get_subscription_count() and domain.node.count_publishers(topics.RISKS.full_name)
    )
    domain.says("risk")
    for n in range(20):
        for tick in range(100):
            clock(Clock(at(n / 10 + tick / 1000)))
        publish(tracks(n / 10, track(30.0, 0.0, 10.0)))
        domain.until(lambda n=n: len(risks) > n)
    assert [value.stamp_ns for value in risks] == [at(n / 10) for n in range(20)]
    assert domain.says("risk")[3]["latency_ms"].isdigit()  # By the wall clock these stamps are years old.


def test_what_colcon_builds_has_the_type_hash_that_bags_carry(domain):
    domain.start(*NODE, *(name for name, node in NODES.items() if hasattr(node, "stateless") and not node.stateless))
    for topic in topics.TOPICS:
        if topic.message_type.startswith("roadwitness_msgs") and topic is not topics.DETECTIONS:
            offer = domain.until(lambda topic=topic: domain.node.get_publishers_info_by_topic(topic.full_name))[0]
            assert message_class(offer.topic_type).__name__ == topic.value_type.__name__
            assert str(offer.topic_type_hash) == STORE.hash_rihs01(topic.message_type)
