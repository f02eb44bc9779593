"""`convert` then `run` equals `run`."""

import pytest
from helpers import pictures, read_result, roadwitness, write_kitti, write_video
from rosbags.highlevel import AnyReader

SAME = (
    "frames",
    "gps_fixes",
    "imu_samples",
    "start_unix_ns",
    "duration_s",
    "missing",
    "events",
    "time_resets",
    "ranges_approximate",
)


def assert_same_result(tmp_path, recording, model, *options):
    for command in (
        ("convert", recording, tmp_path / "bag", *options),
        ("run", recording, "--out", tmp_path / "a", "--model", model, *options),
        ("run", tmp_path / "bag", "--out", tmp_path / "b", "--model", model),
    ):
        done = roadwitness(*command)
        assert done.returncode == 0, done.stderr
    (summary, *results), (again, *from_bag) = read_result(tmp_path / "a"), read_result(tmp_path / "b")
    assert from_bag == results
    assert [again[key] for key in SAME] == [summary[key] for key in SAME]
    assert again["parameters"]["risk"] == summary["parameters"]["risk"]
    return summary


def test_a_drive_with_a_corrupt_frame_and_a_restart_of_time(tmp_path, model):
    drive = write_kitti(tmp_path / "day", frames=60, oxts=60)
    (drive / "image_02/data/0000000000.png").write_text("torn")
    for path in drive.glob("*/timestamps.txt"):
        path.write_text("\n".join(path.read_text().splitlines()[:30] * 2))
    assert assert_same_result(tmp_path, drive, model)["time_resets"] == 1
    with AnyReader([tmp_path / "bag"]) as bag:
        assert {topic.msgtype.partition("/")[0] for topic in bag.topics.values()} == {
            "sensor_msgs",
            "geometry_msgs",
            "tf2_msgs",
        }


def test_a_video_with_a_log(tmp_path, model):
    (tmp_path / "clip.csv").write_text(
        "time,speed\n" + "".join(f"{n},{max(20 - 5 * max(n - 2, 0), 0)}\n" for n in range(9))
    )
    video = write_video(tmp_path / "clip.mov", pictures(30), rotation=180)
    assert assert_same_result(tmp_path, video, model, "--set", "input.time_offset_s=1")["events"]["explanation"] == 1


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bdd100k/info/06d54ae6-bf7ed032.json", ()),
        ("nmea/drive-25-min.log", ()),
        ("logger-exports/car.gpx", ()),
        ("logger-exports/torque.csv", ()),
        ("logger-exports/sensor-logger", ()),
        ("rosbags/ros1-imu-gps.bag", ()),
        ("rosbags/ros1-raw-images.bag", ("--set", "input.camera=/spot/camera/hand_color/image")),
    ],
)
def test_a_real_recording(tmp_path, shared, model, name, options):
    assert_same_result(tmp_path, shared / "data" / name, model, *options)


def test_only_a_bag_is_ever_replaced_and_only_with_force(tmp_path):
    log, bag = tmp_path / "log.csv", tmp_path / "bag"
    log.write_text("time,speed\n0,1\n1,1\n")
    assert [roadwitness("convert", log, bag, *force).returncode for force in ((), (), ("--force",))] == [0, 2, 0]
    assert roadwitness("convert", bag, bag, "--force").returncode == 2
    (bag / "thesis.txt").write_text("mine")
    assert roadwitness("convert", log, bag, "--force").returncode == 2
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        "bag",
        "bag.mcap",
        "log.csv",
        "metadata.yaml",
        "thesis.txt",
    ]
