"""Arithmetic on arrays of image boxes, one x1, y1, x2, y2 to a row."""

import numpy as np

from roadwitness.values import Array

BORDER_SHARE = 0.004


def areas(boxes: Array) -> Array:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def intersections(a: Array, b: Array) -> Array:
    sides = np.maximum(np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2]), 0)
    return sides[..., 0] * sides[..., 1]


def iou(a: Array, b: Array) -> Array:
    shared = intersections(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-9)


def clipped(boxes: Array, width: int, height: int) -> Array:
    return np.minimum(np.maximum(boxes, 0), (width, height, width, height))


def cut_edges(boxes: Array, width: int, height: int) -> Array:
    """Which of each box's four edges lie on the image's border, so that the object may go on beyond."""
    margin = BORDER_SHARE * width
    return np.hstack([boxes[:, :2] < margin, boxes[:, 2:] > (width - 1 - margin, height - 1 - margin)])
