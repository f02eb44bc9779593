import numpy as np
import pytest
import yaml
from helpers import at, roadwitness, run_stages
from known_rigs import SIMULATED_IMU_LAG_S, crooked_drive, mount_error_deg

from roadwitness.calibration.drive import calibrate_drive
from roadwitness.drivers.mounts import MountsParams, given_mounts
from roadwitness.graph import topics
from roadwitness.perception.depth.stage import DepthParams
from roadwitness.pipeline.settings import from_profile, resolve
from roadwitness.pipeline.stages import build_stages
from roadwitness.values.frames import from_degrees, to_degrees
from roadwitness.values.objects import Detections, View
from roadwitness.values.sensors import GRAVITY_M_S2, LEFT_FRAME, CameraInfo, Imu, Transforms

IMU_TURN_RAD = (2.8, -0.9, 0.4)


def test_a_crooked_camera_and_an_upside_down_late_imu_are_found():
    found = calibrate_drive(crooked_drive(3, -1, IMU_TURN_RAD, 0.12, filmed_s=24), DepthParams()).parameters
    assert (found["camera_pitch_deg"], found["camera_yaw_deg"]) == pytest.approx((3, -1), abs=0.3)
    assert found["imu_delay_s"] == pytest.approx(0.12 + SIMULATED_IMU_LAG_S, abs=0.02)
    assert mount_error_deg(found, IMU_TURN_RAD) < 3


def test_what_a_drive_cannot_tell_is_left_out_and_said():
    findings = calibrate_drive(crooked_drive(0, 0, IMU_TURN_RAD, 0.1, filmed_s=8), DepthParams())
    assert "imu_delay_s" not in findings.parameters  # The first 8 s are straight.
    assert "IMU delay: unknown" in findings.lines[-1]


def test_creeping_in_a_queue_calibrates_nothing(shared, tmp_path):
    done = roadwitness("calibrate", "drive", shared / "data/kitti-lead-car", "--out", tmp_path / "mounts.yaml")
    assert (done.returncode, "Camera: unknown" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_kitti_agrees_with_its_own_calibration(kitti_drive, tmp_path):
    """By its files, the camera looks 0.48 degrees up and 0.06 to the left, and the IMU's axes are the car's."""
    assert roadwitness("calibrate", "drive", kitti_drive("0009"), "--out", tmp_path / "mounts.yaml").returncode == 0
    params = resolve(from_profile(tmp_path / "mounts.yaml"))
    assert (params["depth"].camera_pitch_deg, params["depth"].camera_yaw_deg) == pytest.approx((-0.48, 0.06), abs=0.5)
    assert mount_error_deg(params["ego"].model_dump(), (0, 0, 0)) < 5


@pytest.mark.parametrize("through_tf", [False, True], ids=["as parameters", "through the mounts driver"])
def test_the_stages_use_the_values(tmp_path, through_tf):
    angles = {"camera_pitch_deg": 4, "camera_yaw_deg": -2, "imu_roll_deg": 170, "imu_pitch_deg": 20, "imu_yaw_deg": 90}
    given = {"imu_delay_s": 0.1} | ({} if through_tf else angles)
    (tmp_path / "mounts.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": given}}))
    info, braking = CameraInfo.pinhole(LEFT_FRAME, 641, 481, 90), (-3, 0, GRAVITY_M_S2) @ from_degrees(170, 20, 90)
    samples = [
        *[(topics.TF_STATIC, Transforms(at(0), tuple(given_mounts(MountsParams(**angles)))))] * through_tf,
        (topics.LEFT_INFO, info),
        (topics.DETECTIONS, Detections(at(0), 641, 481, View(), ())),
        *((topics.IMU, Imu(at(0.5 + n / 10), tuple(braking), (0, 0, 0))) for n in range(4)),
    ]
    values = run_stages(build_stages(resolve(from_profile(tmp_path / "mounts.yaml")), with_detector=False), samples)
    view, motion = values[topics.MEASUREMENTS][0].viewpoint, values[topics.MOTION][-1]
    ahead_px = (320, 240) + info.k[0] * np.tan(np.radians([-2, -4]))
    assert (view.ahead_column_px, view.horizon_row_px) == pytest.approx(tuple(ahead_px), abs=0.1)
    assert (motion.stamp_ns, motion.forward_accel_m_s2) == (at(0.7), pytest.approx(-3, abs=0.01))


@pytest.mark.parametrize("angles", [(10, -20, 130), (30, 90, 50), (-100, -90, 0), (180, 0, 0)])
def test_angles_give_back_their_rotation_also_for_a_sensor_on_its_end(angles):
    assert from_degrees(*to_degrees(from_degrees(*angles))) == pytest.approx(from_degrees(*angles), abs=1e-7)


def test_a_mount_that_is_not_given_gets_no_transform():
    assert not list(given_mounts(MountsParams(imu_height_m=1)))
    assert [link.child for link in given_mounts(MountsParams(camera_height_m=1.2))] == [LEFT_FRAME]
