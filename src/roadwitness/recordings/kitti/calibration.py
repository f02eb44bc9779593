"""KITTI's calibration files as CameraInfo and static transforms."""

import re
from dataclasses import dataclass

import numpy as np

from roadwitness.errors import InputError
from roadwitness.recordings.files import Place, read_text
from roadwitness.recordings.images import Size
from roadwitness.values import Array
from roadwitness.values.frames import OPTICAL_AXES, pose_matrix
from roadwitness.values.sensors import CameraInfo

# The recording car, a VW Passat (Geiger et al. 2013, figure 3). base_link lies on the road below the OXTS unit,
# which is at the rear axle, and on the centre line, where the lidar is.
IMU_PLACE_M = (0.0, 0.32, 0.93)
FIRST_CAMERA_PLACE_M = (1.08, 0.0, 1.65)
VEHICLE = {"width_m": 1.82, "front_m": 3.6}
RAW_FILES = ("calib_cam_to_cam.txt", "calib_imu_to_velo.txt", "calib_velo_to_cam.txt")
NOWHERE = (0.0, 0.0, 0.0)


class CalibrationFile:
    """Lines of a key and its numbers."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self._rows = {key.lower(): numbers for key, numbers in re.findall(r"(?m)^\s*(\w+)\s*:?(.*)", read_text(place))}

    def has(self, *keys: str) -> bool:
        return any(key.lower() in self._rows for key in keys)

    def matrix(self, keys: str, *shape: int) -> Array:
        """`keys` are the names that the line may have, separated by spaces."""
        key = next(filter(self.has, keys.split()), None)
        if key is None:
            raise InputError(f"{self.place} has no line for {keys.split()[0]}.")
        try:
            return np.asarray_chkfinite(self._rows[key.lower()].split(), float).reshape(shape)
        except ValueError as error:
            raise InputError(f"{self.place}: {key} should hold {np.prod(shape)} numbers ({error}).") from error

    def pose(self, rotation: Array, translation_m: Array | tuple[float, ...] = NOWHERE) -> Array:
        if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01):
            raise InputError(f"{self.place} holds a matrix that should be a rotation and is not.")
        return pose_matrix(rotation, translation_m)


@dataclass(frozen=True)
class KittiCalibration:
    """Cameras are numbered 0 to 3, as KITTI does."""

    file: CalibrationFile
    imu_pose: Array
    rectified_pose: Array
    """Of the first camera once rectified, in base_link."""

    @classmethod
    def of_raw(cls, folder: Place) -> "KittiCalibration":
        """From the three files that a day's drives share."""
        cameras, *links = (CalibrationFile(folder / name) for name in RAW_FILES)
        imu, lidar = (file.pose(file.matrix("R", 3, 3), file.matrix("T", 3)) for file in links)
        return cls._chained(cameras, imu, lidar, cameras.pose(cameras.matrix("R_rect_00", 3, 3)))

    @classmethod
    def of_sequence(cls, place: Place) -> "KittiCalibration":
        """From a tracking or odometry sequence's one file. Odometry's has no IMU, so the car's layout stands in."""
        file = CalibrationFile(place)
        if not file.has("Tr_imu_velo", "Tr_imu_to_velo"):
            return cls(file, pose_matrix(np.eye(3), IMU_PLACE_M), pose_matrix(OPTICAL_AXES, FIRST_CAMERA_PLACE_M))
        links = (file.matrix(keys, 3, 4) for keys in ("Tr_imu_velo Tr_imu_to_velo", "Tr_velo_cam Tr_velo_to_cam"))
        imu, lidar = (file.pose(link[:, :3], link[:, 3]) for link in links)
        return cls._chained(file, imu, lidar, file.pose(file.matrix("R_rect R0_rect", 3, 3)))

    @classmethod
    def _chained(
        cls, file: CalibrationFile, imu_to_lidar: Array, lidar_to_camera: Array, rectify: Array
    ) -> "KittiCalibration":
        imu_pose = pose_matrix(np.eye(3), IMU_PLACE_M)
        return cls(file, imu_pose, imu_pose @ np.linalg.inv(rectify @ lidar_to_camera @ imu_to_lidar))

    def _projection(self, camera: int) -> Array:
        projection = self.file.matrix(f"P_rect_{camera:02} P{camera}", 3, 4)
        if min(projection[0, 0], projection[1, 1], projection[2, 2]) <= 0:
            raise InputError(f"{self.file.place}: the projection of camera {camera} has no positive focal length.")
        return projection

    def camera(self, camera: int, left: int, frame_id: str, size: Size) -> tuple[CameraInfo, Array]:
        """A camera's calibration, with its baseline measured from `left`, and its pose in base_link.

        The image size tells a rectified (`_sync`) drive from an unrectified (`_extract`) one.
        """
        file, projection = self.file, self._projection(camera)
        pose = self.rectified_pose @ pose_matrix(np.eye(3), -np.linalg.solve(projection[:, :3], projection[:, 3]))
        projection[:, 3] = (projection[0, 3] - self._projection(left)[0, 3], 0.0, 0.0)
        p = tuple(projection.ravel().tolist())
        if file.has(f"S_rect_{camera:02}"):
            rectified, raw = (
                tuple(map(round, file.matrix(f"{key}_{camera:02}", 2).tolist())) for key in ("S_rect", "S")
            )
            if size == raw != rectified:
                k, r, d = (file.matrix(f"{key}_{camera:02}", n) for key, n in (("K", 9), ("R_rect", 9), ("D", 5)))
                info = CameraInfo(
                    0, frame_id, *size, k=tuple(k.tolist()), p=p, r=tuple(r.tolist()), d=tuple(d.tolist())
                )
                return info, pose @ file.pose(r.reshape(3, 3))
            fits, meant = size == rectified, f"{rectified[0]}x{rectified[1]} or {raw[0]}x{raw[1]}"
        else:  # The file gives no size, but its principal point lies near the middle of the image that it is for.
            fits = bool((np.abs(2 * projection[:2, 2] / size - 1) < 0.12).all())
            meant = f"about {2 * projection[0, 2]:.0f}x{2 * projection[1, 2]:.0f}"
        if not fits:
            raise InputError(
                f"{file.place} is for images of {meant}, but those of camera {camera} are {size[0]}x{size[1]}."
            )
        return CameraInfo(0, frame_id, *size, k=tuple(projection[:, :3].ravel().tolist()), p=p), pose
