"""Faults of a camera rig that would otherwise become wrong ranges."""

import cv2
import numpy as np

from roadwitness.errors import InputError
from roadwitness.values import Array
from roadwitness.values.frames import OPTICAL_AXES, pose_matrix
from roadwitness.values.sensors import CameraInfo

MONO_HINT = "--set depth.stereo=false uses the left camera alone."
MIN_BASELINE_M, MAX_BASELINE_M = 0.01, 5.0
WORKING_WIDTH = 320
MIN_MATCHED_SHARE = 0.05
CLEAR_MAJORITY = 2.0
FACING_COSINE = 0.7


def check_baseline(right: CameraInfo) -> None:
    baseline_m = -right.p[3] / right.p[0] + 0.0
    if baseline_m <= -MIN_BASELINE_M:
        raise InputError(
            f"Calibration puts the right camera {-baseline_m:.3f} m to the left. Are they swapped? {MONO_HINT}"
        )
    if not MIN_BASELINE_M <= baseline_m <= MAX_BASELINE_M:
        raise InputError(f"The right camera's calibration gives a baseline of {baseline_m:.3f} m. {MONO_HINT}")


def check_image_size(info: CameraInfo, size: tuple[int, int]) -> None:
    if (info.width, info.height) != size:
        raise InputError(
            f"{info.frame_id} is calibrated for {info.width}x{info.height}, but its images are {size[0]}x{size[1]}."
        )


def check_pair(left: Array, right: Array) -> bool:
    """Whether rectified images show that left is left. False when they show too little to tell."""
    if left.std() > 5 and np.array_equal(left, right):
        raise InputError(f"The left and the right image are the same picture. {MONO_HINT}")
    size = (WORKING_WIDTH, max(round(len(left) * WORKING_WIDTH / left.shape[1]), 16))
    a, b = (cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in (left, right))
    matcher = cv2.StereoBM.create(32, 9)
    as_given, swapped = (float((matcher.compute(*pair) > 12).mean()) for pair in ((a, b), (b, a)))
    if swapped > max(MIN_MATCHED_SHARE, CLEAR_MAJORITY * as_given):
        raise InputError(f"The left and right images are swapped, as matching them shows. {MONO_HINT}")
    return as_given > max(MIN_MATCHED_SHARE, CLEAR_MAJORITY * swapped)


def optical_pose(pose: Array) -> Array:
    """Drivers often give the pose of the camera's body where ROS asks for that of its optical frame."""
    if pose[0, 0] > FACING_COSINE and pose[2, 2] > FACING_COSINE:
        return pose @ pose_matrix(OPTICAL_AXES, (0.0, 0.0, 0.0))
    if pose[0, 2] < FACING_COSINE or -pose[2, 1] < FACING_COSINE:
        raise InputError("By TF, the camera does not look ahead upright. If it does, give its depth.camera_pitch_deg.")
    return pose
