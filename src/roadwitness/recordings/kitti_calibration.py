"""KITTI's calibration files as CameraInfo and static transforms."""

from pathlib import Path

import numpy as np

from roadwitness.errors import InputError
from roadwitness.recordings.files import read_text
from roadwitness.values import Array
from roadwitness.values.frames import pose_matrix
from roadwitness.values.sensors import CameraInfo

# The recording car, a VW Passat (Geiger et al. 2013, figure 3). base_link lies on the road below the OXTS unit,
# which is at the rear axle, and on the centre line, where the lidar is.
IMU_HEIGHT_M = 0.93
VEHICLE = {"width_m": 1.82, "front_m": 3.6}


class CalibrationFile:
    """Lines of `key: numbers`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        rows = (line.partition(":") for line in read_text(path).splitlines())
        self._rows = {key.strip().lower(): numbers for key, _, numbers in rows}

    def matrix(self, key: str, *shape: int) -> Array:
        if key.lower() not in self._rows:
            raise InputError(f"{self.path} has no line for {key}.")
        try:
            return np.asarray_chkfinite(self._rows[key.lower()].split(), float).reshape(shape)
        except ValueError as error:
            raise InputError(f"{self.path}: {key} should hold {np.prod(shape)} numbers ({error}).") from error

    def pose(self) -> Array:
        return pose_matrix(self.matrix("R", 3, 3), self.matrix("T", 3))


class KittiCalibration:
    """The three files that a day's drives share. Cameras are named as KITTI does, `00` to `03`."""

    def __init__(self, drive: Path) -> None:
        places = (drive.parent, drive, drive.resolve().parent)  # The last for `.`, or a link to a drive.
        folder = next((place for place in places if (place / "calib_cam_to_cam.txt").exists()), places[0])
        self._cameras = CalibrationFile(folder / "calib_cam_to_cam.txt")
        lidar_from_imu = CalibrationFile(folder / "calib_imu_to_velo.txt").pose()
        first_camera_from_lidar = CalibrationFile(folder / "calib_velo_to_cam.txt").pose()
        self.imu_pose = pose_matrix(np.eye(3), (0.0, lidar_from_imu[1, 3], IMU_HEIGHT_M))
        try:
            self._first_camera_pose = self.imu_pose @ np.linalg.inv(first_camera_from_lidar @ lidar_from_imu)
        except np.linalg.LinAlgError as error:
            raise InputError(
                f"{folder}: R in calib_velo_to_cam.txt or calib_imu_to_velo.txt is no rotation."
            ) from error

    def camera(self, name: str, left: str, frame_id: str, size: tuple[int, int]) -> tuple[CameraInfo, Array]:
        """A camera's calibration, with its baseline measured from `left`, and its pose in base_link.

        The image size tells a rectified (`_sync`) drive from an unrectified (`_extract`) one.
        """
        file = self._cameras
        projection = file.matrix(f"P_rect_{name}", 3, 4)
        if min(projection[0, 0], projection[1, 1], projection[2, 2]) <= 0:
            raise InputError(f"{file.path}: P_rect_{name} has no positive focal length.")
        offset_m = np.linalg.solve(projection[:, :3], projection[:, 3])
        pose = self._first_camera_pose @ pose_matrix(file.matrix("R_rect_00", 3, 3).T, (0, 0, 0))
        pose = pose @ pose_matrix(np.eye(3), -offset_m)
        projection[:, 3] = (projection[0, 3] - file.matrix(f"P_rect_{left}", 3, 4)[0, 3], 0.0, 0.0)
        p = tuple(projection.ravel().tolist())

        rectified, raw = (tuple(map(round, file.matrix(f"{key}_{name}", 2).tolist())) for key in ("S_rect", "S"))
        if size == rectified:
            return CameraInfo(0, frame_id, *size, k=tuple(projection[:, :3].ravel().tolist()), p=p), pose
        if size != raw:
            raise InputError(
                f"{file.path} is for images of {rectified[0]}x{rectified[1]} or {raw[0]}x{raw[1]}, "
                f"but those in image_{name} are {size[0]}x{size[1]}."
            )
        k, r, d = (file.matrix(f"{key}_{name}", count) for key, count in (("K", 9), ("R_rect", 9), ("D", 5)))
        info = CameraInfo(0, frame_id, *size, k=tuple(k.tolist()), p=p, r=tuple(r.tolist()), d=tuple(d.tolist()))
        return info, pose @ pose_matrix(r.reshape(3, 3), (0, 0, 0))
