"""Every recording in ../shared/data through `run`. Counts are those of the files' own rows, lists and messages."""

import csv
import shutil
from statistics import median

import av
import cv2
import numpy as np
import pytest
from helpers import read_result, roadwitness, write_video

BRAKING_CLIP = "06d54ae6-bf7ed032"


@pytest.fixture
def run(tmp_path, shared, yolo):
    def run(name, *options, status=0):
        done = roadwitness(
            "run", shared / "data" / name, "--model", yolo, "--out", tmp_path / "out", "--force", *options
        )
        assert done.returncode == status, done.stderr
        return (
            done.stderr
            if status
            else {path.parent.name: read_result(path.parent) for path in tmp_path.glob("out/**/summary.json")}
        )

    return run


def named(events, kind="maneuver"):
    return [event for event in events if event["kind"] == kind]


@pytest.mark.parametrize(
    ("name", "imu_samples", "gps_fixes", "duration_s"),
    [
        ("logger-exports/car.gpx", 0, 104, 514),
        ("logger-exports/sensor-logger", 12_048, 205, 203),
        ("logger-exports/torque.csv", 599, 431, 598),
        ("imu-ferreira/17", 20_675, 0, 406),
        ("imu-ferreira/20", 30_014, 0, 589),
        ("phone-and-can/dataset1_phone.csv", 3419, 339, 342),
        ("rosbags/ros1-imu-gps.bag", 11_865, 989, 395),
        ("kitti-tracking", 447, 447, 46),
        ("nmea/drive-25-min.log", 0, 1521, 1520),
        ("nmea/ublox-lea-5q.log", 0, 0, 0),
    ],
)
def test_a_log_is_read_whole(run, name, imu_samples, gps_fixes, duration_s):
    summary, _, _ = run(name)["out"]
    assert (summary["imu_samples"], summary["gps_fixes"], summary["duration_s"]) == pytest.approx(
        (imu_samples, gps_fixes, duration_s), abs=1.5
    )
    assert summary["detector"] is None


@pytest.mark.parametrize(("name", "count"), [("nmea", 10), ("imu-mpu9250", 54), ("phone-and-can", 2)])
def test_a_folder_of_logs_gives_a_result_each(run, name, count):
    summaries = [summary for summary, _, _ in run(name).values()]
    assert len(summaries) == count
    assert all(
        summary["duration_s"] < 1600 and "unreadable" not in summary["skipped_by_cause"] for summary in summaries
    )
    assert not any("by gravity" in note for summary in summaries for note in summary["notes"])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "rows"), [("columbus.csv", 39_466), ("driveplotr.csv", 23_187)])
def test_a_table_of_many_trips_is_read_whole(run, name, rows):
    summary, events, _ = run(f"gps-trips/{name}")["out"]
    assert summary["gps_fixes"] > 0.995 * rows
    assert summary["time_resets"] == 0
    assert len(named(events)) < rows / 200


def test_only_the_bdd_clip_with_an_abrupt_stop_has_a_maneuver(run):
    maneuvers = {name: named(events) for name, (_, events, _) in run("bdd100k/info").items()}
    (stop,) = maneuvers.pop(BRAKING_CLIP)
    assert (stop["name"], stop["start_s"]) == ("abrupt_stop", pytest.approx(22.5, abs=0.5))
    assert list(maneuvers.values()) == [[]] * 4


def test_a_calm_highway_without_calibration_gives_approximate_ranges_and_no_warning(run):
    summary, events, rows = run("dashcam/highway.mp4")["out"]
    assert (summary["frames"], summary["ranges_approximate"]) == (221, True)
    assert "field of view of 70°" in summary["notes"][0]
    assert {row["range_approximate"] for row in rows} == {"true"}
    assert not named(events, "warning")


def test_a_folder_of_frames_finds_the_lead_car_near_the_lidars_range(run, shared):
    _, events, rows = run("kitti-lead-car", "--set", "depth.fov_deg=81.4", "--set", "depth.camera_height_m=1.65")["out"]
    lidar_m = dict(list(csv.reader((shared / "data/kitti-lead-car/lidar_range.csv").read_text().splitlines()))[1:])
    lead = [
        row
        for row in rows
        if row["frame"] in lidar_m and float(row["x1"]) < 620 < float(row["x2"]) and float(row["y2"]) > 280
    ]
    assert len(lead) >= 76
    assert median(abs(float(row["range_m"]) / float(lidar_m[row["frame"]]) - 1) for row in lead) < 0.15
    assert not named(events, "warning")


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_a_turned_mov_with_an_info_file_sees_the_same_cars_as_an_upright_one(tmp_path, shared, run, rotation):
    """No BDD100K video is to hand, so the shared dashcam clip stands in for one."""
    with av.open(shared / "data/dashcam/highway.mp4") as container:
        frames = [
            frame.to_ndarray(format="bgr24") for frame, _ in zip(container.decode(video=0), range(6), strict=False)
        ]
    shutil.copyfile(shared / f"data/bdd100k/info/{BRAKING_CLIP}.json", tmp_path / "clip.json")
    boxes = []
    for turn in (0, rotation):
        summary, _, rows = run(
            write_video(tmp_path / "clip.mov", [np.rot90(f, -turn // 90) for f in frames], rotation=turn)
        )["out"]
        best = max((row for row in rows if row["frame"] == "5"), key=lambda row: float(row["x2"]) - float(row["x1"]))
        boxes.append([float(best[name]) for name in ("x1", "y1", "x2", "y2")])
        assert (summary["frames"], summary["imu_samples"], summary["first_frame_s"]) == (6, 1999, 0)
    assert boxes[1] == pytest.approx(boxes[0], abs=3)


def test_the_dashcams_own_bonnet_is_not_a_car(tmp_path, shared, run):
    (tmp_path / "stills").mkdir()
    for n, path in enumerate(sorted((shared / "data/bdd100k/stills").iterdir())):
        cv2.imwrite(str(tmp_path / f"stills/{n}.jpg"), cv2.resize(cv2.imread(str(path)), (960, 540)))
    _, _, rows = run(tmp_path / "stills")["out"]
    assert not [row for row in rows if float(row["x2"]) - float(row["x1"]) > 700 and float(row["y1"]) > 380]


@pytest.mark.parametrize(
    ("name", "camera", "frames"),
    [
        ("images.bag", "", 3),
        ("ros1-raw-images.bag", "/spot/camera/frontleft/image", 1),
        ("ros1-compressed-images.bag", "/spot/camera/hand_color/image/compressed", 1),
    ],
)
def test_a_bag_of_images_is_read_once_its_camera_is_known(run, model, name, camera, frames):
    if camera:
        assert camera in run(f"rosbags/{name}", status=2)
    assert run(f"rosbags/{name}", "--model", model, "--set", f"input.camera={camera}")["out"][0]["frames"] == frames


def test_a_json_encoded_mcap_is_refused_by_name(run):
    assert "json-encoded.mcap holds messages encoded as json" in run("rosbags/json-encoded.mcap", status=2)
