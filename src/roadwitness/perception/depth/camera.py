"""A camera on the vehicle: rectification, and directions in the vehicle's axes."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np

from roadwitness.errors import InputError
from roadwitness.values import Array
from roadwitness.values.objects import Viewpoint
from roadwitness.values.sensors import CameraInfo

DISTORTION_MODELS = ("", "plumb_bob", "rational_polynomial", "equidistant")


class Rectifier:
    """From the input image to the ideal pinhole image that CameraInfo's P describes."""

    def __init__(self, info: CameraInfo) -> None:
        if info.distortion_model not in DISTORTION_MODELS:
            raise InputError(f"The calibration of {info.frame_id} has the unknown model {info.distortion_model!r}.")
        self.info = info
        self.intrinsics = np.reshape(info.p, (3, 4))[:, :3]
        self.rotation = np.reshape(info.r, (3, 3))
        self.focal_px = info.p[0]
        self._k = np.reshape(info.k, (3, 3))
        self._fisheye = info.distortion_model == "equidistant"
        self._d = np.array(info.d[:4] if self._fisheye else info.d, float)
        same = np.allclose(self._k, self.intrinsics) and np.allclose(self.rotation, np.eye(3))
        self._ideal = same and not self._fisheye and not any(info.d)

    @cached_property
    def _maps(self) -> tuple[Array, Array]:
        build = cv2.fisheye.initUndistortRectifyMap if self._fisheye else cv2.initUndistortRectifyMap
        return build(
            self._k, self._d, self.rotation, self.intrinsics, (self.info.width, self.info.height), cv2.CV_16SC2
        )

    def grey(self, pixels: Array) -> Array:
        grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 else pixels
        return grey if self._ideal else cv2.remap(grey, *self._maps, cv2.INTER_LINEAR)

    def boxes(self, boxes: Array) -> Array:
        """Boxes in the rectified image, each through the middles of its four edges."""
        if self._ideal or not len(boxes):
            return boxes
        left, top, right, bottom = boxes.T
        x, y = (left + right) / 2, (top + bottom) / 2
        points = np.stack([left, y, x, top, right, y, x, bottom], axis=1).reshape(-1, 1, 2)
        return self._undistort(points, R=self.rotation, P=self.intrinsics).reshape(-1, 8)[:, [0, 3, 4, 7]]

    def tangents(self, points: Array) -> Array:
        """For points of the input image: how far right and down they look, in the camera's own optical frame."""
        return self._undistort(points.reshape(-1, 1, 2)).reshape(-1, 2)

    def _undistort(self, points: Array, **target: Any) -> Array:
        undistort = cv2.fisheye.undistortPoints if self._fisheye else cv2.undistortPoints
        return undistort(points, self._k, self._d, **target)


class Camera(Rectifier):
    def __init__(self, info: CameraInfo, pose: Array) -> None:
        """`pose` is that of the camera's optical frame in base_link."""
        super().__init__(info)
        self._to_vehicle = pose[:3, :3] @ self.rotation.T @ np.linalg.inv(self.intrinsics)
        column, row, depth = self._k @ pose[0, :3]
        x, y, z = pose[:3, 3].tolist()
        self.viewpoint = Viewpoint(x, y, z, info.k[0], column / depth, row / depth, info.width, info.height)

    def directions(self, boxes: Array) -> tuple[Array, Array]:
        """For rectified boxes: the tangents of their edges, and the metres forward per metre of optical depth.

        The tangents are sideways (left positive) for the left and right edges, and upward for the top and bottom.
        """
        left, top, right, bottom = boxes.T
        x, y = (left + right) / 2, (top + bottom) / 2
        points = np.array([[left, x, right, x], [y, top, y, bottom], np.ones((4, len(boxes)))])
        forward, sideways, up = np.tensordot(self._to_vehicle, points, 1)
        forward = np.maximum(forward, 0.05)
        return (np.array([sideways[0], up[1], sideways[2], up[3]]) / forward).T, forward.mean(axis=0)
