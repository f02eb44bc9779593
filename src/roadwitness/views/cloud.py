"""The stage that turns dense disparity into a point cloud."""

from collections.abc import Iterator

import numpy as np

from roadwitness.graph import topics
from roadwitness.graph.params import Params, number
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Published
from roadwitness.perception.depth.camera import Rectifier
from roadwitness.values.drawings import CLOUD_POINT, Cloud
from roadwitness.values.sensors import CameraInfo, Disparity, Frame


class CloudParams(Params):
    step_px: int = number(3, "px", 1, 32, "One point for each square of this many pixels")
    max_range_m: float = number(50.0, "m", 1, 500, "Points further away are left out")


class CloudStage(Stage[CloudParams]):
    """Points in the left camera's optical frame, as bright as its image."""

    name = "cloud"
    params_type = CloudParams
    inputs = (
        Input(topics.DISPARITY, "project", companions=(topics.LEFT,)),
        Input(topics.LEFT_INFO, "calibrate_left", Timing.IMMEDIATE),
        Input(topics.RIGHT_INFO, "calibrate_right", Timing.IMMEDIATE),
    )
    outputs = (topics.CLOUD,)
    live_only = on_demand = True

    def __init__(self, params: CloudParams) -> None:
        super().__init__(params)
        self._left: Rectifier | None = None
        self._right: CameraInfo | None = None

    def calibrate_left(self, info: CameraInfo) -> None:
        if self._left is None or info != self._left.info:
            self._left = Rectifier(info)

    def calibrate_right(self, info: CameraInfo) -> None:
        self._right = info

    def project(self, disparity: Disparity, frame: Frame | None) -> Iterator[Published]:
        if not (self._left and self._right and frame):
            return
        info, step = self._left.info, self.params.step_px
        found_px = disparity.pixels[::step, ::step]
        shift_px = found_px - (info.p[2] - self._right.p[2])
        focal_baseline = disparity.focal_px * disparity.baseline_m
        rows, columns = np.nonzero((found_px >= 0) & (shift_px > focal_baseline / self.params.max_range_m))
        range_m = focal_baseline / shift_px[rows, columns]
        rows, columns = step * rows, step * columns
        rays = np.stack([(columns - info.p[2]) / info.p[0], (rows - info.p[6]) / info.p[5], np.ones(len(rows))], axis=1)
        points = np.empty(len(rows), CLOUD_POINT)
        points["position_m"] = rays * range_m[:, None] @ np.reshape(info.r, (3, 3))  # Undoes the rectifying turn.
        points["bgra"] = self._left.grey(frame.pixels)[rows, columns, None]
        points["bgra"][:, 3] = 255
        yield topics.CLOUD, Cloud(disparity.stamp_ns, disparity.frame_id, points)
