"""Moving boxes from one image to the next by optical flow, which costs a twentieth of detecting them again."""

from typing import Any

import cv2
import numpy as np

from roadwitness.perception.boxes import clipped, cut_edges
from roadwitness.values import Array

MAX_WIDTH_PX = 700
SIDE = 4
# Where in a box the points lie, as shares of its size from its centre. Near the edges they would catch the background.
GRID = np.stack(np.meshgrid(*[np.linspace(-0.3, 0.3, SIDE)] * 2), axis=-1).reshape(-1, 2)
FIRST, SECOND = np.triu_indices(len(GRID), 2)
FLOW: dict[str, Any] = {"winSize": (9, 9), "maxLevel": 3, "criteria": (3, 10, 0.03)}
MAX_GREY_ERROR = 30.0
MIN_POINTS = 5
MAX_GROWTH = 1.25


def small_grey(pixels: Array) -> Array:
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 else pixels
    while grey.shape[1] > MAX_WIDTH_PX:
        grey = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
    return grey


def _median(values: Array, good: Array) -> Array:
    """Of each row's good values."""
    ordered, count = np.sort(np.where(good, values, np.inf), axis=1), np.maximum(good.sum(axis=1), 1)
    rows = np.arange(len(values))
    return (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2


def carried(boxes: Array, before: Array, after: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """The boxes in the later of two `small_grey` images of this full size, and which of them could be followed.

    Each box moves by the median shift of its points, and grows by the median change of the distances between them.
    """
    scale = np.array([before.shape[1] / size[0], before.shape[0] / size[1]])
    centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    offsets = sides[:, None] * GRID
    points = ((centres[:, None] + offsets) * scale - 0.5).astype(np.float32).reshape(-1, 2)
    there, found, error = cv2.calcOpticalFlowPyrLK(before, after, points, None, **FLOW)
    good = ((found > 0) & (error < MAX_GREY_ERROR)).reshape(len(boxes), -1)
    followed = good.sum(axis=1) >= MIN_POINTS
    good[~followed] = True
    moved = ((there + 0.5) / scale).reshape(offsets.shape) @ (1, 1j)
    spread = offsets @ (1, 1j)
    ratios = np.abs(moved[:, FIRST] - moved[:, SECOND]) / np.abs(spread[:, FIRST] - spread[:, SECOND])
    growth = np.clip(_median(ratios, good[:, FIRST] & good[:, SECOND]), 1 / MAX_GROWTH, MAX_GROWTH)[:, None]
    places = moved - growth * spread
    centres = np.column_stack([_median(places.real, good), _median(places.imag, good)])
    result = np.hstack([centres - growth * sides / 2, centres + growth * sides / 2])
    # What reaches out of the image still does, however its visible part has moved.
    return clipped(np.where(cut_edges(boxes, *size), boxes, result), *size), followed
