import cv2
import numpy as np
import pytest
from helpers import roadwitness, write_video
from known_rigs import BARREL, BASELINE_M, LEFT_K, RIGHT_TURN, SQUARE_M, left_and_right, range_errors, shoot

from roadwitness.calibration.board import Board, same_way_round
from roadwitness.calibration.jobs import camera_job, stereo_job
from roadwitness.drivers.mounts import MountsParams, given_mounts
from roadwitness.errors import InputError
from roadwitness.perception.depth.info_file import read_info, read_pair
from roadwitness.values.frames import to_pose

BOARD, PLAIN = Board(9, 6, SQUARE_M), {"fisheye": False, "force": False}
CAMERAS = left_and_right()


def save(folder, pictures):
    folder.mkdir()
    for n, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"board{n}.jpg"), picture)
    return folder


@pytest.fixture(scope="module")
def pairs():
    return shoot(CAMERAS)


def written(folder):
    return read_pair(str(folder / "left.yaml"), str(folder / "right.yaml"))


def test_a_lens_is_recovered_from_a_video_and_never_overwritten_unasked(pairs, tmp_path):
    video = write_video(tmp_path / "board.mp4", [np.dstack([picture] * 3) for picture in pairs[0] for _ in range(2)])
    command = ("calibrate", "camera", video, "--board", "9x6", "--out", tmp_path / "new/camera.yaml")
    assert "over 14 views" in roadwitness(*command).stdout
    info = read_info(tmp_path / "new/camera.yaml", "")
    assert np.reshape(info.k, (3, 3)) == pytest.approx(LEFT_K, abs=1.5)
    assert info.d == pytest.approx(BARREL, abs=0.01)
    again = roadwitness(*command)
    assert (again.returncode, "exists. --force" in again.stderr) == (2, True)


def test_a_rig_is_recovered_although_the_board_moved_within_two_pairs(pairs, tmp_path):
    right = [np.roll(picture, 6 * (n in (3, 9)), axis=0) for n, picture in enumerate(pairs[1])]
    folders = save(tmp_path / "left", pairs[0]), save(tmp_path / "right", right)
    done = roadwitness("calibrate", "stereo", *folders, "--board", "9x6", "--square-mm", 60, "--out", tmp_path)
    assert "over 12 pairs" in done.stdout
    assert np.abs(range_errors(CAMERAS, written(tmp_path), 20)).max() < 0.04
    files = {f"{side}_calibration": str(tmp_path / f"{side}.yaml") for side in ("left", "right")}
    (right_camera,) = map(to_pose, given_mounts(MountsParams(**files)))
    assert right_camera[:3, 3] == pytest.approx(CAMERAS[1].place_m, abs=0.002)
    assert right_camera[:3, :3] == pytest.approx(RIGHT_TURN, abs=0.003)


@pytest.mark.parametrize("fisheye", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_side_by_side_pictures_give_the_baseline(tmp_path, fisheye):
    cameras = left_and_right(fisheye)
    folder = save(tmp_path / "both", map(np.hstack, zip(*shoot(cameras), strict=True)))
    stereo_job(folder, None, BOARD, tmp_path, fisheye=fisheye, force=False)
    _, right = written(tmp_path)
    assert -right.p[3] / right.p[0] == pytest.approx(BASELINE_M, rel=0.005)
    assert np.abs(range_errors(cameras, written(tmp_path), 10)).max() < 0.04


def test_corners_counted_from_the_other_end_are_turned_round():
    corners = Board(5, 5).points_m[:, :2].reshape(5, 5, 2)
    assert all(np.array_equal(same_way_round(np.rot90(corners, n) + 40, corners), corners + 40) for n in range(4))


def test_pictures_that_cannot_give_a_lens_are_refused_with_the_cause(pairs, tmp_path):
    cases = {
        "try --board 9x6": (Board(10, 7), pairs[0][:3]),
        "in 0 of 9 pictures": (BOARD, [picture[:, :40] for picture in pairs[0][:9]]),
        "only 1 different poses": (BOARD, pairs[0][:1] * 10),
        "always faces the same way": (BOARD, shoot(CAMERAS[:1], 10, tilt_rad=0)[0]),
    }
    for n, (message, (board, pictures)) in enumerate(cases.items()):
        with pytest.raises(InputError, match=message):
            camera_job(save(tmp_path / str(n), pictures), board, tmp_path / "camera.yaml", **PLAIN)
    assert not (tmp_path / "camera.yaml").exists()


def test_swapped_unpaired_and_identical_cameras_are_refused_with_the_cause(pairs, tmp_path):
    left, right = save(tmp_path / "left", pairs[0]), save(tmp_path / "right", pairs[1])
    cases = {
        "Swap the two": (right, left),
        "Are they two": (left, left),
        "They pair in order": (left, save(tmp_path / "fewer", pairs[1][1:])),
        "taken at the same moment": (left, save(tmp_path / "shifted", pairs[1][1:] + pairs[1][:1])),
    }
    for message, sources in cases.items():
        with pytest.raises(InputError, match=message):
            stereo_job(*sources, BOARD, tmp_path / "rig", **PLAIN)
    assert not (tmp_path / "rig").exists()
