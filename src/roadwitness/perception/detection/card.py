"""A prepared detector: a folder with a network of fixed input size, and a card that says how to use it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from roadwitness.stored import read_json, write_json
from roadwitness.values import Array

CARD_FILE = "card.json"
FORMAT_VERSION = 1
PADDING_GREY = 114

Head = Literal["yolo", "yolo_nms_free", "detr_softmax", "detr_sigmoid"]


@dataclass(frozen=True)
class ModelCard:
    """The network takes (1, 3, height, width) floats: (RGB / 255 - mean) / std."""

    name: str
    file: str
    head: Head
    classes: tuple[str, ...]
    width: int
    height: int
    precision: Literal["float", "int8"] = "float"
    calibration: str | None = None
    mean: tuple[float, float, float] = (0.0, 0.0, 0.0)
    std: tuple[float, float, float] = (1.0, 1.0, 1.0)

    @staticmethod
    def read(folder: Path) -> "ModelCard":
        return read_json(folder / CARD_FILE, FORMAT_VERSION, ModelCard)

    def write(self, folder: Path) -> None:
        write_json(folder / CARD_FILE, FORMAT_VERSION, asdict(self))

    def fit(self, pixels: Array) -> tuple[Array, tuple[float, float]]:
        """A BGR image of the network's size, and the factors by which x and y were scaled.

        A slight difference in shape is stretched away; a larger one is padded at the right or the bottom.
        """
        height, width = pixels.shape[:2]
        size = (self.width, self.height)
        if not 0.9 < self.width * height / (self.height * width) < 1.1:
            scale = min(self.width / width, self.height / height)
            size = (max(1, round(width * scale)), max(1, round(height * scale)))
        while pixels.shape[1] >= 3 * size[0]:  # Linear interpolation alone would skip pixels.
            pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        image = cv2.resize(pixels, size)
        if image.ndim == 2:
            image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        if size != (self.width, self.height):
            right, bottom = self.width - size[0], self.height - size[1]
            image = cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_CONSTANT, value=(PADDING_GREY,) * 3)
        return image, (size[0] / width, size[1] / height)

    def tensor(self, image: Array) -> Array:
        """The network's input for an image from `fit`."""
        planes = cv2.dnn.blobFromImage(image, 1 / 255, mean=[255 * mean for mean in self.mean], swapRB=True)
        return planes / np.array(self.std, np.float32)[:, None, None]
