"""`roadwitness run` on the two real drives."""

import json
import os
import subprocess
import sys
from collections import Counter

import pytest
from helpers import read_result, roadwitness
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader
from rosbags.image import message_to_cvimage

from roadwitness.graph import topics

# The labels and frames of each drive, and what ../shared/tools/peer_pipeline.py tuned scores on it.
DRIVES = {
    "0005": ("0000", 154, {"hota_car": 50.0, "range_error_median_pct": 8.5, "recall_4_to_40_m": 0.763}),
    "0009": ("0001", 51, {"hota_car": 54.7, "range_error_median_pct": 7.1, "recall_4_to_40_m": 0.937}),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory, kitti_drive, yolo):
    out = tmp_path_factory.mktemp("results")
    done = roadwitness("run", *map(kitti_drive, DRIVES), "--model", yolo, "--out", out)
    assert done.returncode == 0, done.stderr
    assert "Detector: yolo11n.pt" in done.stderr
    return {number: out / kitti_drive(number).name for number in DRIVES}


@pytest.mark.parametrize("number", DRIVES)
def test_tracks_and_ranges_are_at_least_as_good_as_the_tuned_peers(results, shared, number):
    labels, frames, peer = DRIVES[number]
    scorer, labels = shared / "tools/score_tracks.py", shared / f"data/kitti-tracking/label_02/{labels}.txt"
    command = [sys.executable, scorer, results[number] / "tracks.csv", labels, "--frames", str(frames)]
    scores = json.loads(subprocess.check_output(command).splitlines()[-1])
    assert scores["hota_car"] >= peer["hota_car"]
    assert scores["recall_4_to_40_m"] >= peer["recall_4_to_40_m"]
    assert scores["range_error_median_pct"] <= peer["range_error_median_pct"]


@pytest.mark.parametrize("number", DRIVES)
def test_a_calm_drive_has_no_warning_or_maneuver_and_reads_as_a_story(results, number):
    summary, events, _ = read_result(results[number])
    assert {event["kind"] for event in events} == {"score", "narration"}
    assert summary["events"]["narration"] >= summary["duration_s"] // 5
    assert not any("light" in event.get("text", "") for event in events)


def test_the_cyclist_and_the_van_each_keep_one_identity(results):
    _, events, rows = read_result(results["0005"])
    assert max(Counter(row["track_id"] for row in rows if row["label"] == "cyclist").values()) > 145
    assert sum(row["track_id"] == "0" and row["label"] == "car" for row in rows) > 145
    assert all("a cyclist" in event["text"] for event in events if event["kind"] == "narration")


def test_the_summary_counts_streams_of_unequal_length(results):
    summary, _, rows = read_result(results["0009"])
    assert (summary["frames"], summary["imu_samples"], summary["gps_fixes"]) == (51, 447, 447)
    assert (summary["format_version"], summary["status"], summary["missing"]) == (1, "complete", [])
    assert summary["detector"]["calibration"] == "rendered frames"
    assert {row["frame"] for row in rows} == set(map(str, range(51)))


def test_the_bag_holds_inputs_and_results_and_needs_only_its_own_definitions(results, kitti_drive):
    with AnyReader([results["0009"] / "bag"]) as bag:
        messages = {
            connection.topic: bag.deserialize(data, connection.msgtype) for connection, _, data in bag.messages()
        }
        (static,) = (connection for connection in bag.connections if connection.topic == "/tf_static")
    given = {topics.LEFT, topics.LEFT_INFO, topics.RIGHT, topics.RIGHT_INFO, topics.IMU, topics.FIX, topics.VELOCITY}
    made = {topics.DETECTIONS, topics.MEASUREMENTS, topics.MOTION, topics.TRACKS, topics.RISKS, topics.SCENE}
    made |= {topics.WINDOWS, topics.NARRATION, topics.NARRATION_TEXT, topics.MARKERS, topics.OVERLAY}
    assert set(messages) == {topic.full_name for topic in (*given, *made, topics.TF, topics.TF_STATIC)}
    assert static.ext.offered_qos_profiles[0].durability.name == "TRANSIENT_LOCAL"
    image = messages[topics.LEFT.full_name]
    assert image.data.tobytes() == (kitti_drive("0009") / "image_02/data/0000000050.jpg").read_bytes()
    assert message_to_cvimage(image).shape == (375, 1242, 3)
    assert messages[topics.OVERLAY.full_name].header.stamp == image.header.stamp
    assert "version: 8" in (results["0009"] / "bag/metadata.yaml").read_text()
    with (results["0009"] / "bag/bag.mcap").open("rb") as file:
        assert sum(1 for _ in make_reader(file).iter_messages(topics.TRACKS.full_name)) == 51


def test_one_core_gives_the_same_bytes_and_loads_no_heavy_library(tmp_path, results, kitti_drive, yolo):
    done = roadwitness(
        *("run", kitti_drive("0009"), "--model", yolo, "--out", tmp_path),
        env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
        preexec_fn=lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))}),
    )
    for name in ("tracks.csv", "events.jsonl", "bag/bag.mcap"):
        assert (tmp_path / name).read_bytes() == (results["0009"] / name).read_bytes()
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "openvino" in imported
    assert not imported & {"torch", "pgmpy", "ultralytics", "transformers", "sklearn", "scipy"}


def test_without_oxts_the_bends_of_a_real_drive_raise_no_warning(tmp_path, kitti_drive, yolo):
    drive = tmp_path / "drive"
    drive.mkdir()
    for path in (*kitti_drive("0005").glob("image_*"), *kitti_drive("0005").parent.glob("calib*")):
        (drive / path.name).symlink_to(path)
    assert roadwitness("run", drive, "--model", yolo, "--out", tmp_path / "out").returncode == 0
    assert "warning" not in read_result(tmp_path / "out")[0]["events"]


@pytest.mark.parametrize("through", ["convert", "run"])
def test_a_bag_of_a_real_drive_gives_the_drives_own_result(tmp_path, results, kitti_drive, yolo, through):
    bag = results["0009"] if through == "run" else tmp_path / "drive.bag"
    if through == "convert":
        assert roadwitness("convert", kitti_drive("0009"), bag).returncode == 0
    done = roadwitness("run", bag, "--model", yolo, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    for name in ("tracks.csv", "events.jsonl"):
        assert (tmp_path / "out" / name).read_text() == (results["0009"] / name).read_text()
