"""Which detection continues which track."""

import lap
import numpy as np

from roadwitness.perception.boxes import iou
from roadwitness.values import Array

MIN_IOU = 0.2
MIN_WEAK_IOU = 0.4
MAX_DISTANCE_SQUARED = 9.2  # Chi-squared, two degrees of freedom, 99%.
MAX_HEIGHT_RATIO = 1.6
LOST_COST = 0.15  # A track that was just seen has the better claim.
FORBIDDEN = 1e3


def associate(
    track_boxes: Array,
    boxes: Array,
    distance_squared: Array,
    allowed: Array,
    strong: Array,
    recent: Array,
    hidden: Array,
) -> tuple[Array, Array]:
    """Indices of matched tracks and of their detections.

    Strong detections choose first, by overlap. Weak ones may then continue a leftover track (as in ByteTrack,
    Zhang et al. 2022). Last, nearness in metres links a `recent` track that moved too far to overlap, or one that
    comes out from where it was `hidden`.
    `distance_squared` is Mahalanobis, and like `allowed` has a row for each track.
    """
    overlap = iou(track_boxes, boxes)
    cost = 1 - overlap + 0.15 * np.minimum(distance_squared / 25, 1) + LOST_COST * ~recent[:, None]
    ratio = (track_boxes[:, 3:] - track_boxes[:, 1:2]) / (boxes[:, 3] - boxes[:, 1])
    near = (distance_squared < MAX_DISTANCE_SQUARED) & (ratio < MAX_HEIGHT_RATIO) & (ratio > 1 / MAX_HEIGHT_RATIO)
    chosen = np.full(len(track_boxes), -1)
    free = allowed.copy()
    for possible, costs in (
        (strong & (overlap > MIN_IOU), cost),
        (~strong & (overlap > MIN_WEAK_IOU), cost),
        (strong & near & (recent | hidden)[:, None], distance_squared / MAX_DISTANCE_SQUARED),
    ):
        if (possible := possible & free).any():
            _, columns, _ = lap.lapjv(np.where(possible, costs, FORBIDDEN), extend_cost=True, cost_limit=1.2)
            rows = np.flatnonzero(columns >= 0)
            chosen[rows] = columns[rows]
            free[rows] = free[:, columns[rows]] = False
    matched = np.flatnonzero(chosen >= 0)
    return matched, chosen[matched]


def mahalanobis_squared(positions: Array, covariances: Array, measured: Array, noise: Array) -> Array:
    """Between every track (rows) and every measurement (columns), in the plane."""
    dx, dy = measured[:, 0] - positions[:, :1], measured[:, 1] - positions[:, 1:2]
    xx, xy, yy = (covariances[:, i, j, None] + noise[:, i, j] for i, j in ((0, 0), (0, 1), (1, 1)))
    return (dx * dx * yy - 2 * dx * dy * xy + dy * dy * xx) / (xx * yy - xy * xy)
