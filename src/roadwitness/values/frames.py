"""Rigid transforms between coordinate frames, as 4x4 matrices."""

import math

import cv2
import numpy as np

from roadwitness.values import Array
from roadwitness.values.sensors import BASE_FRAME, Transform, Transforms

# Columns: a camera's optical axes (right, down, forward) in body axes (forward, left, up).
OPTICAL_AXES = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])
FOOTPRINT_FRAME = "base_footprint"


def pose_matrix(rotation: Array, translation_m: Array | tuple[float, ...]) -> Array:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, translation_m
    return pose


def from_degrees(roll: float | None, pitch: float | None, yaw: float | None) -> Array:
    """The rotation by these angles about the parent's fixed x, y and z axes, as in URDF. One not given is zero."""
    x, y, z = (cv2.Rodrigues(turn)[0] for turn in np.diag(np.radians([roll or 0.0, pitch or 0.0, yaw or 0.0])))
    return z @ y @ x


def to_degrees(rotation: Array) -> tuple[float, float, float]:
    """Roll, pitch and yaw. The roll is whatever the other two leave, so the three also hold at a pitch of 90."""
    pitch = math.degrees(math.atan2(-rotation[2, 0], math.hypot(rotation[0, 0], rotation[1, 0])))
    yaw = math.degrees(math.atan2(rotation[1, 0], rotation[0, 0]))
    rest = from_degrees(0.0, pitch, yaw).T @ rotation
    return math.degrees(math.atan2(rest[2, 1], rest[1, 1])), pitch, yaw


def to_transform(parent: str, child: str, pose: Array) -> Transform:
    turn = cv2.Rodrigues(pose[:3, :3])[0].ravel()
    angle = float(np.linalg.norm(turn))
    x, y, z = (turn * np.sinc(angle / math.tau) / 2).tolist()
    return Transform(parent, child, tuple(pose[:3, 3].tolist()), (x, y, z, math.cos(angle / 2)))


def to_pose(transform: Transform) -> Array:
    axis = np.array(transform.rotation[:3])
    sine = float(np.linalg.norm(axis))
    turn = axis * (2 * math.atan2(sine, transform.rotation[3]) / sine if sine else 0.0)
    return pose_matrix(cv2.Rodrigues(turn)[0], transform.translation_m)


class Mounts:
    """The static transforms seen so far."""

    def __init__(self) -> None:
        self._by_child: dict[str, Transform] = {}

    def add(self, static: Transforms) -> None:
        self._by_child.update({transform.child: transform for transform in static.transforms})

    def pose(self, frame_id: str) -> Array | None:
        """The pose of a frame on the vehicle, with z from the road. None when no chain leads to it from base_link."""
        pose = np.eye(4)
        for _ in self._by_child:
            if frame_id == BASE_FRAME or frame_id not in self._by_child:
                break
            link = self._by_child[frame_id]
            pose, frame_id = to_pose(link) @ pose, link.parent
        pose[2, 3] += self._base_height_m()
        return pose if frame_id == BASE_FRAME else None

    def _base_height_m(self) -> float:
        if (link := self._by_child.get(BASE_FRAME)) and link.parent == FOOTPRINT_FRAME:
            return link.translation_m[2]
        link = self._by_child.get(FOOTPRINT_FRAME)
        return -link.translation_m[2] if link and link.parent == BASE_FRAME else 0.0
