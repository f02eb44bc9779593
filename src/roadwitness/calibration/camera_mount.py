"""The camera's pitch and yaw: on a straight road, the vehicle's forward axis is where the image expands from."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roadwitness.calibration.egomotion import Step, solve
from roadwitness.values import SECOND_NS, Array

MAX_TURN_RAD_S = 0.04  # In a bend, a camera ahead of the rear axle also moves sideways.
MIN_PARALLAX_RAD, MIN_PARALLAX_SIGMAS = 0.002, 5.0
MIN_STRAIGHT_S = 3.0
INDEPENDENT_S = 1.0
MAX_SIGMA_DEG, MAX_ANGLE_DEG = 0.5, 30.0


class CameraMount(NamedTuple):
    heading: Array
    sigma_deg: float
    straight_s: float

    @property
    def pitch_deg(self) -> float:
        return -math.degrees(math.atan(self.heading[1]))

    @property
    def yaw_deg(self) -> float:
        return math.degrees(math.atan2(self.heading[0], math.hypot(1, self.heading[1])))


def find_camera_mount(steps: Sequence[Step]) -> CameraMount | None:
    """None without enough straight driving that agrees."""
    heading, mount = np.zeros(2), None
    for some in (steps[:: max(1, len(steps) // 200)], steps):  # The first pass finds where the second starts.
        headings, straight_s = [], 0.0
        for step in some:
            move, elapsed_s = solve(step, heading, free=True), (step.end_ns - step.start_ns) / SECOND_NS
            moving = move.parallax_rad > max(MIN_PARALLAX_RAD, MIN_PARALLAX_SIGMAS * move.sigma_rad)
            if moving and abs(move.turn_rad[1]) < MAX_TURN_RAD_S * elapsed_s:
                headings.append(move.heading)
                straight_s += elapsed_s
        if not headings:
            return None
        heading = np.median(headings, axis=0)
        spread_rad = 1.48 * float(np.median(np.abs(headings - heading), axis=0).max())
        mount = CameraMount(
            heading, math.degrees(1.25 * spread_rad / math.sqrt(straight_s / INDEPENDENT_S)), straight_s
        )
    assert mount
    certain = mount.straight_s >= MIN_STRAIGHT_S and mount.sigma_deg <= MAX_SIGMA_DEG
    return mount if certain and max(abs(mount.pitch_deg), abs(mount.yaw_deg)) < MAX_ANGLE_DEG else None
