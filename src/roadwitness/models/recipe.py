"""Everything that decides what a prepared model is, and so where it is cached."""

import hashlib
import json
import math
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from roadwitness.errors import InputError
from roadwitness.recordings.images import IMAGE_SUFFIXES

REVISION = 3  # Raised whenever the same inputs would now be prepared differently.
STRIDE_PX = 32
CALIBRATION_FRAMES = 96


@dataclass(frozen=True)
class Recipe:
    name: str
    content: str
    """A digest of the model's files, or its hub name, so that a cached hub model needs no network."""
    width: int
    height: int
    precision: str
    backend: str
    calibration: str
    """A digest of the user's calibration frames, or empty."""

    @property
    def folder_name(self) -> str:
        key = hashlib.sha256(json.dumps([REVISION, asdict(self)]).encode()).hexdigest()[:16]
        return f"{re.sub(r'[^A-Za-z0-9.]+', '-', self.name)[:60]}-{self.width}x{self.height}-{key}"


def input_size(image_size: tuple[int, int], kilopixels: int) -> tuple[int, int]:
    """A network input of about that many pixels, shaped like the camera's image and not much larger than it."""
    width, height = image_size
    scale = min(math.sqrt(1000 * kilopixels / (width * height)), 1.0)
    rows = max(2, round(height * scale / STRIDE_PX))
    return max(2, round(rows * width / height)) * STRIDE_PX, rows * STRIDE_PX


def calibration_files(folder: Path) -> list[Path]:
    """Up to CALIBRATION_FRAMES images, evenly spread over a folder."""
    files = sorted(path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)
    if not files:
        raise InputError(f"detector.calibration_frames: {folder} holds no PNG or JPEG images.")
    return files[:: math.ceil(len(files) / CALIBRATION_FRAMES)]
