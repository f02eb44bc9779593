"""Foxglove's own npm libraries against the bag and both sockets."""

import dataclasses
import json
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from dds import LIVE, free_port
from helpers import COMMAND, at, read_result, roadwitness

from roadwitness.convert import convert
from roadwitness.graph import topics
from roadwitness.recordings.bags.bag import Bag
from roadwitness.simulator.demo import demo_scenario
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.rig import Rig
from roadwitness.values.sensors import Imu, Velocity

pytestmark = pytest.mark.slow


class Eventful(SimulatedDrive):
    """Something on every topic: the demo with wheel speed, a pothole and a blow, and then time without pictures."""

    def samples(self):
        for topic, value in super().samples():
            time_s = self.seconds(value.stamp_ns)
            if topic is topics.IMU:
                x, y, z = value.accel_m_s2
                value = Imu(
                    value.stamp_ns, (x - 80 * (17 < time_s < 17.1), y, z + 8 * (2 < time_s < 2.06)), value.gyro_rad_s
                )
            if topic is topics.VELOCITY:
                yield topics.WHEEL, Velocity(value.stamp_ns, value.speed_m_s)
            if value.stamp_ns < at(20) or not topic.name.startswith("camera"):
                yield topic, value


@pytest.fixture(scope="module")
def decode(tmp_path_factory):
    folder = shutil.copytree(Path(__file__).with_name("foxglove"), tmp_path_factory.mktemp("npm") / "foxglove")
    subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--no-package-lock"], cwd=folder, check=True)
    return ["node", folder / "decode.js"]


@pytest.fixture(scope="module")
def result(tmp_path_factory, vehicle_model):
    folder = tmp_path_factory.mktemp("eventful")
    scenario = dataclasses.replace(demo_scenario(), duration_s=122.0)
    convert(Eventful(scenario, Rig(imu_hz=100, imu_mount_known=False), rendered=True), folder / "input")
    done = roadwitness(
        "run", folder / "input", "--model", vehicle_model, "--out", folder / "out", "--set=depth.dense=true"
    )
    assert done.returncode == 0, done.stderr
    return folder / "out"


def decoded(text):
    return {line["topic"]: line["message"] for line in map(json.loads, text[: text.rfind("\n")].splitlines())}


def from_socket(domain, decode, port, names):
    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    domain.until(listening)
    client = domain.start(*decode, f"ws://127.0.0.1:{port}")
    domain.until(lambda: client.poll() or names <= decoded(client.output()).keys())
    assert client.poll() is None, client.output()
    return decoded(client.output())


def topics_in(result):
    return set(Bag(result, list(result.glob("bag/*.mcap"))).channels)


def test_every_topic_of_a_bag_decodes(decode, result):
    messages = decoded(subprocess.check_output([*decode, *result.glob("bag/*.mcap")], text=True))
    own = {topic.full_name for topic in topics.TOPICS if topic.message_type.startswith("roadwitness_msgs")}
    assert own <= messages.keys() == topics_in(result)
    texts = [event["text"] for event in read_result(result)[1] if event["kind"] == "explanation"]
    assert messages[topics.EXPLANATIONS.full_name]["text"] == texts[0]


def test_view_serves_every_topic_of_a_result(domain, decode, result):
    port = free_port()
    viewer = domain.start(*COMMAND, "view", result, "--port", port, "--rate", 10)
    assert from_socket(domain, decode, port, topics_in(result))[topics.LEFT.full_name]["format"] == "jpeg"
    assert "Cannot serve Foxglove" in roadwitness("view", result, "--port", port).stderr
    viewer.terminate()
    assert viewer.wait(30) == 0


def test_live_serves_every_topic_and_its_recording_decodes(domain, decode, result, vehicle_model):
    port = free_port()
    options = ("--replay", result.parent / "input", "--model", vehicle_model, "--loop", "--record", "--rate", 2)
    graph = domain.start(*LIVE, "stereo_rig", *options, f"--set=foxglove.port={port}")
    names = {topic.full_name for topic in topics.TOPICS if topic not in (topics.CLOCK, topics.ODOMETRY)}
    messages = from_socket(domain, decode, port, names)
    assert messages[topics.CLOUD.full_name]["width"] > 1000
    graph.terminate()
    assert graph.wait(30) == 0
    part = min(domain.folder.glob("roadwitness/recordings/clips/*/*.mcap"))
    assert topics.WARNINGS.full_name in decoded(subprocess.check_output([*decode, part], text=True))
