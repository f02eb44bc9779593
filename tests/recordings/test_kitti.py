import math
import shutil
import zipfile

import numpy as np
import pytest
from helpers import read, write_kitti

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import Skipped
from roadwitness.recordings.find import find_recordings, open_recording
from roadwitness.recordings.params import InputParams
from roadwitness.values.frames import Mounts
from roadwitness.values.sensors import LEFT_FRAME, RIGHT_FRAME


def skipped(path):
    values = read(path)
    return [sample.reason for sample in values["skipped"]], [frame.number for frame in values[topics.LEFT]]


def zipped(folder, archive, *patterns):
    with zipfile.ZipFile(archive, "w") as file:
        for path in (path for pattern in patterns for path in folder.glob(pattern) if path.is_file()):
            file.write(path, path.relative_to(folder.parent))
    return archive


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
@pytest.mark.parametrize(("cameras", "shape"), [(("02", "03"), (32, 64, 3)), (("00", "01"), (32, 64))])
def test_colour_and_grey_pairs_are_read_as_png_and_jpeg(tmp_path, cameras, shape, suffix):
    values = read(write_kitti(tmp_path, cameras=cameras, suffix=suffix))
    assert [frame.pixels.shape for frame in values[topics.LEFT]] == [shape] * 4
    assert -values[topics.RIGHT_INFO][0].p[3] / values[topics.RIGHT_INFO][0].p[0] == 0.5


def test_stamps_keep_their_nanoseconds(tmp_path):
    noon_2020_ns = 1_577_880_000 * 10**9
    assert read(write_kitti(tmp_path))[topics.LEFT][1].stamp_ns == noon_2020_ns + 100_000_123


def test_oxts_becomes_imu_fix_and_velocity(tmp_path):
    values = read(write_kitti(tmp_path))
    imu, fix, velocity = (values[topic][0] for topic in (topics.IMU, topics.FIX, topics.VELOCITY))
    assert (imu.accel_m_s2, imu.gyro_rad_s) == ((0.1, 0.2, 9.8), (0.01, 0.02, 0.03))
    assert (fix.latitude_deg, fix.longitude_deg, fix.sigma_m) == (48, 9, 0.5)
    assert (velocity.speed_m_s, velocity.heading_rad) == (10, math.pi / 2)


@pytest.mark.parametrize("oxts", [0, 2, 9])
def test_streams_of_unequal_length_are_read_whole(tmp_path, oxts):
    values = read(write_kitti(tmp_path, oxts=oxts))
    assert (len(values[topics.LEFT]), len(values[topics.IMU])) == (4, oxts)


def test_images_of_the_raw_size_get_the_unrectified_calibration(tmp_path):
    info = read(write_kitti(tmp_path, size=(80, 40)))[topics.LEFT_INFO][0]
    assert (info.k[0], info.d[0], info.p[0]) == (60, -0.2, 50)


def test_files_saved_on_windows_read_the_same(tmp_path):
    drive = write_kitti(tmp_path)
    clean = read(drive)
    for path in tmp_path.rglob("*.txt"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    again = read(drive)
    assert all(again[topic] == clean[topic] for topic in (topics.IMU, topics.RIGHT_INFO, topics.TF_STATIC))


@pytest.mark.parametrize(
    "damage", [lambda p: p.unlink(), lambda p: p.write_bytes(b""), lambda p: p.write_bytes(p.read_bytes()[:900])]
)
def test_a_missing_or_corrupt_frame_is_named_once_and_the_others_keep_their_numbers(tmp_path, damage):
    drive = write_kitti(tmp_path, suffix=".jpg")
    damage(drive / "image_02/data/0000000001.jpg")
    reasons, numbers = skipped(drive)
    assert numbers == [0, 2, 3]
    assert len(reasons) == 1
    assert "image_02/data/0000000001.jpg" in reasons[0]


@pytest.mark.parametrize("text", ["", "1 2 3", "nan " * 30, "words " * 30, "0 " * 30])
def test_a_corrupt_oxts_record_is_named(tmp_path, text):
    drive = write_kitti(tmp_path)
    (drive / "oxts/data/0000000002.txt").write_text(text)
    assert ["0000000002.txt" in reason for reason in skipped(drive)[0]] == [True]


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("../calib_cam_to_cam.txt", None, "calib_cam_to_cam.txt is missing"),
        ("../calib_cam_to_cam.txt", ("P_rect_03", "Q"), "no line for P_rect_03"),
        ("../calib_cam_to_cam.txt", ("50 0 32", "50 x 32"), "P_rect_0. should hold 12 numbers"),
        ("../calib_cam_to_cam.txt", ("64 32", "640 320"), "is for images of 640x320.*are 64x32"),
        ("image_03/timestamps.txt", None, "image_03/timestamps.txt: No such file"),
        ("oxts/timestamps.txt", ("2020", "noon"), "oxts/timestamps.txt, line 1"),
    ],
)
def test_a_bad_calibration_or_timestamp_file_is_named(tmp_path, name, edit, message):
    drive = write_kitti(tmp_path)
    path = drive / name
    path.write_text(path.read_text().replace(*edit)) if edit else path.unlink()
    with pytest.raises(InputError, match=message):
        open_recording(drive)


def test_the_days_folder_is_read_as_its_drives(tmp_path):
    drive = write_kitti(tmp_path)
    shutil.copytree(drive, tmp_path / "2020_01_01_drive_0002_sync")
    assert [found.name[-9:] for found in find_recordings(tmp_path, InputParams())] == ["0001_sync", "0002_sync"]


def test_the_published_zip_files_are_read_without_unpacking(tmp_path):
    drive = write_kitti(day := tmp_path / "unpacked/2020_01_01")
    archive = zipped(day, tmp_path / f"{drive.name}.zip", f"{drive.name}/**/*")
    with pytest.raises(InputError, match=r"calib_cam_to_cam\.txt is missing.*calib\.zip"):
        open_recording(archive)
    zipped(day, tmp_path / "2020_01_01_calib.zip", "calib*")
    values, expected = read(archive), read(drive)
    assert all(values[topic] == expected[topic] for topic in (topics.IMU, topics.RIGHT_INFO, topics.TF_STATIC))
    assert [frame.encoded for frame in values[topics.LEFT]] == [frame.encoded for frame in expected[topics.LEFT]]


def sequence_calibration(*more):
    return "\n".join([*(f"P{n}: 50 0 32 {-25 * (n % 2)} 0 50 16 0 0 0 1 0" for n in range(4)), *more])


@pytest.mark.parametrize("given", ["training", "training/image_02/0007", "training/oxts/0007.txt"])
def test_the_tracking_layout_gives_what_the_raw_drive_gives(tmp_path, given):
    drive, root = write_kitti(tmp_path / "raw"), tmp_path / "training"
    for name in ("image_02", "image_03"):
        shutil.copytree(drive / name / "data", root / name / "0007")
    for name, text in {
        "oxts": "\n".join(path.read_text() for path in sorted((drive / "oxts/data").iterdir())),
        "calib": sequence_calibration(
            "R_rect 1 0 0 0 1 0 0 0 1",
            "Tr_velo_cam 0 -1 0 0 0 0 -1 -0.08 1 0 0 -0.27",
            "Tr_imu_velo 1 0 0 -0.8 0 1 0 0.3 0 0 1 -0.8",
        ),
    }.items():
        (root / name).mkdir()
        (root / name / "0007.txt").write_text(text)
    values, expected = read(tmp_path / given), read(drive)
    assert values[topics.TF_STATIC][0].transforms == expected[topics.TF_STATIC][0].transforms
    assert values[topics.RIGHT_INFO] == expected[topics.RIGHT_INFO]
    assert [fix.stamp_ns for fix in values[topics.FIX]] == [frame.stamp_ns for frame in values[topics.LEFT]]


def test_the_odometry_layout_has_its_own_times_and_no_imu(tmp_path):
    drive, sequence = write_kitti(tmp_path / "raw", cameras=("00", "01")), tmp_path / "dataset/sequences/04"
    for n in (0, 1):
        shutil.copytree(drive / f"image_0{n}/data", sequence / f"image_{n}")
    (sequence / "times.txt").write_text("0.000000e+00\n1.040000e-01\n2.080000e-01\n3.130000e-01\n")
    (sequence / "calib.txt").write_text(sequence_calibration())
    values = read(tmp_path / "dataset")
    assert np.diff([frame.stamp_ns for frame in values[topics.RIGHT]]).tolist() == [104e6, 104e6, 105e6]
    assert not values[topics.IMU]
    (sequence / "calib.txt").write_text(sequence_calibration().replace("32", "620"))
    with pytest.raises(InputError, match="for images of about 1240x32"):
        open_recording(sequence)


@pytest.mark.parametrize("stream", ["image_03", "oxts"])
@pytest.mark.parametrize(
    ("line", "stamp"),
    [(3, "2020-01-01 12:01:00.0"), (3, "1969-12-31 00:00:00.0"), (0, "1999-01-01 00:00:00.0"), (3, "torn")],
)
def test_one_wild_stamp_costs_only_its_sample(tmp_path, stream, line, stamp):
    drive = write_kitti(tmp_path, frames=12, oxts=12)
    lines = (drive / stream / "timestamps.txt").read_text().splitlines()
    (drive / stream / "timestamps.txt").write_text("\n".join([*lines[:line], stamp, *lines[line + 1 :]]))
    values = read(drive)
    assert len(values[topics.RIGHT]) + len(values[topics.IMU]) == 23
    stamps = [value.stamp_ns for _, value in open_recording(drive).samples() if not isinstance(value, Skipped)]
    assert stamps == sorted(stamps)
    assert stamps[-1] - stamps[0] == 1.1e9


def test_real_mounts_agree_with_the_published_layout_of_the_car(kitti_drive):
    mounts = Mounts()
    mounts.add(next(open_recording(kitti_drive("0005")).samples())[1])
    left, right = mounts.pose(LEFT_FRAME), mounts.pose(RIGHT_FRAME)
    assert left[:3, 3] == pytest.approx([0.81 + 0.27, 0.06, 1.65], abs=0.03)
    assert np.linalg.norm(left[:3, 3] - right[:3, 3]) == pytest.approx(0.54, abs=0.01)
    assert left[:3, 2] == pytest.approx([1, 0, 0], abs=0.02)
