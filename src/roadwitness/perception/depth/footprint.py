"""Where an object's centre lies sideways, given that its box shows both its near face and its side."""

import numpy as np

from roadwitness.values import Array

EDGE_SIGMA_PX = 1.5
EDGE_SIGMA_SHARE = 0.03


def lateral_centre(
    tangents: Array, range_m: Array, sizes: Array, cut: Array, boxes: Array, hides: Array, rigid: Array, focal_px: float
) -> tuple[Array, Array, Array]:
    """Lateral position, its variance, and the variance that a near end outside the image adds to the range.

    An edge on the far side of the optical axis belongs to the object's far end. Taking the box's middle instead
    would make every parked car seem to drift towards the road as the vehicle passes it.
    """
    length_m, width_m = sizes[:, 0], sizes[:, 1]
    left, right = tangents[:, 0], tangents[:, 2]
    inner = np.maximum(np.maximum(right, -left), 0)
    # A vehicle too wide for its class stands partly side-on, and is that much shorter in depth.
    excess_m = (left - right) * range_m - inner * length_m - width_m
    side_on = rigid * np.clip((excess_m - 0.5) / ((length_m - width_m + 1e-3) * np.maximum(1 - inner, 0.3)), 0, 1)
    depth_m = length_m + side_on * (width_m - length_m)
    left_m = left * (range_m + (left < 0) * depth_m)
    right_m = right * (range_m + (right > 0) * depth_m)

    x1, x2 = boxes[:, :1], boxes[:, 2:3]
    left_lost = cut[:, 0] | (hides & (x1 >= x1.T) & (x2 > x2.T)).any(axis=1)
    right_lost = cut[:, 2] | (hides & (x2 <= x2.T) & (x1 < x1.T)).any(axis=1)
    seen_m = left_m - right_m
    missing_m = np.maximum(width_m - seen_m, 0)
    centre_m = (left_m + right_m + missing_m * (left_lost.astype(float) - right_lost)) / 2

    sigma_m = EDGE_SIGMA_PX * range_m / focal_px + EDGE_SIGMA_SHARE * (left - right) * range_m
    variance = sigma_m**2 + (0.1 * inner * depth_m) ** 2 + ((left_lost | right_lost) * 0.2 * width_m) ** 2
    beside = (cut[:, 0] & (right > 0.05)) | (cut[:, 2] & (left < -0.05))
    return centre_m, variance, beside * (0.7 * length_m) ** 2
