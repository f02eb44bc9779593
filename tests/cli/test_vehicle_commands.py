import pytest
from dds import free_port
from devices import Receiver, bursts
from helpers import roadwitness

from roadwitness.live.network import confined
from roadwitness.live.plan import Choices, plan
from roadwitness.perception.detection.card import ModelCard
from roadwitness.pipeline.nodes import LiveParams


def test_a_prepared_model_stands_alone_and_is_not_replaced_unasked(vehicle_model, yolo, tmp_path):
    assert (vehicle_model / ModelCard.read(vehicle_model).file).is_file()
    options = ("stereo_rig", "--model", yolo, "--size", "1242x375", "--out")
    assert "--force" in roadwitness("model", *options, vehicle_model).stderr
    assert roadwitness("model", *options, vehicle_model, "--force").returncode == 0
    (tmp_path / "notes.txt").touch()
    assert "is no prepared model" in roadwitness("model", *options, tmp_path, "--force").stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["model", "stereo_rig"], "--size 1280x720"),
        (["model", "pi_dashcam", "--size", "big"], "--size big is no size"),
        (["live", "pi_dashcan"], "one of: pi_dashcam, stereo_rig"),
        (["live", "pi_dashcam", "drive.mp4"], "given with --replay"),
        (["live", "pi_dashcam", "--loop"], "go with --replay"),
        (["doctor", "--set", "live.drivers=lidar"], "there is no driver lidar"),
        (["view", "docs"], "holds no MCAP bag"),
    ],
)
def test_bad_usage_is_refused_with_its_cause(arguments, words):
    done = roadwitness(*arguments)
    assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr


def test_the_doctor_says_what_works_and_what_to_fix(shared, vehicle_model, tmp_path):
    settings = [
        f"camera.source={shared}/data/dashcam/highway.mp4",
        f"gps.device={tmp_path}/gps",
        "detector.backend=auto",
        f"fleet.model={tmp_path}/none.json",
    ]
    settings += [f"imu.device={tmp_path}/i2c", f"recorder.folder={tmp_path}", f"foxglove.port={free_port()}"]
    with Receiver(tmp_path / "gps", bursts((shared / "data/nmea/drive-25-min.log").read_bytes())[100:], 0.2):
        done = roadwitness("doctor", "--model", vehicle_model, *(f"--set={text}" for text in settings))
    verdicts = {line.split()[1]: line for line in done.stdout.splitlines()}
    assert done.returncode == 1, done.stderr
    assert [verdicts[name].split()[0] for name in ("detector", "gps", "camera", "imu")] == ["ok", "ok", "note", "FIX"]
    assert "roadwitness calibrate" in verdicts["camera"]
    assert "none.json" in verdicts["stages"]


def test_a_cameras_url_goes_only_to_its_own_process(vehicle_model):
    settings = ["stereo_camera.left_source=rtsp://me:secret@127.0.0.1/road", f"detector.model={vehicle_model}"]
    graph = plan(Choices.of("stereo_rig", None, [*settings, "live.separate=true"]))
    assert [nodes for nodes in graph.processes if "secret" in str(graph.arguments_for(nodes))] == [["stereo_camera"]]


def test_a_replay_takes_the_vehicle_from_the_recording_unless_a_file_says_otherwise(
    kitti_drive, vehicle_model, tmp_path
):
    (config := tmp_path / "car.yaml").write_text("risk:\n  ros__parameters:\n    width_m: 2.4\n")
    graph = plan(
        Choices.of("stereo_rig", config, [f"replay.recording={kitti_drive('0005')}", f"detector.model={vehicle_model}"])
    )
    assert [text.split("=")[1] for text in graph.arguments if "=risk." in text] == ["risk.front_m"]
    assert {"replay", "recorder", "imu"} & set(graph.processes[0]) == {"replay"}


def test_a_ros_that_would_reject_the_loopback_profile_is_still_confined(monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "kilted")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    assert confined(LiveParams())["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
