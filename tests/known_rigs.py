"""Checkerboards as a camera with a known lens sees them, and drives as a crooked camera does."""

import heapq
from dataclasses import replace

import cv2
import numpy as np

from roadwitness.graph import topics
from roadwitness.perception.depth.camera import Rectifier
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.render import Renderer
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import Actor, Scenario, Script, Shift, SpeedChange
from roadwitness.values import nanoseconds
from roadwitness.values.frames import OPTICAL_AXES, from_degrees
from roadwitness.values.sensors import LEFT_FRAME, CameraInfo, Frame

SIZE = (640, 480)
SQUARE_M, BASELINE_M = 0.06, 0.2
LEFT_K = np.array([[520.0, 0, 326], [0, 521, 234], [0, 0, 1]])
RIGHT_K = np.array([[528.0, 0, 311], [0, 528, 245], [0, 0, 1]])
FISHEYE_K = np.array([[290.0, 0, 323], [0, 290, 238], [0, 0, 1]])
BARREL, FISHEYE_D = np.array([-0.22, 0.06, 0.001, -0.001, 0]), np.array([-0.04, 0.01, 0, 0])
RIGHT_TURN = cv2.Rodrigues(np.radians([0.7, -1.2, 0.9]))[0]


class BoardCamera:
    """`rotation` and `place_m` are its pose in the left camera's optical frame. The board has 9x6 inner corners."""

    def __init__(self, k, d=BARREL, rotation=None, place_m=(0, 0, 0)):
        self.k, self.d, self.place_m = k, d, np.array(place_m, float)
        self.rotation = np.eye(3) if rotation is None else rotation
        self._fisheye = len(d) == 4
        grid = np.dstack(np.meshgrid(*map(np.arange, SIZE))).reshape(-1, 1, 2).astype(float)
        tangents = cv2.fisheye.undistortPoints(grid, k, d) if self._fisheye else cv2.undistortPoints(grid, k, d)
        self._tangents = tangents.reshape(SIZE[1], SIZE[0], 2).astype(np.float32)

    def project(self, points_m):
        own = ((points_m - self.place_m) @ self.rotation)[:, None]
        project = cv2.fisheye.projectPoints if self._fisheye else cv2.projectPoints
        return project(own, np.zeros(3), np.zeros(3), self.k, self.d)[0].reshape(-1, 2)

    def picture(self, pose, rng):
        turn, middle_m = pose
        plane = self.rotation.T @ np.column_stack([turn[:, :2] * SQUARE_M, middle_m - self.place_m])
        x, y = cv2.perspectiveTransform(self._tangents, np.linalg.inv(plane)).transpose(2, 0, 1)
        squares = np.tanh(5 * np.sin(np.pi * x)) * np.tanh(5 * np.cos(np.pi * y))
        light = np.where((abs(x) < 5) & (abs(y) < 3.5), squares, np.where((abs(x) < 6) & (abs(y) < 4.5), 1, -0.2))
        return np.clip(125 + 90 * light + 2 * rng.standard_normal(x.shape, np.float32), 0, 255).astype(np.uint8)


def left_and_right(fisheye=False):
    lenses = [(FISHEYE_K, FISHEYE_D)] * 2 if fisheye else [(LEFT_K, BARREL), (RIGHT_K, BARREL)]
    return BoardCamera(*lenses[0]), BoardCamera(*lenses[1], RIGHT_TURN, (BASELINE_M, 0.002, -0.003))


def shoot(cameras, count=14, seed=0, tilt_rad=0.55):
    """Each camera's pictures of the same boards."""
    rng = np.random.default_rng(seed)
    poses = list(_board_poses(cameras, count, rng, tilt_rad))
    return [[camera.picture(pose, rng) for pose in poses] for camera in cameras]


def _board_poses(cameras, count, rng, tilt_rad):
    """Rotations and places at which every camera sees the whole board."""
    outline_m = SQUARE_M * np.array([(x, y, 0) for x in (-5.5, 5.5) for y in (-4, 4)])
    while count:
        turn = cv2.Rodrigues(rng.uniform(-1, 1, 3) * (tilt_rad, tilt_rad, 0.3))[0]
        middle_m = np.array([*rng.uniform(-0.5, 0.5, 2), 1]) * rng.uniform(0.8, 1.5) * cameras[0].k[0, 0] / 520
        seen = np.array([camera.project(outline_m @ turn.T + middle_m) for camera in cameras])
        if ((seen > 0) & (seen < SIZE)).all():
            count -= 1
            yield turn, middle_m


def range_errors(cameras, infos, range_m):
    """The relative error of stereo with this calibration, for points to the left, ahead and to the right."""
    points_m = range_m * np.array([(x, 0, 1) for x in (-0.4, 0, 0.4)])
    left, right = (
        Rectifier(info).boxes(np.tile(camera.project(points_m), 2)) for camera, info in zip(cameras, infos, strict=True)
    )
    return -infos[1].p[3] / (left - right)[:, 0] / (points_m @ infos[0].r[6:]) - 1


def mount_error_deg(found, true_turn_rad):
    rotation = from_degrees(*(found[f"imu_{axis}_deg"] for axis in ("roll", "pitch", "yaw")))
    return np.degrees(np.linalg.norm(cv2.Rodrigues(rotation.T @ cv2.Rodrigues(np.array(true_turn_rad, float))[0])[0]))


SIMULATED_IMU_LAG_S = 0.02  # It reads the mean of the five latest steps of 10 ms.
TOWN = Scenario(
    "town",
    60,
    Script(
        speed_m_s=10,
        changes=tuple(SpeedChange(at_s, to_m_s, 2) for at_s, to_m_s in ((3, 5), (8, 12), (28, 0), (37, 11))),
        shifts=(Shift(13, 3, 1.5), Shift(48, 3, -1.5)),
    ),
    (Actor("car", Script(30, 0, 11)),),
    bends=((160, 0.015), (200, 0), (330, -0.02), (365, 0)),
)


def crooked_drive(pitch_deg, yaw_deg, imu_turn_rad, delay_s, seed=0, filmed_s=60):
    """TOWN from a camera that is turned, with an IMU that is turned and stamps late. No mount is told."""
    rig = Rig(width=720, height=400, fov_deg=85, baseline_m=0, imu_turn_rad=imu_turn_rad, imu_mount_known=False)
    drive, info = SimulatedDrive(TOWN, rig, seed=seed), CameraInfo.pinhole(LEFT_FRAME, 560, 240, 70)
    turn = OPTICAL_AXES.T @ from_degrees(0, pitch_deg, yaw_deg) @ OPTICAL_AXES
    warp = np.reshape(info.k, (3, 3)) @ turn.T @ np.linalg.inv(np.reshape(rig.camera_info(LEFT_FRAME).k, (3, 3)))

    def frames():
        renderer = Renderer(drive.world, rig, seed)
        for n in range(10 * filmed_s):
            stamp_ns = drive.start_ns + nanoseconds(n / 10)
            yield topics.LEFT_INFO, replace(info, stamp_ns=stamp_ns)
            pixels = cv2.warpPerspective(renderer.render(n / 10), warp, (info.width, info.height))
            yield topics.LEFT, Frame(stamp_ns, LEFT_FRAME, pixels, b"")

    sensors = [
        (topic, replace(value, stamp_ns=value.stamp_ns + nanoseconds(delay_s) * (topic is topics.IMU)))
        for topic, value in drive.samples()
        if topic in (topics.IMU, topics.FIX, topics.VELOCITY)
    ]

    def stamp(sample):
        return sample[1].stamp_ns

    return heapq.merge(sorted(sensors, key=stamp), frames(), key=stamp)
