import math

import numpy as np
import pytest
from helpers import run_stages, write_kitti

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.offline import OfflineRunner
from roadwitness.recordings.kitti import KittiDrive
from roadwitness.values.frames import Mounts
from roadwitness.values.sensors import LEFT_FRAME, RIGHT_FRAME


def read(path):
    return run_stages([], KittiDrive(path).samples())


def skipped(path):
    runner, reasons, numbers = OfflineRunner([]), [], []
    runner.on_skip = lambda _, sample: reasons.append(sample.reason)
    runner.bus.listen(lambda _, frame: numbers.append(frame.number), topics.LEFT)
    runner.run(KittiDrive(path).samples())
    return reasons, numbers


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


@pytest.mark.parametrize("text", ["", "1 2 3", "nan " * 30, "words " * 30])
def test_a_corrupt_oxts_record_is_named(tmp_path, text):
    drive = write_kitti(tmp_path)
    (drive / "oxts/data/0000000002.txt").write_text(text)
    assert ["0000000002.txt" in reason for reason in skipped(drive)[0]] == [True]


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("../calib_cam_to_cam.txt", None, "calib_cam_to_cam.txt: No such file"),
        ("../calib_cam_to_cam.txt", ("P_rect_03", "Q"), "no line for P_rect_03"),
        ("../calib_cam_to_cam.txt", ("50 0 32", "50 x 32"), "P_rect_02 should hold 12 numbers"),
        ("../calib_cam_to_cam.txt", ("64 32", "640 320"), "is for images of 640x320.*are 64x32"),
        ("image_03/timestamps.txt", None, "image_03/timestamps.txt: No such file"),
        ("oxts/timestamps.txt", ("12:00:00.2", "noon"), "oxts/timestamps.txt, line 3"),
    ],
)
def test_a_bad_calibration_or_timestamp_file_is_named(tmp_path, name, edit, message):
    drive = write_kitti(tmp_path)
    path = drive / name
    path.write_text(path.read_text().replace(*edit)) if edit else path.unlink()
    with pytest.raises(InputError, match=message):
        KittiDrive(drive)


def test_the_days_folder_points_to_its_drives(tmp_path):
    write_kitti(tmp_path)
    with pytest.raises(InputError, match="such as 2020_01_01_drive_0001_sync"):
        KittiDrive(tmp_path)


def test_real_mounts_agree_with_the_published_layout_of_the_car(kitti_drive):
    mounts = Mounts()
    mounts.add(next(KittiDrive(kitti_drive("0005")).samples())[1])
    left, right = mounts.pose(LEFT_FRAME), mounts.pose(RIGHT_FRAME)
    assert left[:3, 3] == pytest.approx([0.81 + 0.27, 0.06, 1.65], abs=0.03)
    assert np.linalg.norm(left[:3, 3] - right[:3, 3]) == pytest.approx(0.54, abs=0.01)
    assert left[:3, 2] == pytest.approx([1, 0, 0], abs=0.02)
