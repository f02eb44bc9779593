"""From overlapping candidates to one box for each object."""

from typing import Any

import cv2
import numpy as np

from roadwitness.perception.boxes import areas, intersections, iou
from roadwitness.perception.detection.heads import KINDS
from roadwitness.values import Array
from roadwitness.values.objects import Detection

# Kinds that a detector confuses compete for the same box.
GROUPS = (("car", "truck", "bus"), ("motorcycle", "bicycle"), *((kind,) for kind in KINDS[5:]))
MEMBERSHIP = np.array([[kind in group for group in GROUPS] for kind in KINDS], np.float32)
SAME_OBJECT_IOU = 0.55
VOTING_IOU = 0.7
PART_OF_WHOLE_SHARE = 0.9
MAX_OBJECTS = 100
# Detectors trained on COCO call many vans and large cars trucks.
KIND_PRIOR = np.array([0.6 if kind == "truck" else 1.0 for kind in KINDS])


def merge(boxes: Array, scores: Array) -> list[Detection]:
    """Suppress duplicates within each group, and let the suppressed candidates vote on the box and the label."""
    if not len(boxes):
        return []
    by_group = scores @ MEMBERSHIP
    group, confidence = by_group.argmax(axis=1), np.minimum(by_group.max(axis=1), 1.0)
    sized: Any = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    kept = np.array(cv2.dnn.NMSBoxesBatched(sized, confidence, group, 0.0, SAME_OBJECT_IOU))[:MAX_OBJECTS]
    votes = (iou(boxes[kept], boxes) > VOTING_IOU) * (group[kept, None] == group) * confidence**2
    merged = votes @ boxes / votes.sum(axis=1, keepdims=True)
    kinds = (votes @ scores * KIND_PRIOR * MEMBERSHIP.T[group[kept]]).argmax(axis=1)
    whole = ~_parts(merged, group[kept])
    found = zip(kinds[whole].tolist(), confidence[kept][whole].tolist(), merged[whole].tolist(), strict=True)
    return _mount_riders([Detection(KINDS[kind], score, tuple(box)) for kind, score, box in found])


def _parts(boxes: Array, group: Array) -> Array:
    """Which boxes, given best first, are a large piece of a better one, such as a truck's cab."""
    area = areas(boxes)
    inside = intersections(boxes, boxes) > PART_OF_WHOLE_SHARE * area[:, None]
    large = area[:, None] > 0.35 * area
    return np.tril(inside & large & (group[:, None] == group), -1).any(axis=1)


def _mount_riders(found: list[Detection]) -> list[Detection]:
    """Join each two-wheeler with the person on it. A bicycle that nobody rides is no road user."""
    result = [item for item in found if item.label not in ("bicycle", "motorcycle")]
    for mount in (item for item in found if item.label in ("bicycle", "motorcycle")):
        riders = [item for item in result if item.label == "pedestrian" and _rides(item, mount)]
        if riders:
            rider = max(riders, key=lambda item: item.score)
            result.remove(rider)
            corners = np.array([rider.box, mount.box])
            box = (*corners[:, :2].min(axis=0).tolist(), *corners[:, 2:].max(axis=0).tolist())
            label = "cyclist" if mount.label == "bicycle" else "motorcycle"
            result.append(Detection(label, max(rider.score, mount.score), box))
        elif mount.label == "motorcycle":
            result.append(mount)
    return result


def _rides(person: Detection, mount: Detection) -> bool:
    (left, top, right, feet), (mount_left, mount_top, mount_right, wheels) = person.box, mount.box
    mount_height = wheels - mount_top
    return (
        mount_left < (left + right) / 2 < mount_right
        and top < mount_top + 0.1 * mount_height
        and mount_top + 0.15 * mount_height < feet < wheels + 0.15 * mount_height
        and 0.7 < (feet - top) / mount_height < 2.6
    )
