"""What a detector and depth would measure, without the cost of pixels."""

import math
from typing import Any

import numpy as np

from roadwitness.perception.boxes import areas, clipped, cut_edges, intersections
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.world import World
from roadwitness.values import Array
from roadwitness.values.objects import SIZES, VEHICLES, Detection, Measurement, Measurements, View

MIN_HEIGHT_PX = 12
MAX_HIDDEN_SHARE = 0.65
MISS_CHANCE = 0.04
DISPARITY_SIGMA_PX = 0.2
SURFACE_SIGMA_M = 0.08
EDGE_SIGMA_PX = 1.0
EDGE_SIGMA_SHARE = 0.015
WANDER_S = 0.7


def true_boxes(world: World, rig: Rig, time_s: float) -> tuple[Array, Array, Array]:
    """Each actor's box in the left image, its range to the nearest corner, and its lateral position."""
    view = rig.viewpoint
    corners = world.corners(time_s) - view.x_m
    depth_m = np.maximum(corners.real, 0.3)
    columns = view.ahead_column_px - view.focal_px * corners.imag / depth_m
    tops, bottoms = (
        view.horizon_row_px - view.focal_px * (height_m[:, None] - view.z_m) / depth_m
        for height_m in (world.base_m + world.sizes_m[:, 2], world.base_m)
    )
    boxes = np.column_stack([columns.min(axis=1), tops.min(axis=1), columns.max(axis=1), bottoms.max(axis=1)])
    return clipped(boxes, rig.width, rig.height), corners.real.min(axis=1), corners.imag.mean(axis=1)


def in_sight(boxes: Array, range_m: Array) -> Array:
    """Which actors are in the image, large enough, and not mostly behind another."""
    sides_px = boxes[:, 2:] - boxes[:, :2]
    seen = (range_m > 1) & (sides_px[:, 1] > MIN_HEIGHT_PX) & (sides_px[:, 0] > 4)
    hidden = (intersections(boxes, boxes) * (seen & (range_m < range_m[:, None]))).max(axis=1)
    return seen & (hidden < MAX_HIDDEN_SHARE * areas(boxes))


class Sightings:
    """Errors wander from frame to frame as well as jitter, as those of a real detector do."""

    def __init__(self, world: World, rig: Rig, rng: np.random.Generator) -> None:
        self._world, self._rig, self._rng = world, rig, rng
        self._viewpoint = rig.viewpoint
        self._wander = rng.normal(size=(len(world.sizes_m), 6))

    def measure(self, time_s: float, stamp_ns: int) -> Measurements:
        objects = self._objects(time_s) if len(self._wander) else ()
        return Measurements(stamp_ns, self._viewpoint, View("clear", "day"), objects)

    def _objects(self, time_s: float) -> tuple[Measurement, ...]:
        world, rig, rng, focal_px = self._world, self._rig, self._rng, self._viewpoint.focal_px
        kept = math.exp(-1 / rig.camera_hz / WANDER_S)
        self._wander = kept * self._wander + math.sqrt(1 - kept**2) * rng.normal(size=self._wander.shape)
        errors = 0.6 * self._wander + 0.8 * rng.normal(size=self._wander.shape)

        boxes, range_m, lateral_m = true_boxes(world, rig, time_s)
        sides_px = boxes[:, 2:] - boxes[:, :2]
        seen = in_sight(boxes, range_m) & (rng.random(len(boxes)) > MISS_CHANCE)
        cut: Any = cut_edges(boxes, rig.width, rig.height).any(axis=1)
        edge_sigma_px = EDGE_SIGMA_PX + EDGE_SIGMA_SHARE * np.tile(sides_px, 2)
        boxes = clipped(boxes + errors[:, :4] * edge_sigma_px * 0.7, rig.width, rig.height)

        objects = []
        for i in np.flatnonzero(seen).tolist():
            actor, true_m, box = world.scenario.actors[i], float(range_m[i]), boxes[i].tolist()
            if rig.baseline_m:
                sigma_m = math.hypot(true_m**2 / (focal_px * rig.baseline_m) * DISPARITY_SIGMA_PX, SURFACE_SIGMA_M)
                measured_m = true_m + sigma_m * errors[i, 4]
            else:
                size = SIZES[actor.label]
                sigma_m = true_m * size.spread
                measured_m = true_m * size.height_m / world.sizes_m[i, 2] * (1 + 0.025 * errors[i, 4])
            measured_m = max(float(measured_m), 0.5)
            lateral_sigma_m = 0.06 + float(edge_sigma_px[i, 0]) * true_m / focal_px + 0.3 * bool(cut[i])
            from_behind = actor.label in VEHICLES and actor.facing_deg == 0
            lamp = world.lamp(i, time_s) if from_behind or actor.label == "traffic_light" else "unknown"
            objects.append(
                Measurement(
                    Detection(actor.label, min(0.9, 0.3 + (box[3] - box[1]) / 80), tuple(box), lamp),
                    "stereo" if rig.baseline_m else "mono",
                    measured_m,
                    sigma_m**2,
                    float(lateral_m[i] * measured_m / true_m + lateral_sigma_m * errors[i, 5]),
                    lateral_sigma_m**2,
                    math.nan if cut[i] else (box[3] - box[1]) / focal_px,
                )
            )
        return tuple(objects)
