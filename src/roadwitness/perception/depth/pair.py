"""One frame's rectified stereo images."""

import math

import numpy as np

from roadwitness.perception.depth.alignment import Misalignment, measure_misalignment
from roadwitness.perception.depth.camera import Rectifier
from roadwitness.perception.depth.checks import check_image_size
from roadwitness.perception.depth.footprint import Outlines
from roadwitness.perception.depth.stereo import DENSE_MAX_PX, dense_disparity, object_disparity
from roadwitness.values import Array
from roadwitness.values.sensors import Disparity, Frame


class Pair:
    def __init__(self, left_camera: Rectifier, left: Frame, right_camera: Rectifier, right: Frame) -> None:
        check_image_size(right_camera.info, right.size)
        self.images = (left_camera.grey(left.pixels), right_camera.grey(right.pixels))
        self.focal_baseline = left_camera.info.p[3] - right_camera.info.p[3]
        self._camera = left_camera
        self._centre_shift_px = left_camera.info.p[2] - right_camera.info.p[2]

    def misalignment(self) -> Misalignment | None:
        return measure_misalignment(*self.images, self._camera.intrinsics, self._centre_shift_px)

    def dense(self, stamp_ns: int) -> Disparity:
        focal_px, pixels = self._camera.focal_px, dense_disparity(*self.images)
        return Disparity(
            stamp_ns, self._camera.info.frame_id, pixels, focal_px, self.focal_baseline / focal_px, DENSE_MAX_PX
        )

    def match(self, seen: Outlines, hides: Array, expected_px: Array, range_m: Array) -> Array:
        """Disparities and their variances, searched for around what the left image alone suggests. NaN where none."""
        found = np.full((2, len(range_m)), math.nan)
        for i, shift_px in enumerate((expected_px + self._centre_shift_px).tolist()):
            if 0 < shift_px < self._camera.info.width / 3:
                depth_share = seen.sizes[i, 0] / range_m[i]
                found[:, i] = object_disparity(*self.images, seen.boxes[i], shift_px, seen.boxes[hides[i]], depth_share)
        found[0] -= self._centre_shift_px
        return np.where(found[0] > 0, found, math.nan)
