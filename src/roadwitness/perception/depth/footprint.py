"""From an object's box to its footprint, given that the box shows both its near face and its side."""

from dataclasses import dataclass

import numpy as np

from roadwitness.perception.boxes import areas, intersections
from roadwitness.values import Array

EDGE_SIGMA_PX = 1.5
EDGE_SIGMA_SHARE = 0.03
# The share of an object's length by which its matched surface may lie off its nearest point.
SURFACE_SHARE, OBLIQUE_SHARE, HIDDEN_SHARE, OUT_OF_VIEW_SHARE = 0.02, 0.12, 0.25, 0.7
RANGE_SHARE = 0.012
STOCKY = 1.4
# The surface that stereo matches lies behind the object's nearest point: a bumper, a wheel, a foot.
SURFACE_SETBACK_M = {"car": 0.15, "truck": 0.15, "bus": 0.1, "cyclist": 0.7, "motorcycle": 0.5, "pedestrian": 0.3}
RIDERS = ("cyclist", "motorcycle")
# So do a vehicle's tyres and outline, from which one camera takes its range. Further off, the usual sizes absorb it.
MONO_SETBACK_M, MONO_SETBACK_REACH_M = 0.45, 20.0


@dataclass(frozen=True)
class Outlines:
    """The detections of one frame, a row each."""

    boxes: Array
    """In the rectified image."""
    tangents: Array
    """Of the four edges: left and right are positive to the left, top and bottom upward."""
    cut: Array
    """Which edges lie on the image's border."""
    sizes: Array
    confident: Array
    rigid: Array

    def hiding(self) -> Array:
        """True at [i, j] where object j stands in front of object i and covers some of it."""
        bottom, height = self.boxes[:, 3:], self.boxes[:, 3:] - self.boxes[:, 1:2]
        return (intersections(self.boxes, self.boxes) > 0) & (bottom + 0.03 * height < bottom.T) & self.confident

    def half_hidden(self, hides: Array) -> Array:
        """Which people show only above a vehicle in front of them, so that their box is not their height."""
        a, b = self.boxes[:, None], self.boxes
        behind = hides & self.rigid & (b[:, 0] <= a[..., 0]) & (b[:, 2] >= a[..., 2])
        sides = self.boxes[:, 2:] - self.boxes[:, :2]
        stocky = sides[:, 0] / sides[:, 1] > STOCKY * self.sizes[:, 1] / self.sizes[:, 2]
        return ~self.rigid & stocky & np.any(behind, axis=1)

    @property
    def obliquity(self) -> Array:
        """Tangent of the edge nearer the optical axis; 0 for an object that straddles it."""
        return np.maximum(np.maximum(self.tangents[:, 2], -self.tangents[:, 0]), 0)

    def depth_m(self, range_m: Array) -> Array:
        """How far each object reaches along the road. One too wide for its class stands partly side-on."""
        length_m, width_m, inner = self.sizes[:, 0], self.sizes[:, 1], self.obliquity
        excess_m = (self.tangents[:, 0] - self.tangents[:, 2]) * range_m - inner * length_m - width_m
        side_on = np.clip((excess_m - 0.5) / ((length_m - width_m + 1e-3) * np.maximum(1 - inner, 0.3)), 0, 1)
        return length_m + side_on * (width_m - length_m)


def setback(seen: Outlines, labels: list[str], range_m: Array, stereo: Array) -> Array:
    """From what was ranged to the object's nearest point. A side-on rider's wheels are no nearer than the rider."""
    surface_m = np.array([SURFACE_SETBACK_M.get(label, 0.0) for label in labels])
    if any(riders := [label in RIDERS for label in labels]):
        surface_m *= np.where(riders, seen.depth_m(range_m) / seen.sizes[:, 0], 1.0)
    return np.where(stereo, surface_m, seen.rigid * MONO_SETBACK_M * np.maximum(1 - range_m / MONO_SETBACK_REACH_M, 0))


def surface_variance(seen: Outlines, hides: Array, range_m: Array) -> Array:
    """How unsure it is which part of an object a range belongs to: more so from the side, or when partly hidden."""
    hidden = np.minimum((intersections(seen.boxes, seen.boxes) * hides).sum(axis=1) / areas(seen.boxes), 1)
    beside = (seen.cut[:, 0] & (seen.tangents[:, 2] > 0.05)) | (seen.cut[:, 2] & (seen.tangents[:, 0] < -0.05))
    share = SURFACE_SHARE + OBLIQUE_SHARE * seen.obliquity + HIDDEN_SHARE * hidden + OUT_OF_VIEW_SHARE * beside
    return (share * seen.sizes[:, 0]) ** 2 + (RANGE_SHARE * range_m) ** 2


def lateral_centre(seen: Outlines, hides: Array, range_m: Array, focal_px: float) -> tuple[Array, Array]:
    """Lateral position and its variance.

    The edge nearer the optical axis belongs to the object's far end. Taking the box's middle instead would make
    every parked car seem to drift towards the road as the vehicle passes it.
    """
    length_m, width_m = seen.sizes[:, 0], seen.sizes[:, 1]
    left, right, inner = seen.tangents[:, 0], seen.tangents[:, 2], seen.obliquity
    depth_m = np.where(seen.rigid, seen.depth_m(range_m), length_m)
    left_m = left * (range_m + (left < 0) * depth_m)
    right_m = right * (range_m + (right > 0) * depth_m)

    x1, x2 = seen.boxes[:, :1], seen.boxes[:, 2:3]
    left_lost = seen.cut[:, 0] | (hides & (x1 >= x1.T) & (x2 > x2.T)).any(axis=1)
    right_lost = seen.cut[:, 2] | (hides & (x2 <= x2.T) & (x1 < x1.T)).any(axis=1)
    missing_m = np.maximum(width_m - (left_m - right_m), 0)
    centre_m = (left_m + right_m + missing_m * (left_lost.astype(float) - right_lost)) / 2

    sigma_m = EDGE_SIGMA_PX * range_m / focal_px + EDGE_SIGMA_SHARE * (left - right) * range_m
    return centre_m, sigma_m**2 + (0.1 * inner * depth_m) ** 2 + ((left_lost | right_lost) * 0.2 * width_m) ** 2
