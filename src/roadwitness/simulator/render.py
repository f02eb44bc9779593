"""Painting the world as a camera of the rig sees it."""

import cmath
import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import LANE_M
from roadwitness.simulator.shapes import people, roadside, vehicles
from roadwitness.simulator.shapes.polygons import WHITE, Colour, Polygons
from roadwitness.simulator.world import World
from roadwitness.values import Array
from roadwitness.values.objects import VEHICLES

SKY, HAZE, GRASS, PAVEMENT, ASPHALT = (235, 170, 105), (240, 225, 205), (70, 125, 90), (165, 168, 170), (98, 96, 95)
NEAR_M, FAR_M = 0.6, 160.0
SCENERY_STEP_M = 16.0
DASH_STEP_M = 9.0
FRACTION_BITS = 4
OVERSAMPLING = 2  # OpenCV's own smoothing of edges would fatten whatever is thin.
BLUR_PX, NOISE_LEVELS = 0.5, 3.0


class _Thing(NamedTuple):
    """Polygons, and where they stand relative to the camera."""

    place: complex
    yaw_rad: float
    size_m: Array | tuple[float, float, float]
    base_m: float
    polygons: Polygons


class Renderer:
    def __init__(self, world: World, rig: Rig, seed: int) -> None:
        self._world, self._view, self._seed = world, rig.viewpoint, seed
        rows = np.linspace(-1, 1, OVERSAMPLING * rig.height)[:, None, None]
        column = np.where(rows < 0, np.add(HAZE, np.subtract(SKY, HAZE) * np.sqrt(np.abs(rows))), GRASS)
        self._backdrop = np.repeat(column.astype(np.uint8), OVERSAMPLING * rig.width, axis=1)
        noise = np.random.default_rng(seed).normal(0, NOISE_LEVELS, (2 * rig.height, rig.width, 1))
        self._noise = np.rint(noise).astype(np.int8).repeat(3, axis=2)

    def render(self, time_s: float, right_m: float = 0.0) -> Array:
        """The BGR image of a camera `right_m` to the right of the left one."""
        image = self._backdrop.copy()
        eye = complex(self._view.x_m, -right_m)
        here_m = float(self._world.ego_along_m[self._world.index(time_s)])
        self._paint_road(image, time_s, here_m, eye)
        things = [*self._scenery(time_s, here_m, eye), *self._actors(time_s, eye)]
        for thing in sorted(things, key=lambda thing: -abs(thing.place)):
            if -thing.size_m[0] / 2 < thing.place.real - NEAR_M < FAR_M:
                colours, outlines = zip(*thing.polygons, strict=True)
                forward_m, left_m, up_m = (np.concatenate(outlines) * thing.size_m).T
                flat = thing.place + (forward_m + 1j * left_m) * cmath.exp(1j * thing.yaw_rad)
                self._paint(image, zip(colours, map(len, outlines), strict=True), flat, up_m + thing.base_m)
        return self._exposed(image, time_s, right_m)

    def _exposed(self, image: Array, time_s: float, right_m: float) -> Array:
        """As a lens and a sensor would pass it on. No two frames or cameras share their noise."""
        width, height = self._view.width, self._view.height
        image = cv2.GaussianBlur(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), (3, 3), BLUR_PX)
        first = np.random.default_rng((abs(self._world.index(time_s)), int(right_m > 0))).integers(height)
        return cv2.add(image, self._noise[first : first + height], dtype=cv2.CV_8U)

    def _paint(self, image: Array, polygons: Iterable[tuple[Colour, int]], flat: Array, up_m: Array | float) -> None:
        """Each polygon has a colour, and takes that many of the points."""
        view, ahead = self._view, (flat.real > NEAR_M).tolist()
        scale = view.focal_px / np.maximum(flat.real, NEAR_M)
        points = np.transpose(
            [view.ahead_column_px - flat.imag * scale, view.horizon_row_px - (up_m - view.z_m) * scale]
        )
        fixed = np.rint(((points + 0.5) * OVERSAMPLING - 0.5) * 2**FRACTION_BITS).astype(np.int32, order="C")
        end = 0
        for colour, count in polygons:
            start, end = end, end + count
            if any(ahead[start:end]):
                cv2.fillPoly(image, [fixed[start:end]], colour, cv2.LINE_8, FRACTION_BITS)

    def _paint_road(self, image: Array, time_s: float, here_m: float, eye: complex) -> None:
        def strip(colour: Colour, along_m: Array, right_m: float, left_m: float) -> None:
            outline = np.concatenate(
                [self._world.on_road(along_m, right_m), self._world.on_road(along_m[::-1], left_m)]
            )
            self._paint(image, [(colour, len(outline))], self._world.in_ego_axes(outline, time_s) - eye, 0.0)

        ahead_m = here_m + np.geomspace(3, FAR_M, 30)
        right_m, left_m = -LANE_M / 2 - 2.3, 1.5 * LANE_M
        strip(PAVEMENT, ahead_m, right_m - 2.2, left_m + 2.2)
        strip(ASPHALT, ahead_m, right_m, left_m)
        strip(WHITE, ahead_m, -LANE_M / 2 - 0.06, -LANE_M / 2 + 0.06)
        for dash in range(math.ceil(here_m / DASH_STEP_M), int((here_m + FAR_M / 2) / DASH_STEP_M)):
            strip(WHITE, dash * DASH_STEP_M + np.array([0.0, 3.0]), LANE_M / 2 - 0.06, LANE_M / 2 + 0.06)

    def _scenery(self, time_s: float, here_m: float, eye: complex) -> list[_Thing]:
        things = []
        for plot in range(int(here_m / SCENERY_STEP_M), int((here_m + FAR_M) / SCENERY_STEP_M)):
            for side, across_m in enumerate((-14.0, 15.5)):
                rng = np.random.default_rng((self._seed, abs(plot), side))
                ends = self._world.on_road(plot * SCENERY_STEP_M + np.array([0.0, 1.0]), across_m)
                place, further = self._world.in_ego_axes(ends, time_s) - eye
                blue, green, red = (rng.integers(130, 215) + rng.integers(-25, 25, 3)).tolist()
                if rng.random() < 0.6:
                    size_m, polygons = (11.0, 9.0, rng.uniform(7, 12)), roadside.house((blue, green, red), 0.5 - side)
                else:
                    size_m, polygons = (
                        (1.0, 8.0, rng.uniform(7, 11)),
                        roadside.tree((blue // 4, green * 2 // 3, red // 3)),
                    )
                things.append(_Thing(place, cmath.phase(further - place), size_m, 0.0, polygons))
        return things

    def _actors(self, time_s: float, eye: complex) -> list[_Thing]:
        world, now, things = self._world, self._world.index(time_s), []
        for i, actor in enumerate(world.scenario.actors):
            place = complex(world.in_ego_axes(world.centres[i, now], time_s)) - eye
            yaw_rad = float(world.yaw_rad[i, now] - world.ego_yaw_rad[now])
            size_m, base_m = world.sizes_m[i], float(world.base_m[i])
            seen_from, walked_m = -place * cmath.exp(-1j * yaw_rad), abs(world.centres[i, now] - world.centres[i, 0])
            if actor.label in VEHICLES:
                braking, boxy = world.lamp(i, time_s) == "braking", actor.label != "car"
                polygons = vehicles.vehicle(
                    actor.colour, seen_from.real / size_m[0], seen_from.imag / size_m[1], braking=braking, boxy=boxy
                )
            elif actor.label in ("cyclist", "motorcycle"):
                polygons = people.rider(
                    actor.colour, walked_m * 1.5, side_on=abs(seen_from.imag) > 0.4 * abs(seen_from.real)
                )
            elif actor.label == "traffic_light":
                polygons = roadside.traffic_light(world.lamp(i, time_s), base_m / size_m[2])
            elif actor.label == "stop_sign":
                polygons = roadside.stop_sign(base_m / size_m[2])
            else:
                polygons, yaw_rad = people.person(actor.colour, math.sin(4 * walked_m)), 0.0
            things.append(_Thing(place, yaw_rad, size_m, base_m, polygons))
        return things
