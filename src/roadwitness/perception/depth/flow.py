"""What moved between two images."""

import math
from typing import Any

import cv2
import numpy as np

from roadwitness.values import SECOND_NS, Array
from roadwitness.values.objects import Viewpoint
from roadwitness.values.sensors import Frame

STRIP_SIZE = (192, 40)
STRIP_TANGENTS = (0.45, 0.16, 0.03)  # To each side, above and below the horizon: where the distance is.
WINDOW = cv2.createHanningWindow(STRIP_SIZE, cv2.CV_32F)
MIN_RESPONSE = 0.1
MAX_GAP_S = 0.5
MIN_CORNER = 1e-4
FOLLOW_WINDOW, MAX_RETURN_PX = (11, 11), 0.5
FOLLOW_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)  # Steps, and pixels in a step.


def grid_corners(grey: Array, cells: tuple[int, int]) -> Array:
    """The best corner in each cell of a grid of so many columns and rows, so that no one object has them all."""
    strength = cv2.cornerMinEigenVal(cv2.pyrDown(grey), 3)
    (columns, rows), margin = cells, 3
    height, width = (len(strength) - 2 * margin) // rows, (strength.shape[1] - 2 * margin) // columns
    if min(height, width) < 1:
        return np.zeros((0, 2), np.float32)
    inner = strength[margin : margin + rows * height, margin : margin + columns * width]
    by_cell = inner.reshape(rows, height, columns, width).swapaxes(1, 2).reshape(rows, columns, -1)
    row, column = np.nonzero(by_cell.max(axis=2) > MIN_CORNER)
    y, x = np.divmod(by_cell.argmax(axis=2)[row, column], width)
    return 2 * (np.column_stack([column * width + x, row * height + y]) + margin).astype(np.float32)


def flow(first: Array, second: Array, points: Array, levels: int = 4) -> tuple[Array, Array]:
    """Where optical flow takes points of the first image in the second, and which of them it finds at all."""
    if not len(points):
        return points, np.zeros(0, bool)
    options: dict[str, Any] = {"nextPts": None, "winSize": FOLLOW_WINDOW, "maxLevel": levels, "criteria": FOLLOW_UNTIL}
    there, found, _ = cv2.calcOpticalFlowPyrLK(first, second, points, **options)
    return there, found.ravel() > 0


def follow(first: Array, second: Array, points: Array, levels: int = 4) -> tuple[Array, Array]:
    """Those points of the first image that optical flow finds in the second and back again, and where it does."""
    there, found = flow(first, second, points, levels)
    back, returned = flow(second, first, there, levels)
    good = found & returned & (np.abs(back - points).max(axis=1) < MAX_RETURN_PX)
    return points[good].astype(float), there[good].astype(float)


class FrameChange:
    def __init__(self) -> None:
        self._strip: Array | None = None
        self._stamp_ns = self._changed_ns = 0

    def update(self, frame: Frame, view: Viewpoint) -> tuple[float, float]:
        """How far the camera turned left since the last frame, and for how long the picture has been the same.

        The turn is the sideways shift of the distance, and stands in for a gyro where there is none.
        """
        side, above, below = (view.focal_px * tangent for tangent in STRIP_TANGENTS)
        left, top = max(round(view.ahead_column_px - side), 0), max(round(view.horizon_row_px - above), 0)
        crop = frame.pixels[
            top : max(round(view.horizon_row_px + below), 0), left : max(round(view.ahead_column_px + side), 0)
        ]
        if min(crop.shape[:2]) < 8:
            return math.nan, 0.0
        small = cv2.resize(
            cv2.resize(crop, (2 * STRIP_SIZE[0], 2 * STRIP_SIZE[1])), STRIP_SIZE, interpolation=cv2.INTER_AREA
        )
        strip = (cv2.cvtColor(small, cv2.COLOR_BGR2GRAY) if small.ndim == 3 else small).astype(np.float32)
        earlier, gap_s = self._strip, (frame.stamp_ns - self._stamp_ns) / SECOND_NS
        self._strip, self._stamp_ns = strip, frame.stamp_ns
        if earlier is None or not np.array_equal(earlier, strip):
            self._changed_ns = frame.stamp_ns
        turn_rad = math.nan
        if earlier is not None and gap_s <= MAX_GAP_S:
            (shift_px, _), response = cv2.phaseCorrelate(
                (earlier - earlier.mean()) * WINDOW, (strip - strip.mean()) * WINDOW
            )
            if response >= MIN_RESPONSE:
                turn_rad = shift_px * crop.shape[1] / STRIP_SIZE[0] / view.focal_px
        return turn_rad, (frame.stamp_ns - self._changed_ns) / SECOND_NS
