"""Range from one camera: where an object meets the road, and how tall its kind usually is.

The third cue, change of scale, needs a track, so the tracker's filter applies it.
"""

import math

import numpy as np

from roadwitness.values import Array

EDGE_SIGMA_PX = 1.5
PITCH_SIGMA_RAD = 0.008  # Suspension and the road's own slope.
CAMERA_HEIGHT_SPREAD = 0.04
HORIZON_TIME_S = 4.0
RISE_SHARE = 0.75  # A van that passes for a car seems too near and lifts the horizon; nothing is as much too short.


def size_range(tangents: Array, sizes: Array, cut: Array, half_hidden: Array, focal_px: float) -> tuple[Array, Array]:
    """Range from each class's height, or from its width where the image cuts the height off; and relative variance."""
    _, width_m, height_m, spread = sizes.T
    tall, wide = tangents[:, 1] - tangents[:, 3], tangents[:, 0] - tangents[:, 2]
    by_height = height_m / np.maximum(tall, 1e-4)
    cut_height, cut_width = cut[:, 1] | cut[:, 3], cut[:, 0] | cut[:, 2]
    # Only a person or an object straight ahead shows its width alone. Otherwise the cut-off height gives a bound.
    square_on = half_hidden | (cut_height & ~cut_width & (tangents[:, 0] * tangents[:, 2] < 0))
    range_m = np.where(square_on, np.minimum(by_height, width_m / np.maximum(wide, 1e-4)), by_height)
    spread = np.where(half_hidden | (cut_height & ~square_on), 0.4, spread)
    return range_m, spread**2 + 2 * (EDGE_SIGMA_PX / (focal_px * np.maximum(tall, 1e-4))) ** 2


class GroundPlane:
    """A flat road, whose horizon is refined by the objects standing on it (after Hoiem, Efros and Hebert, 2006)."""

    def __init__(self) -> None:
        self.horizon = 0.0

    def refine(self, feet: Array, range_m: Array, camera_height_m: float, elapsed_s: float) -> None:
        """Move towards the horizon at which objects with these ranges and bottom tangents touch the road."""
        if len(feet):
            rise = feet + camera_height_m / range_m - self.horizon
            rise = np.average(np.where(rise > 0, RISE_SHARE * rise, rise), weights=np.minimum(range_m, 30) ** 2)
            self.horizon += float(rise) * -math.expm1(-elapsed_s / HORIZON_TIME_S)

    def fuse(self, feet: Array, standing: Array, by_size: tuple[Array, Array], height_m: float) -> tuple[Array, Array]:
        """Range and its variance from both cues, weighted in the logarithm, where both errors are about normal."""
        size_m, size_variance = by_size
        dip = np.maximum(self.horizon - feet, 1e-3)
        # The dip that the size implies sets the weight: the measured one would trust a wrong, near answer most.
        ground_variance = (PITCH_SIGMA_RAD * size_m / height_m) ** 2 + CAMERA_HEIGHT_SPREAD**2
        difference = np.log(height_m / dip / size_m)
        surprise = difference**2 / (size_variance + ground_variance)
        gain = standing * size_variance / (size_variance + ground_variance * np.maximum(1, surprise / 4) ** 2)
        range_m = size_m * np.exp(gain * difference)
        return range_m, (1 - gain) * size_variance * range_m**2
