"""Decoding still images."""

import struct
from collections.abc import Iterable

import cv2
import numpy as np

from roadwitness.errors import InputError
from roadwitness.graph.source import DamagedSampleError
from roadwitness.recordings.files import Place, read_bytes
from roadwitness.recordings.limits import MAX_IMAGE_PIXELS
from roadwitness.values import Array
from roadwitness.values.sensors import RIGHT_FRAME, Frame

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")
JPEG_QUALITY = 95
PNG_START, RGB_8_BIT = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\x08\x02"
TRIES_FOR_A_SIZE = 30
Size = tuple[int, int]


def check_size(name: object, width: int, height: int) -> Size:
    if width * height > MAX_IMAGE_PIXELS:
        raise InputError(f"{name} is {width}x{height}, past the limit of {MAX_IMAGE_PIXELS // 10**6} million pixels.")
    return width, height


def _decode_colour_png(encoded: bytes) -> Array | None:
    """Any other kind than 8-bit RGB, and the verdict on a damaged one, is OpenCV's."""
    if not (encoded.startswith(PNG_START) and encoded[24:26] == RGB_8_BIT) or b"eXIf" in encoded[:4096]:
        return None
    from roadwitness.recordings.png import pool

    width, height = struct.unpack_from(">II", encoded, len(PNG_START))
    return pool.pixels(encoded, height, width) if 0 < width * height <= MAX_IMAGE_PIXELS else None


def decode(encoded: bytes, name: object, *, grey: bool = False) -> Array:
    """Only stereo matching reads a right image, and `grey` decodes in less time."""
    if (colour := _decode_colour_png(encoded)) is not None:
        return cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY if grey else cv2.COLOR_RGB2BGR)
    try:
        pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_ANYCOLOR)
    except cv2.error as error:
        if "MAX_IMAGE" in str(error):
            raise DamagedSampleError(
                f"{name} is past the limit of {MAX_IMAGE_PIXELS // 10**6} million pixels."
            ) from error
        pixels = None
    if pixels is None:
        raise DamagedSampleError(f"{name} is not a complete PNG or JPEG image.")
    return pixels


def sized(frame: Frame, size: Size | None, name: object) -> Frame:
    if size and frame.size != size:
        raise DamagedSampleError(f"{name} is {frame.size[0]}x{frame.size[1]}, not {size[0]}x{size[1]} like the others.")
    return frame


def read_frame(place: Place, stamp_ns: int = 0, frame_id: str = "", number: int = 0, size: Size | None = None) -> Frame:
    try:
        encoded = read_bytes(place)
    except InputError as error:
        raise DamagedSampleError(str(error)) from error
    return sized(
        Frame(stamp_ns, frame_id, decode(encoded, place, grey=frame_id == RIGHT_FRAME), encoded, number), size, place
    )


def common_size(places: Iterable[Place]) -> Size:
    """The size that two of the first readable images share, so that one odd image does not decide it."""
    sizes: list[Size] = []
    problem = "There is none."
    for _, place in zip(range(TRIES_FOR_A_SIZE), places, strict=False):
        try:
            size = check_size(place, *read_frame(place).size)
        except DamagedSampleError as error:
            problem = str(error)
            continue
        if size in sizes:
            return size
        sizes.append(size)
    if not sizes:
        raise InputError(f"No image can be read. {problem}")
    return sizes[0]


def as_jpeg(pixels: Array, stamp_ns: int, frame_id: str, number: int) -> Frame:
    """A decoded video frame, as a bag will store it, so that a run on that bag sees the same pixels."""
    encoded = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()
    return Frame(stamp_ns, frame_id, decode(encoded, "A frame", grey=frame_id == RIGHT_FRAME), encoded, number)
