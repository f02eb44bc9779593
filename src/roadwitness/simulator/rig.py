"""The simulated vehicle's sensors."""

from dataclasses import dataclass

import cv2
import numpy as np

from roadwitness.values import Array
from roadwitness.values.frames import OPTICAL_AXES, pose_matrix, to_transform
from roadwitness.values.objects import Viewpoint
from roadwitness.values.sensors import BASE_FRAME, IMU_FRAME, LEFT_FRAME, RIGHT_FRAME, CameraInfo, Transform


@dataclass(frozen=True)
class Rig:
    """A rate of 0 leaves that sensor out, and a baseline of 0 the right camera."""

    width: int = 960
    height: int = 352
    fov_deg: float = 66.0
    baseline_m: float = 0.5
    camera_forward_m: float = 1.9
    camera_height_m: float = 1.45
    camera_hz: float = 10.0
    imu_hz: float = 50.0
    gps_hz: float = 5.0
    imu_turn_rad: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """How the IMU is turned in the vehicle, as a rotation vector."""
    imu_mount_known: bool = True
    camera_phase: float = 0.0
    """When the first frame is taken, as a share of the time between frames."""

    def camera_info(self, frame_id: str) -> CameraInfo:
        baseline_m = self.baseline_m if frame_id == RIGHT_FRAME else 0.0
        return CameraInfo.pinhole(frame_id, self.width, self.height, self.fov_deg, baseline_m)

    @property
    def viewpoint(self) -> Viewpoint:
        k = self.camera_info(LEFT_FRAME).k
        return Viewpoint(self.camera_forward_m, 0.0, self.camera_height_m, k[0], k[2], k[5], self.width, self.height)

    @property
    def imu_rotation(self) -> Array:
        return cv2.Rodrigues(np.array(self.imu_turn_rad, float))[0]

    def mounts(self) -> tuple[Transform, ...]:
        poses = {LEFT_FRAME: pose_matrix(OPTICAL_AXES, (self.camera_forward_m, 0.0, self.camera_height_m))}
        if self.baseline_m:
            poses[RIGHT_FRAME] = poses[LEFT_FRAME] @ pose_matrix(np.eye(3), (self.baseline_m, 0.0, 0.0))
        if self.imu_mount_known:
            poses[IMU_FRAME] = pose_matrix(self.imu_rotation, (0.0, 0.0, 0.5))
        return tuple(to_transform(BASE_FRAME, child, pose) for child, pose in poses.items())
