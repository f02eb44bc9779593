"""A checkerboard, and its corners in the pictures of a recording."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import DamagedSampleError, Skipped, loaded
from roadwitness.graph.topics import Topic
from roadwitness.recordings.recording import Recording
from roadwitness.values import Array, nanoseconds

SEARCH_WIDTH = 1000
MIN_CORNERS, MAX_CORNERS = 3, 40
MAX_PICTURES = 150
STEP_NS = nanoseconds(0.5)
REFINE_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.005)
SEARCH_FLAGS = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK


@dataclass(frozen=True)
class Board:
    """Counted by its inner corners."""

    columns: int
    rows: int
    square_m: float = 1.0

    @classmethod
    def parse(cls, text: str, square_m: float = 1.0) -> "Board":
        match = re.fullmatch(r"\s*(\d{1,3})\s*[xX×*,]\s*(\d{1,3})\s*", text)  # noqa: RUF001
        if not match or not all(MIN_CORNERS <= int(count) <= MAX_CORNERS for count in match.groups()):
            raise InputError(
                f"--board is {text!r}. It takes the inner corners across and down, {MIN_CORNERS} to {MAX_CORNERS} "
                "each, such as 9x6 for a board of 10 by 7 squares."
            )
        return cls(int(match[1]), int(match[2]), square_m)

    def __str__(self) -> str:
        return f"{self.columns}x{self.rows}"

    @property
    def points_m(self) -> Array:
        rows, columns = np.indices((self.rows, self.columns)).reshape(2, -1)
        return (np.column_stack([columns, rows, 0 * rows]) * self.square_m).astype(np.float32)

    def find(self, grey: Array) -> Array | None:
        """The corners by row and column, or None unless all of them show."""
        scale = min(1.0, SEARCH_WIDTH / grey.shape[1])
        small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        found, corners = cv2.findChessboardCorners(small, (self.columns, self.rows), flags=SEARCH_FLAGS)
        if not found:
            return None
        grid = ((corners + 0.5) / scale - 0.5).astype(np.float32).reshape(self.rows, self.columns, 2)
        spacing_px = min(float(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min()) for axis in (0, 1))
        reach_px = max(2, min(int(spacing_px * 0.4), round(11 / scale)))
        refined = cv2.cornerSubPix(grey, grid.reshape(-1, 1, 2), (reach_px, reach_px), (-1, -1), REFINE_UNTIL)
        return refined.reshape(grid.shape)


def same_way_round(corners: Array, other: Array) -> Array:
    """A board looks the same upside down, so two cameras may start counting at different ends."""
    turns = [np.rot90(corners, turn) for turn in range(4)]
    return min((turn for turn in turns if turn.shape == other.shape), key=lambda turn: (turn - other).var((0, 1)).sum())


def pictures(
    recording: Recording, topic: Topic[Any] = topics.LEFT, *, by_time: bool = False
) -> Iterator[tuple[int, Array]]:
    """Grey pictures spread over a recording, each with a number that the other camera's picture then also has."""
    by_time = by_time or not recording.frame_count
    stride, taken, last_slot = -(-recording.frame_count // MAX_PICTURES), 0, None
    frames = (sample for sample_topic, sample in recording.samples() if sample_topic is topic)
    for number, sample in enumerate(frames):
        slot = (sample.stamp_ns - recording.start_ns) // STEP_NS if by_time else number // stride
        if isinstance(sample, Skipped) or slot == last_slot:
            continue
        last_slot = slot
        try:
            pixels = loaded(sample).pixels
        except DamagedSampleError:
            continue
        yield slot, cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 else pixels
        if (taken := taken + 1) == 4 * MAX_PICTURES:
            return
