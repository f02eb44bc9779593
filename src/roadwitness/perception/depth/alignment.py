"""Whether a stereo pair still fits its calibration: a point must lie on the same row of both rectified images."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from roadwitness.perception.depth.flow import follow, grid_corners
from roadwitness.values import Array

WORKING_WIDTH = 640
CELLS = (16, 6)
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


def measure_misalignment(left: Array, right: Array, intrinsics: Array, centre_shift_px: float) -> Misalignment | None:
    """None when the images have too little texture.

    Yaw adds the same amount to every disparity, which no match along a row can notice. But it also tilts the rows
    apart towards the image's corners, by the yaw times both coordinates, and that is what is fitted here.
    """
    if left.shape != right.shape:
        return None
    shrink = max(1, round(left.shape[1] / WORKING_WIDTH))
    a, b = (
        cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA) for image in (left, right)
    )
    (mean_a, spread_a), (mean_b, spread_b) = (np.ravel(cv2.meanStdDev(image)).tolist() for image in (a, b))
    gain = spread_a / max(spread_b, 1.0)
    b = cv2.addWeighted(b, gain, b, 0, mean_a - gain * mean_b)  # Each camera sets its own exposure.
    seen = follow(a, b, grid_corners(a, CELLS))
    if len(seen[0]) < MIN_MATCHES:
        return None
    focal_px = intrinsics[0, 0]
    (x, y), (right_x, right_y) = ((((points + 0.5) * shrink - 0.5 - intrinsics[:2, 2]) / focal_px).T for points in seen)
    right_x = right_x + centre_shift_px / focal_px
    disparity, rise = x - right_x, right_y - y
    # Yaw, pitch, roll, focal length, and the right camera lying lower or further ahead, as it does when it is late.
    terms = np.column_stack([right_x * y, 1 + y * y, right_x, y, disparity, y * disparity])
    residual, floor = rise - np.median(rise), MIN_SIGMA_PX * shrink / focal_px
    for _ in range(FIT_ROUNDS):
        sigma = max(1.48 * float(np.median(np.abs(residual))), floor)
        weights = 1 / (1 + (residual / (2 * sigma)) ** 2) ** 2
        inverse = np.linalg.inv((terms.T * weights) @ terms + 1e-9 * np.eye(6))
        solution = inverse @ (terms.T @ (weights * rise))
        residual = rise - terms @ solution
    good = np.abs(residual) < 3 * sigma
    return Misalignment(
        float(np.sqrt(np.mean((terms[good] @ solution) ** 2))),
        float(solution[0]),
        sigma * math.sqrt(inverse[0, 0]),
        -float(np.quantile(disparity[good], FAR_QUANTILE)),
    )
