import subprocess
import time
from pathlib import Path

import pytest
from dds import LIVE, NODE, message_class
from helpers import at, track, tracks

from roadwitness.graph import topics
from roadwitness.messages.typestore import STORE
from roadwitness.pipeline.nodes import NODES
from roadwitness.values.health import Clock

ROOT = Path(__file__).parents[2]


def call(domain, service, name, **fields):
    client = domain.node.create_client(service, name)
    domain.until(client.service_is_ready)
    while not (future := client.call_async(service.Request(**fields))).done():
        time.sleep(0.3)
        if future.done():
            break
    return future.result()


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
