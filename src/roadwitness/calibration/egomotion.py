"""How the camera turned between two frames, and in which direction it moved, from the epipolar constraint."""

from typing import NamedTuple

import cv2
import numpy as np

from roadwitness.values import Array

ROUNDS = 12
MIN_SIGMA_RAD = 1e-4


class Step(NamedTuple):
    """Between two frames. `before` and `after` are the same points in each, as tangents right and down."""

    start_ns: int
    end_ns: int
    before: Array
    after: Array


class Move(NamedTuple):
    turn_rad: Array
    """A rotation vector in the optical frame."""
    heading: Array
    """The tangents of the point towards which the camera moved."""
    parallax_rad: float
    """How far a typical point moved away from there. Negative in reverse."""
    sigma_rad: float


def _turned(points: Array, turn_rad: Array) -> Array:
    rays = np.column_stack([points, np.ones(len(points))]) @ cv2.Rodrigues(turn_rad)[0].T
    return rays[:, :2] / rays[:, 2:]


def solve(step: Step, heading: Array, *, free: bool) -> Move:
    """With the turn taken out, each point moves along its line through the heading, which only `free` may change.

    Gauss-Newton from no turn, with weights that narrow until other traffic no longer counts.
    """
    turn_rad, heading = np.zeros(3), np.array(heading, float)
    for count in range(ROUNDS):
        before, after = _turned(step.before, -turn_rad / 2), _turned(step.after, turn_rad / 2)
        middle, flow = (before + after) / 2, after - before
        distance = np.maximum(np.linalg.norm(middle - heading, axis=1), 0.03)
        outward = (middle - heading) / distance[:, None]
        (x, y), (nx, ny) = middle.T, (-outward[:, 1], outward[:, 0])
        miss, along = nx * flow[:, 0] + ny * flow[:, 1], (outward * flow).sum(axis=1)
        terms = [-nx * x * y - ny * (1 + y * y), nx * (1 + x * x) + ny * x * y, ny * x - nx * y]
        if free and count > 1:
            terms += [nx * along / distance, ny * along / distance]
        sigma_rad = max(1.48 * float(np.median(np.abs(miss))), MIN_SIGMA_RAD)
        jacobian = np.array(terms)
        weighted = jacobian / (1 + (miss / (2 * sigma_rad)) ** 2) ** 2
        change = np.linalg.solve(weighted @ jacobian.T + 1e-6 * np.eye(len(terms)), -weighted @ miss)
        turn_rad = turn_rad + change[:3]
        heading = heading + np.clip(change[3:], -0.1, 0.1) if len(change) > 3 else heading
    return Move(turn_rad, heading, float(np.median(along)), sigma_rad)
