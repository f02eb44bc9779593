"""Reading each family's raw outputs as candidate boxes, with a score for each kind of object that matters here."""

import numpy as np

from roadwitness.perception.detection.card import ModelCard
from roadwitness.values import Array

KINDS = (
    "car",
    "truck",
    "bus",
    "motorcycle",
    "bicycle",
    "cyclist",
    "pedestrian",
    "animal",
    "traffic_light",
    "stop_sign",
)
# Class names of COCO, KITTI and BDD100K that differ from the kinds above.
SYNONYMS = {
    "person": "pedestrian",
    "rider": "pedestrian",
    "van": "car",
    "bike": "bicycle",
    "motor": "motorcycle",
    "motorbike": "motorcycle",
    **dict.fromkeys(("cat", "dog", "horse", "sheep", "cow", "bear", "deer"), "animal"),
}


def class_kinds(classes: tuple[str, ...]) -> Array:
    """A matrix with a 1 where the model's class (row) is a kind (column)."""
    names = (name.lower().replace(" ", "_") for name in classes)
    return np.array([[SYNONYMS.get(name, name) == kind for kind in KINDS] for name in names], np.float32)


def _corners(centres: Array) -> Array:
    return np.hstack([centres[:, :2] - centres[:, 2:] / 2, centres[:, :2] + centres[:, 2:] / 2])


class HeadReader:
    def __init__(self, card: ModelCard, min_score: float) -> None:
        self._card, self._min_score = card, min_score
        self._kinds = class_kinds(card.classes)
        self._wanted = np.flatnonzero(self._kinds.any(axis=1))

    def __call__(self, outputs: list[Array]) -> tuple[Array, Array]:
        """Boxes (n, 4) in the network's pixels, and scores (n, kinds)."""
        read = {"yolo": self._yolo, "yolo_nms_free": self._nms_free}.get(self._card.head, self._detr)
        return read(*(output[0] for output in outputs))

    def _yolo(self, grid: Array) -> tuple[Array, Array]:
        """(4 + classes, anchors): centre and size in pixels, then a probability for each class."""
        scores = grid[4 + self._wanted]
        keep = np.flatnonzero(scores.max(axis=0) >= self._min_score)
        return _corners(grid[:4, keep].T), scores[:, keep].T @ self._kinds[self._wanted]

    def _nms_free(self, rows: Array) -> tuple[Array, Array]:
        """(detections, 6): corners in pixels, score, class."""
        scores = self._kinds[rows[:, 5].astype(int)] * rows[:, 4:5]
        keep = scores.max(axis=1) >= self._min_score
        return rows[keep, :4], scores[keep]

    def _detr(self, logits: Array, centres: Array) -> tuple[Array, Array]:
        """(queries, classes) and (queries, 4), as shares of the image. A softmax head adds a no-object class."""
        if self._card.head == "detr_softmax":
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            scores = (odds / odds.sum(axis=1, keepdims=True))[:, :-1] @ self._kinds
            # Softmax heads are far surer of a doubtful box than sigmoid heads; the tracker assumes one scale.
            scores *= scores.sum(axis=1, keepdims=True) ** 3
        else:
            scores = (1 + np.tanh(logits / 2)) / 2 @ self._kinds
        keep = scores.sum(axis=1) >= self._min_score
        return _corners(centres[keep]) * ((self._card.width, self._card.height) * 2), scores[keep]
