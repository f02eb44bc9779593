"""Reading text and image files, with errors that name them."""

from pathlib import Path

import cv2
import numpy as np

from roadwitness.errors import InputError
from roadwitness.graph.source import DamagedSampleError
from roadwitness.values.sensors import Frame

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}).") from error


def read_frame(path: Path, stamp_ns: int, frame_id: str, number: int, *, grey: bool = False) -> Frame:
    try:
        encoded = path.read_bytes()
        pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_ANYCOLOR)
    except OSError as error:
        raise DamagedSampleError(f"Cannot read {path}: {error.strerror}.") from error
    except cv2.error:
        pixels = None
    if pixels is None:
        raise DamagedSampleError(f"{path} is not a complete PNG or JPEG image.")
    return Frame(stamp_ns, frame_id, pixels, encoded, number)
