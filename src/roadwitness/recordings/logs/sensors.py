"""Putting one or more logs together as an IMU and a GPS."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import UNREADABLE, Skipped
from roadwitness.graph.topics import Published
from roadwitness.recordings.logs.conventions import AS_LOGGED, Conventions, find_conventions, find_linear_scale
from roadwitness.recordings.logs.log import Log, Reading, Readings, in_order
from roadwitness.recordings.params import InputParams
from roadwitness.recordings.recording import Recording
from roadwitness.values import nanoseconds
from roadwitness.values.frames import pose_matrix, to_transform
from roadwitness.values.sensors import BASE_FRAME, GRAVITY_M_S2, IMU_FRAME, Imu, Transform, Vector

MAX_PAIRING_GAP_NS = nanoseconds(0.25)
UNKNOWN: Vector = (math.nan, math.nan, math.nan)


def at_stamps_of(
    leading: Iterator[Reading], other: Iterator[Reading]
) -> Iterator[tuple[int, Vector, Vector] | Skipped]:
    """Each leading reading, with the other channel interpolated to its stamp; UNKNOWN where that has a gap."""
    unread: list[Skipped] = []

    def readable() -> Iterator[tuple[int, int, Vector]]:
        for item in in_order(other):
            if not isinstance(item, Skipped):
                yield item
            elif item.cause == UNREADABLE:
                unread.append(item)

    others = readable()
    before, after = None, next(others, None)
    for item in in_order(leading):
        if isinstance(item, Skipped):
            yield item
            continue
        place, stamp_ns, vector = item
        while after and after[0] < place:
            before, after = after, next(others, None)
        while unread:
            yield unread.pop(0)
        if after and after[0] == place:
            yield stamp_ns, vector, after[2]
            continue
        near = [side for side in (before, after) if side and abs(side[0] - place) <= MAX_PAIRING_GAP_NS]
        if len(near) == 2 and near[0][0] != near[1][0]:
            share = (place - near[0][0]) / (near[1][0] - near[0][0])
            x, y, z = (a + share * (b - a) for a, b in zip(near[0][2], near[1][2], strict=True))
            yield stamp_ns, vector, (x, y, z)
        else:
            yield stamp_ns, vector, near[0][2] if near else UNKNOWN


def _with_gravity(linear: Readings, scale: float, gravity: Readings | None) -> Iterator[Reading]:
    for item in at_stamps_of(linear(), gravity() if gravity else iter(())):
        if isinstance(item, Skipped):
            yield item
        else:
            stamp_ns, (x, y, z), (gx, gy, gz) = item if gravity else (*item[:2], (0.0, 0.0, GRAVITY_M_S2))
            yield stamp_ns, (scale * x + gx, scale * y + gy, scale * z + gz)


def _imu(accel: Readings, gyro: Readings | None, conventions: Conventions) -> Iterator[Published]:
    sign, scale = conventions
    for item in at_stamps_of(accel(), gyro() if gyro else iter(())):
        if type(item) is not tuple:
            yield topics.IMU, item
        elif conventions == AS_LOGGED:
            yield topics.IMU, Imu(*item)
        else:
            stamp_ns, (ax, ay, az), (gx, gy, gz) = item
            yield topics.IMU, Imu(stamp_ns, (sign * ax, sign * ay, sign * az), (scale * gx, scale * gy, scale * gz))


def _mount(axes: str) -> Transform:
    names = axes.lower().replace(" ", "").replace("+", "").split(",")
    directions = {
        f"{sign}{axis}": row * int(f"{sign}1") for axis, row in zip("xyz", np.eye(3), strict=True) for sign in ("", "-")
    }
    rotation = np.array([directions.get(name, np.zeros(3)) for name in names])
    if rotation.shape != (3, 3) or np.linalg.det(rotation) < 0.5:
        raise InputError(
            f"input.imu_axes is {axes!r}. It takes the right-handed axes forward, left, up, such as y,-x,z."
        )
    return to_transform(BASE_FRAME, IMU_FRAME, pose_matrix(rotation, (0.0, 0.0, 0.0)))


class Sensors:
    """Each sensor from the first of the logs that has it."""

    def __init__(self, logs: Sequence[Log], params: InputParams) -> None:
        self.names = ", ".join(log.place.name for log in logs)
        self.dated, self.zero_ns = logs[0].dated, logs[0].zero_ns
        if other := next((log for log in logs if log.dated != self.dated), None):
            raise InputError(
                f"Only one of {logs[0].place} and {other.place} has the time of day, so they cannot be lined up."
            )
        self.reaches = logs[0].reaches
        self._notes = [note for log in logs for note in log.notes]
        self._mounts = [_mount(params.imu_axes)] if params.imu_axes else []
        gps = next((log.gps for log in logs if log.gps), None)
        self._streams = [gps] if gps else []

        channels = {name: readings for log in reversed(logs) for name, readings in log.channels.items()}
        accel, gyro = channels.get("accel"), channels.get("gyro")
        if accel is None and "linear" in channels:
            known = all(log.linear_unit_known for log in logs)
            whole = (reading for reading in channels["linear"]() if not isinstance(reading, Skipped))
            scale = 1.0 if known else find_linear_scale(whole, gps, self._notes)
            accel = partial(_with_gravity, channels["linear"], scale, channels.get("gravity"))
            if "gravity" not in channels:
                self._notes.append("The accelerations hold no gravity, so their z axis is taken to point up.")
        if accel:
            unit_known = all(log.gyro_unit_known for log in logs if "gyro" in log.channels)
            conventions = (
                find_conventions(_imu(accel, gyro, AS_LOGGED), gps, unit_known, self._notes) if gyro else AS_LOGGED
            )
            self._streams.append(partial(_imu, accel, gyro, conventions))
        elif gyro:
            self._notes.append("The gyro is not used, because without accelerations nothing tells which way is up.")
        if not self._streams:
            raise InputError(f"{logs[0].place} gives neither accelerations nor a position or speed.")

    def recording(self, description: str) -> Recording:
        return Recording(description, self._streams, self._mounts, notes=list(self._notes))
