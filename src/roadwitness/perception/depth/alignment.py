"""Whether a stereo pair still fits its calibration: a point must lie on the same row of both rectified images."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from roadwitness.perception.depth.flow import follow, grid_corners
from roadwitness.values import Array

WORKING_WIDTH = 640
CELLS = (20, 8)
MIN_MATCHES = 20
MIN_SIGMA_PX = 0.05
FIT_ROUNDS = 8
FAR_QUANTILE = 0.1


class Misalignment(NamedTuple):
    """How the right camera is off, as angles."""

    vertical_rad: float
    """Between the rows of a typical point."""
    yaw_rad: float
    yaw_sigma_rad: float
    beyond_infinity_rad: float
    """How far the disparity of the most distant points lies below zero."""


class Matches(NamedTuple):
    """Points that both rectified images show, in the pixels of `image`, which is the left one shrunk."""

    image: Array
    shrink: int
    left: Array
    right: Array
    intrinsics: Array
    centre_shift_px: float

    @property
    def pixel_rad(self) -> float:
        return self.shrink / float(self.intrinsics[0, 0])

    def pixels(self, points: Array) -> Array:
        """At full size."""
        return (points + 0.5) * self.shrink - 0.5

    def tangents(self) -> tuple[Array, Array]:
        """Right and down, for each camera."""
        centre, focal_px = self.intrinsics[:2, 2], self.intrinsics[0, 0]
        left, right = self.pixels(self.left) - centre, self.pixels(self.right) - centre + (self.centre_shift_px, 0)
        return left / focal_px, right / focal_px


def shrunk(image: Array) -> tuple[Array, int]:
    shrink = max(1, round(image.shape[1] / WORKING_WIDTH))
    return cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA), shrink


def match_points(left: Array, right: Array, intrinsics: Array, centre_shift_px: float) -> Matches | None:
    """None when the images have too little texture."""
    if left.shape != right.shape:
        return None
    (a, shrink), (b, _) = shrunk(left), shrunk(right)
    (mean_a, spread_a), (mean_b, spread_b) = (np.ravel(cv2.meanStdDev(image)).tolist() for image in (a, b))
    gain = spread_a / max(spread_b, 1.0)
    b = cv2.addWeighted(b, gain, b, 0, mean_a - gain * mean_b)  # Each camera sets its own exposure.
    seen = follow(a, b, grid_corners(a, CELLS))
    return Matches(a, shrink, *seen, intrinsics, centre_shift_px) if len(seen[0]) >= MIN_MATCHES else None


def measure_misalignment(matches: Matches, bias_rad: Array) -> Misalignment:
    """Yaw adds the same amount to every disparity, which no match along a row can notice.

    But it also tilts the rows apart towards the image's corners, by the yaw times both coordinates, and that is what
    is fitted here. `bias_rad` is what is already being added to each point's disparity.
    """
    (x, y), (right_x, right_y) = (points.T for points in matches.tangents())
    disparity, rise = x - right_x, right_y - y
    # Yaw, pitch, roll, focal length, and the right camera lying lower or further ahead, as it does when it is late.
    terms = np.column_stack([right_x * y, 1 + y * y, right_x, y, disparity, y * disparity])
    residual, floor = rise - np.median(rise), MIN_SIGMA_PX * matches.pixel_rad
    for _ in range(FIT_ROUNDS):
        sigma = max(1.48 * float(np.sort(np.abs(residual))[len(residual) // 2]), floor)
        weights = 1 / (1 + (residual / (2 * sigma)) ** 2) ** 2
        inverse = np.linalg.inv((terms.T * weights) @ terms + 1e-9 * np.eye(6))
        solution = inverse @ (terms.T @ (weights * rise))
        residual = rise - terms @ solution
    good = np.abs(residual) < 3 * sigma
    return Misalignment(
        float(np.sqrt(np.mean((terms[good] @ solution) ** 2))),
        float(solution[0]),
        sigma * math.sqrt(inverse[0, 0]),
        -float(np.quantile((disparity + bias_rad)[good], FAR_QUANTILE)),
    )
