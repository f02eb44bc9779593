"""One frame's rectified stereo images."""

import math

import numpy as np

from roadwitness.perception.depth.alignment import Matches, match_points
from roadwitness.perception.depth.bias import DisparityBias
from roadwitness.perception.depth.camera import Rectifier
from roadwitness.perception.depth.checks import check_image_size
from roadwitness.perception.depth.footprint import Outlines
from roadwitness.perception.depth.stereo import DENSE_MAX_PX, dense_disparity, object_disparity
from roadwitness.values import Array
from roadwitness.values.sensors import Disparity, Frame

MIN_DOUBTFUL_PX = 5  # Many boxes are faint and far, and for those stereo gains too little for its cost.


class Pair:
    def __init__(
        self, left_camera: Rectifier, left: Frame, right_camera: Rectifier, right: Frame, bias: DisparityBias
    ) -> None:
        check_image_size(right_camera.info, right.size)
        self.images = (left_camera.grey(left.pixels), right_camera.grey(right.pixels))
        self.focal_baseline = left_camera.info.p[3] - right_camera.info.p[3]
        self._camera, self._bias = left_camera, bias
        self._centre_shift_px = left_camera.info.p[2] - right_camera.info.p[2]

    def points(self) -> Matches | None:
        return match_points(*self.images, self._camera.intrinsics, self._centre_shift_px)

    def _correction(self, columns_px: Array) -> tuple[Array, Array]:
        """The pixels to add to disparities in these columns, and their variance."""
        focal_px = self._camera.focal_px
        angle_rad, variance_rad2 = self._bias.correction((columns_px - self._camera.intrinsics[0, 2]) / focal_px)
        return angle_rad * focal_px, variance_rad2 * focal_px**2

    def dense(self, stamp_ns: int) -> Disparity:
        focal_px, pixels = self._camera.focal_px, dense_disparity(*self.images)
        corrected = pixels + self._correction(np.arange(pixels.shape[1]))[0].astype(np.float32)
        pixels = np.where(np.minimum(pixels, corrected) > 0, corrected, np.float32(-1))
        return Disparity(
            stamp_ns, self._camera.info.frame_id, pixels, focal_px, self.focal_baseline / focal_px, DENSE_MAX_PX
        )

    def match(self, seen: Outlines, hides: Array, expected_px: Array, range_m: Array) -> Array:
        """Disparities and their variances, searched for around what the left image alone suggests. NaN where none."""
        found = np.full((2, len(range_m)), math.nan)
        bias_px, bias_px2 = self._correction((seen.boxes[:, 0] + seen.boxes[:, 2]) / 2)
        offset_px = bias_px - self._centre_shift_px
        for i, shift_px in enumerate((expected_px - offset_px).tolist()):
            if (0 if seen.confident[i] else MIN_DOUBTFUL_PX) < shift_px < self._camera.info.width / 3:
                depth_share = seen.sizes[i, 0] / range_m[i]
                found[:, i] = object_disparity(*self.images, seen.boxes[i], shift_px, seen.boxes[hides[i]], depth_share)
        found += (offset_px, bias_px2)
        return np.where(found[0] > 0, found, math.nan)
