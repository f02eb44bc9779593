"""Where the right camera sits beside the left one, and the rotations that line up their rows."""

import math
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from roadwitness.calibration.board import Board, same_way_round
from roadwitness.calibration.intrinsics import MIN_VIEWS, Lens, Sightings, calibrate_lens, distinct, max_error_px, sound
from roadwitness.errors import InputError
from roadwitness.perception.depth.camera import Rectifier
from roadwitness.perception.depth.checks import MAX_BASELINE_M, MIN_BASELINE_M
from roadwitness.values import Array
from roadwitness.values.sensors import LEFT_FRAME, RIGHT_FRAME, CameraInfo

MIN_SIDEWAYS_SHARE = 0.9
SIFTING_ROUNDS = 3


@dataclass(frozen=True)
class Rig:
    lenses: tuple[Lens, Lens]
    infos: tuple[CameraInfo, CameraInfo]
    baseline_m: float
    pairs: int
    error_px: float


def _fit(board: Board, views: Array, lenses: list[Lens]) -> tuple[list[Lens], Array, Array, Array]:
    """The lenses, the rotation and shift from the left camera to the right, and each pair's error."""
    fisheye = lenses[0].fisheye
    sides, guesses = [], []
    for lens, corners in zip(lenses, views.swapaxes(0, 1), strict=True):
        if fisheye:  # Made into a pinhole camera's corners, which the plain model then takes as they are.
            corners = Rectifier(lens.info("")).tangents(corners.astype(float)) * lens.k.diagonal()[:2] + lens.k[:2, 2]
        sides.append(list(corners.reshape(len(views), -1, 2).astype(np.float32)))
        guesses += [lens.k.copy(), np.zeros(5) if fisheye else lens.d.copy()]
    # Refining both lenses with the rig keeps an error in one centre from becoming an offset of every disparity.
    flags = cv2.CALIB_FIX_INTRINSIC if fisheye else cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_FIX_K3
    fit: Any = cv2.stereoCalibrateExtended
    _, *matrices, rotation, shift, _, _, _, _, errors_px = fit(
        [board.points_m] * len(views), *sides, *guesses, lenses[0].size, np.eye(3), np.zeros(3), flags=flags
    )
    if not fisheye:
        lenses = [replace(lens, k=matrices[2 * n], d=np.ravel(matrices[2 * n + 1])) for n, lens in enumerate(lenses)]
    return lenses, rotation, shift.ravel(), np.sqrt(np.square(errors_px).mean(axis=1))


def calibrate_rig(board: Board, left: Sightings, right: Sightings, *, fisheye: bool = False) -> Rig:
    if left.size != right.size:
        raise InputError(f"The pictures of {left.name} and {right.name} differ in size.")
    lenses = [calibrate_lens(board, seen, fisheye=fisheye) for seen in (left, right)]
    both = distinct({n: corners for n, corners in left.corners.items() if n in right.corners}, left.size[0])
    if len(both) < MIN_VIEWS:
        raise InputError(f"Both cameras see the board together in {len(both)} different poses; {MIN_VIEWS} are needed.")
    views = np.array([(left.corners[n], same_way_round(right.corners[n], left.corners[n])) for n in both])
    for _ in range(SIFTING_ROUNDS):
        try:
            fitted, rotation, shift_m, errors_px = _fit(board, views, lenses)
        except cv2.error as error:
            raise InputError(f"No rig fits {left.name} and {right.name}. Do their pictures come in pairs?") from error
        if (kept := sound(errors_px)).all() or kept.sum() < MIN_VIEWS:
            break
        views = views[kept]
    error_px, baseline_m = math.sqrt(np.square(errors_px).mean()), float(np.linalg.norm(shift_m))
    if not error_px <= max_error_px(left.size[0]):
        raise InputError(
            f"The two cameras' views disagree by {error_px:.1f} px. Were the pictures of each pair taken at the same "
            "moment? Unless the cameras are synchronised, hold the board still."
        )
    if not MIN_BASELINE_M <= baseline_m <= MAX_BASELINE_M:
        raise InputError(f"The cameras come out {baseline_m:.3f} m apart. Are they two, and is --square-mm right?")
    if shift_m[0] > MIN_SIDEWAYS_SHARE * baseline_m:
        raise InputError(f"{left.name} is the right camera, as seen from behind the rig. Swap the two.")
    if -shift_m[0] < MIN_SIDEWAYS_SHARE * baseline_m:
        raise InputError("The cameras do not stand side by side, which matching along rows needs.")
    no_distortion = np.zeros(5)
    turns = cv2.stereoRectify(
        fitted[0].k, no_distortion, fitted[1].k, no_distortion, left.size, rotation, shift_m[:, None]
    )[:2]
    focal_px, (x, y) = np.mean([lens.k.diagonal()[:2] for lens in fitted]), fitted[0].k[:2, 2]
    left_info, right_info = (
        lens.info(
            frame_id, turn, np.array([[focal_px, 0, x, -focal_px * right_m], [0, focal_px, y, 0], [0, 0, 1, 0]]) + 0.0
        )
        for lens, frame_id, turn, right_m in zip(
            fitted, (LEFT_FRAME, RIGHT_FRAME), turns, (0.0, baseline_m), strict=True
        )
    )
    return Rig((fitted[0], fitted[1]), (left_info, right_info), baseline_m, len(errors_px), error_px)
