"""Where the sensors sit on the vehicle, as static transforms."""

from collections.abc import Iterator
from threading import Event

import numpy as np

from roadwitness.drivers.clock import now_ns
from roadwitness.drivers.driver import Driver
from roadwitness.graph import topics
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.topics import Published
from roadwitness.perception.depth.info_file import read_pair
from roadwitness.perception.depth.stage import DEFAULT_FORWARD_M, DEFAULT_HEIGHT_M
from roadwitness.values.frames import OPTICAL_AXES, from_degrees, pose_matrix, to_transform
from roadwitness.values.sensors import BASE_FRAME, IMU_FRAME, LEFT_FRAME, RIGHT_FRAME, Transform, Transforms


class MountsParams(Params):
    """Names that a stage or another driver also has mean the same there, so that `/**` can set them together."""

    camera_height_m: float | None = number(None, "m", 0.1, 5, "The left or only camera, above the road")
    camera_forward_m: float | None = number(None, "m", -5, 20, "Ahead of base_link")
    camera_left_m: float | None = number(None, "m", -3, 3, "Left of the vehicle's middle")
    camera_pitch_deg: float | None = number(None, "deg", -30, 30, "Down from level")
    camera_yaw_deg: float | None = number(None, "deg", -30, 30, "Left of straight ahead")
    left_calibration: str = option("", "A stereo rig's left camera_calibration YAML")
    right_calibration: str = option("", "Its right one; the two place the right camera")
    imu_roll_deg: float | None = number(None, "deg", -180, 180, "Without any of the three angles they are estimated")
    imu_pitch_deg: float | None = number(None, "deg", -180, 180, "About the vehicle's left axis, after the roll")
    imu_yaw_deg: float | None = number(None, "deg", -180, 180, "About the vertical, after the pitch")
    imu_forward_m: float = number(0.0, "m", -5, 20, "Ahead of base_link")
    imu_left_m: float = number(0.0, "m", -3, 3, "Left of the vehicle's middle")
    imu_height_m: float = number(0.0, "m", 0, 5, "Above the road")


def given_mounts(params: MountsParams) -> Iterator[Transform]:
    """A sensor about which nothing is given gets no transform, so that no stage takes a guess for a fact."""
    forward_m, height_m = params.camera_forward_m, params.camera_height_m
    if any(value is not None for name, value in params if name.startswith("camera_")):
        rotation = from_degrees(0.0, params.camera_pitch_deg, params.camera_yaw_deg) @ OPTICAL_AXES
        forward_m = DEFAULT_FORWARD_M if forward_m is None else forward_m
        place = (forward_m, params.camera_left_m or 0.0, height_m or DEFAULT_HEIGHT_M)
        yield to_transform(BASE_FRAME, LEFT_FRAME, pose_matrix(rotation, place))
    if pair := read_pair(params.left_calibration, params.right_calibration):
        left, right = (np.reshape(info.r, (3, 3)) for info in pair)
        baseline_m = -pair[1].p[3] / pair[1].p[0]
        yield to_transform(LEFT_FRAME, RIGHT_FRAME, pose_matrix(left.T @ right, left[0] * baseline_m))
    angles = (params.imu_roll_deg, params.imu_pitch_deg, params.imu_yaw_deg)
    if any(angle is not None for angle in angles):
        place = (params.imu_forward_m, params.imu_left_m, params.imu_height_m)
        yield to_transform(BASE_FRAME, IMU_FRAME, pose_matrix(from_degrees(*angles), place))


class MountsDriver(Driver[MountsParams]):
    name = "mounts"
    params_type = MountsParams
    outputs = (topics.TF_STATIC,)

    def __init__(self, params: MountsParams) -> None:
        super().__init__(params)
        self._transforms = tuple(given_mounts(params))
        given = {transform.child for transform in self._transforms}
        self.details = {frame: "given" if frame in given else "unknown" for frame in (LEFT_FRAME, IMU_FRAME)}

    def samples(self, stopping: Event) -> Iterator[Published]:
        if self._transforms:
            yield topics.TF_STATIC, Transforms(now_ns(), self._transforms)
        stopping.wait()
