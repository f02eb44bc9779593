"""One camera's focal length, centre and distortion, by Zhang's method."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from roadwitness.calibration.board import Board
from roadwitness.errors import InputError
from roadwitness.values import Array
from roadwitness.values.sensors import CameraInfo

MIN_VIEWS, MAX_VIEWS = 8, 40
SAME_VIEW_SHARE = 0.01
MAX_ERROR_PX, USUAL_WIDTH = 1.0, 1280
OUTLIER_RATIO, GOOD_ERROR_PX = 3.0, 0.3
MIN_TILT_RAD = math.radians(15)
COVERAGE_CELLS = (6, 4)
FISHEYE_FLAGS = sum(
    getattr(cv2 if hasattr(cv2, "CALIB_FIX_SKEW") else cv2.fisheye, f"CALIB_{name}")  # OpenCV 5 renumbered them.
    for name in ("RECOMPUTE_EXTRINSIC", "FIX_SKEW", "FIX_K4", "USE_INTRINSIC_GUESS")
)


@dataclass(frozen=True)
class Sightings:
    """The board's corners in each picture that shows it, by the picture's number."""

    name: str
    size: tuple[int, int]
    corners: dict[int, Array]
    pictures: int


@dataclass(frozen=True)
class Lens:
    size: tuple[int, int]
    k: Array
    d: Array
    fisheye: bool
    views: int
    error_px: float
    coverage: float
    """The share of the image in which a corner was seen."""

    def info(self, frame_id: str, rotation: Array | None = None, projection: Array | None = None) -> CameraInfo:
        matrices = (
            self.k,
            np.c_[self.k, np.zeros(3)] if projection is None else projection,
            np.eye(3) if rotation is None else rotation,
            self.d,
        )
        k, p, r, d = (tuple(matrix.ravel().tolist()) for matrix in matrices)
        return CameraInfo(0, frame_id, *self.size, k, p, r, d, "equidistant" if self.fisheye else "plumb_bob")


def sight(board: Board, name: str, pictures: Iterable[tuple[int, Array]]) -> Sightings:
    corners, count, size = {}, 0, (0, 0)
    missed: list[Array] = []
    for number, grey in pictures:
        count, size = count + 1, (grey.shape[1], grey.shape[0])
        if (found := board.find(grey)) is not None:
            corners[number] = found
        elif len(missed) < 3:
            missed.append(grey)
    if not count:
        raise InputError(f"{name} holds no pictures.")
    if len(corners) < MIN_VIEWS:
        inner = Board(board.columns - 1, board.rows - 1)
        counted_squares = min(inner.columns, inner.rows) > 2 and any(inner.find(grey) is not None for grey in missed)
        hint = f"It has {inner} inner corners: try --board {inner}." if counted_squares else "All of it has to show."
        raise InputError(
            f"A {board} board shows in {len(corners)} of {count} pictures of {name}, and {MIN_VIEWS} are needed. {hint}"
        )
    return Sightings(name, size, corners, count)


def distinct(corners: dict[int, Array], width: int) -> list[int]:
    """The views that differ most from each other. A board held still counts once."""
    numbers = list(corners)
    outlines = np.array(
        [np.sort(grid[:: len(grid) - 1, :: grid.shape[1] - 1].reshape(4, 2), axis=0) for grid in corners.values()]
    )
    chosen: list[int] = []
    distance = np.full(len(numbers), np.inf)
    while len(chosen) < MAX_VIEWS and numbers and distance.max() > SAME_VIEW_SHARE * width:
        pick = int(distance.argmax())
        chosen.append(numbers[pick])
        distance = np.minimum(distance, np.abs(outlines - outlines[pick]).max(axis=(1, 2)))
    return chosen


def max_error_px(width: int) -> float:
    return MAX_ERROR_PX * max(1.0, width / USUAL_WIDTH)


def sound(errors_px: Array) -> Array:
    """Which views are not blurred, bent or taken at another moment."""
    return errors_px <= max(OUTLIER_RATIO * float(np.median(errors_px)), GOOD_ERROR_PX)


def _fit(board: Board, views: Array, size: tuple[int, int], fisheye: bool) -> tuple[Array, Array, Array, Array]:
    """Camera matrix, distortion, and each view's error and the normal of its board."""
    kind = float if fisheye else np.float32
    points, seen = board.points_m.astype(kind)[None], [view.reshape(1, -1, 2).astype(kind) for view in views]
    if fisheye:  # From OpenCV's own first guess, a lens of less than 180 degrees often fails to converge.
        guess = _fit(board, views, size, False)[0]
        _, k, d, turns, shifts = cv2.fisheye.calibrate(
            [points] * len(seen), seen, size, guess, np.zeros(4), flags=FISHEYE_FLAGS
        )
    else:  # A third radial term fits the middle no better, and runs wild in the corners.
        _, k, d, turns, shifts = cv2.calibrateCamera(
            [points] * len(seen), seen, size, np.eye(3), np.zeros(5), flags=cv2.CALIB_FIX_K3
        )
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    misses = [
        project(points, turn, shift, k, d)[0].reshape(-1, 2) - view[0]
        for turn, shift, view in zip(turns, shifts, seen, strict=True)
    ]
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    return k, d.ravel(), np.sqrt(np.square(misses).sum(axis=2).mean(axis=1)), normals


def calibrate_lens(board: Board, seen: Sightings, *, fisheye: bool = False) -> Lens:
    views = np.array([seen.corners[number] for number in distinct(seen.corners, seen.size[0])])
    if len(views) < MIN_VIEWS:
        raise InputError(f"{seen.name} shows the board in only {len(views)} different poses; {MIN_VIEWS} are needed.")
    try:
        views = views[sound(_fit(board, views, seen.size, fisheye)[2])]
        k, d, errors_px, normals = _fit(board, views, seen.size, fisheye)
    except cv2.error as error:
        raise InputError(f"No lens fits {seen.name}. Show the board at more places and angles.") from error
    if np.abs(normals @ normals.T).min() > math.cos(MIN_TILT_RAD):
        raise InputError(f"In {seen.name} the board always faces the same way, which hides the focal length. Tilt it.")
    error_px = math.sqrt(np.square(errors_px).mean())
    if not error_px <= max_error_px(seen.size[0]):
        hint = "" if fisheye else " A lens wider than about 110 degrees needs --fisheye."
        raise InputError(
            f"The best lens misses the corners of {seen.name} by {error_px:.1f} px. "
            f"Is the board flat, and are the pictures sharp?{hint}"
        )
    covered = np.histogramdd(views.reshape(-1, 2), COVERAGE_CELLS, [(0, side) for side in seen.size])[0] > 0
    return Lens(seen.size, k, d, fisheye, len(views), error_px, float(covered.mean()))
