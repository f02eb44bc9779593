"""Steadying the mono range of the vehicles ahead by how their own texture grows between frames.

A detector's box jitters by several percent, which hides a closing speed of 1 m/s. Optical flow inside the box gives
the change of scale to a fraction of a percent, but drifts; the box's range slowly pulls it back.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from roadwitness.perception.boxes import areas, iou
from roadwitness.perception.depth.flow import MAX_GAP_S, follow, grid_corners
from roadwitness.values import Array

MAX_VEHICLES = 2
MIN_WIDTH_PX = 24
PATCH_PX, CELLS, MARGIN = 80, (5, 5), 0.1
MIN_POINTS = 8
SAME_IOU = 0.5
MAX_SCATTER_PX = 0.6
MAX_DISAGREEMENT = math.log(1.35)
MEMORY_S = 4.0


class _Vehicle(NamedTuple):
    box: Array
    patch: Array
    patch_size_px: Array
    """The width and height that the patch has in the image."""
    range_m: float
    height_ratio: float
    age_s: float


def _cut_out(pixels: Array, box: Array) -> tuple[Array, Array]:
    margin = MARGIN * (box[2:] - box[:2])
    left, top, right, bottom = np.maximum([*(box[:2] + margin), *(box[2:] - margin)], 0).astype(int).tolist()
    crop = pixels[top : bottom + 1, left : right + 1]
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY) if crop.ndim == 3 else crop
    double = cv2.resize(grey, (2 * PATCH_PX, 2 * PATCH_PX))
    return cv2.resize(double, (PATCH_PX, PATCH_PX), interpolation=cv2.INTER_AREA), np.array(grey.shape[::-1])


def _growth(before: _Vehicle, patch: Array, patch_size_px: Array) -> float:
    """How many times larger the vehicle now looks. NaN unless its points move as one flat face."""
    seen = follow(before.patch, patch, grid_corners(before.patch, CELLS), levels=1)
    if len(seen[0]) < MIN_POINTS:
        return math.nan
    was, now = (
        (points * size / PATCH_PX) @ (1, 1j)
        for points, size in zip(seen, (before.patch_size_px, patch_size_px), strict=True)
    )
    spans = np.abs(was - was[:, None])
    far_apart = spans >= np.median(spans)
    growth = float(np.median(np.abs(now - now[:, None])[far_apart] / spans[far_apart]))
    shift = now - growth * was
    scatter_px = np.median(np.abs(shift - np.median(shift.real) - 1j * np.median(shift.imag)))
    return growth if scatter_px < MAX_SCATTER_PX * max(patch_size_px.max() / PATCH_PX, 1) else math.nan


class Looming:
    def __init__(self) -> None:
        self._vehicles: list[_Vehicle] = []

    def steady(
        self, pixels: Array | None, boxes: Array, ahead: Array, range_m: Array, height_ratio: Array, elapsed_s: float
    ) -> None:
        """Replace, in place, the range and the height over range of the largest of the boxes that are `ahead`."""
        earlier, self._vehicles = self._vehicles if elapsed_s <= MAX_GAP_S else [], []
        if pixels is None or not ahead.any():
            return
        wanted = np.flatnonzero(ahead & ((boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= MIN_WIDTH_PX))
        for i in wanted[np.argsort(-areas(boxes[wanted]))][:MAX_VEHICLES].tolist():
            patch, size_px = _cut_out(pixels, boxes[i])
            before = next((old for old in earlier if iou(old.box[None], boxes[i, None])[0, 0] > SAME_IOU), None)
            growth, age_s = _growth(before, patch, size_px) if before else math.nan, 0.0
            if before and abs(math.log(range_m[i] * growth / before.range_m)) < MAX_DISAGREEMENT:
                age_s = before.age_s + elapsed_s
                kept = 1 - elapsed_s / min(age_s + elapsed_s, MEMORY_S)
                range_m[i] *= (before.range_m / growth / range_m[i]) ** kept
                if math.isfinite(before.height_ratio):
                    height_ratio[i] *= (before.height_ratio * growth / height_ratio[i]) ** kept
            self._vehicles.append(_Vehicle(boxes[i], patch, size_px, range_m[i], height_ratio[i], age_s))
