"""The depth stage."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from roadwitness.graph import topics
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Published
from roadwitness.perception.boxes import cut_edges
from roadwitness.perception.depth.camera import Camera, Rectifier
from roadwitness.perception.depth.checks import check_baseline, check_image_size, check_pair, optical_pose
from roadwitness.perception.depth.flow import FrameChange
from roadwitness.perception.depth.footprint import Outlines, lateral_centre, surface_variance
from roadwitness.perception.depth.mono import GroundPlane, size_range
from roadwitness.perception.depth.stereo import DENSE_MAX_PX, dense_disparity, object_disparity
from roadwitness.values import SECOND_NS, Array
from roadwitness.values.frames import OPTICAL_AXES, Mounts, pose_matrix
from roadwitness.values.objects import SIGNALS, SIZES, VEHICLES, Detections, Measurement, Measurements
from roadwitness.values.sensors import LEFT_FRAME, CameraInfo, Disparity, Frame, Transforms

DEFAULT_HEIGHT_M = 1.3
DEFAULT_FORWARD_M = 1.9
# The surface that stereo matches lies behind the object's nearest point: a bumper, a wheel, a foot.
SURFACE_SETBACK_M = {"car": 0.45, "truck": 0.4, "bus": 0.3, "cyclist": 0.8, "motorcycle": 0.5, "pedestrian": 0.4}
MAX_PRIOR_SPREAD = 0.15
MIN_RANGE_M = 0.5
MIN_HEIGHT_M = 0.05
CONFIDENT_SCORE = 0.4


class DepthParams(Params):
    stereo: bool = option(True, "Use the right camera when there is one")
    dense: bool = option(False, "Also publish a disparity for every pixel")
    fov_deg: float = number(70.0, "deg", 10, 160, "Horizontal field of view, used without CameraInfo")
    camera_height_m: float | None = number(None, "m", 0.1, 5, f"Above the road; else from TF, else {DEFAULT_HEIGHT_M}")
    camera_forward_m: float | None = number(None, "m", -5, 20, f"Of base_link; else from TF, else {DEFAULT_FORWARD_M}")
    camera_pitch_deg: float | None = number(None, "deg", -30, 30, "Down from level; else from TF, else 0")
    pair_tolerance_s: float = number(0.025, "s", 0, 0.2, "Largest difference between the stamps of a stereo pair")


class Depth(Stage[DepthParams]):
    """Gives each detection a range: by stereo where that works, and from the left image alone where not."""

    name = "depth"
    params_type = DepthParams
    inputs = (
        Input(topics.DETECTIONS, "measure", companions=(topics.LEFT, topics.RIGHT)),
        Input(topics.LEFT_INFO, "calibrate_left", Timing.IMMEDIATE),
        Input(topics.RIGHT_INFO, "calibrate_right", Timing.IMMEDIATE),
        Input(topics.TF_STATIC, "mount", Timing.IMMEDIATE),
    )
    outputs = (topics.MEASUREMENTS, topics.DISPARITY)

    def __init__(self, params: DepthParams) -> None:
        super().__init__(params)
        self.tolerance_s = params.pair_tolerance_s
        self._mounts = Mounts()
        self._left_info: CameraInfo | None = None
        self._camera: Camera | None = None
        self._right: Rectifier | None = None
        self._pair_checked, self._checked_ns = False, -SECOND_NS

    def reset(self) -> None:
        self._ground, self._change = GroundPlane(), FrameChange()
        self._previous_ns: int | None = None

    def calibrate_left(self, info: CameraInfo) -> None:
        if info != self._left_info and info.k[0] > 0:  # An uncalibrated driver sends zeros.
            self._left_info, self._camera = info, None

    def calibrate_right(self, info: CameraInfo) -> None:
        if self.params.stereo and info.k[0] > 0 and (self._right is None or info != self._right.info):
            check_baseline(info)
            self._right = Rectifier(info)

    def mount(self, static: Transforms) -> None:
        self._mounts.add(static)
        self._camera = None

    def _camera_for(self, width: int, height: int) -> Camera:
        if self._camera and (self._camera.info.width, self._camera.info.height) == (width, height):
            return self._camera
        info = self._left_info or CameraInfo.pinhole(LEFT_FRAME, width, height, self.params.fov_deg)
        check_image_size(info, (width, height))
        pose = self._mounts.pose(info.frame_id)
        if pose is None:
            pose = pose_matrix(OPTICAL_AXES, (DEFAULT_FORWARD_M, 0.0, DEFAULT_HEIGHT_M))
        elif self.params.camera_pitch_deg is None:
            pose = optical_pose(pose)
        if pose[2, 3] < MIN_HEIGHT_M:  # base_link is not on the road, so TF does not tell the height.
            pose[2, 3] = DEFAULT_HEIGHT_M
        for axis, given in ((0, self.params.camera_forward_m), (2, self.params.camera_height_m)):
            pose[axis, 3] = pose[axis, 3] if given is None else given
        if self.params.camera_pitch_deg is not None:
            pitch = np.radians([0.0, self.params.camera_pitch_deg, 0.0])
            pose[:3, :3] = cv2.Rodrigues(pitch)[0] @ OPTICAL_AXES
        self._camera = Camera(info, pose)
        return self._camera

    def measure(self, detections: Detections, left: Frame | None, right: Frame | None) -> Iterator[Published]:
        camera = self._camera_for(detections.width, detections.height)
        pair = None
        if left and right and self._right and self._left_info:
            check_image_size(self._right.info, right.size)
            pair = (camera.grey(left.pixels), self._right.grey(right.pixels))
            if not self._pair_checked and abs(detections.stamp_ns - self._checked_ns) >= SECOND_NS:
                self._pair_checked, self._checked_ns = check_pair(*pair), detections.stamp_ns
        objects = self._locate(detections, camera, pair) if detections.objects else ()
        self._previous_ns = detections.stamp_ns
        horizon_px = camera.viewpoint.horizon_row_px - camera.viewpoint.focal_px * self._ground.horizon
        viewpoint = replace(camera.viewpoint, horizon_row_px=horizon_px, calibrated=self._left_info is not None)
        change = self._change.update(left, camera.viewpoint) if left else (math.nan, 0.0)
        yield topics.MEASUREMENTS, Measurements(detections.stamp_ns, viewpoint, detections.view, objects, *change)
        if pair and self.params.dense:
            baseline_m = self._focal_baseline(camera) / camera.focal_px
            pixels = dense_disparity(*pair)
            yield (
                topics.DISPARITY,
                Disparity(detections.stamp_ns, camera.info.frame_id, pixels, camera.focal_px, baseline_m, DENSE_MAX_PX),
            )

    def _focal_baseline(self, camera: Camera) -> float:
        assert self._right
        return camera.info.p[3] - self._right.info.p[3]

    def _locate(self, frame: Detections, camera: Camera, pair: tuple[Array, Array] | None) -> tuple[Measurement, ...]:
        labels = [item.label for item in frame.objects]
        input_boxes = np.array([item.box for item in frame.objects])
        boxes = camera.boxes(input_boxes)
        tangents, forward_share = camera.directions(boxes)
        seen = Outlines(
            boxes,
            tangents,
            cut=cut_edges(input_boxes, frame.width, frame.height),
            sizes=np.array([SIZES[label] for label in labels]),
            confident=np.array([item.score >= CONFIDENT_SCORE for item in frame.objects]),
            rigid=np.array([label in VEHICLES for label in labels]),
        )
        hides, feet, height_m = seen.hiding(), tangents[:, 3], camera.viewpoint.z_m
        half_hidden = seen.half_hidden(hides)
        standing = np.array([label not in SIGNALS for label in labels]) & ~seen.cut[:, 3] & ~half_hidden
        by_size = size_range(tangents, seen.sizes, seen.cut, half_hidden, camera.focal_px)
        range_m, variance = self._ground.fuse(feet, standing, by_size, height_m)

        disparity, disparity_variance = np.full((2, len(labels)), math.nan)
        if pair:
            focal_baseline = self._focal_baseline(camera) * forward_share
            disparity, disparity_variance = self._match(pair, camera, seen, hides, focal_baseline / range_m, range_m)
            surface_m, setback_m = focal_baseline / disparity, [SURFACE_SETBACK_M.get(label, 0.0) for label in labels]
            range_m = np.where(disparity > 0, surface_m - setback_m, range_m)
            variance = np.where(disparity > 0, (surface_m / disparity) ** 2 * disparity_variance, variance)
        stereo, range_m = disparity > 0, np.maximum(range_m, MIN_RANGE_M)

        if self._previous_ns is not None:
            known = standing & seen.confident & ~seen.cut[:, 1] & (stereo | (seen.sizes[:, 3] < MAX_PRIOR_SPREAD))
            elapsed_s = (frame.stamp_ns - self._previous_ns) / SECOND_NS
            self._ground.refine(feet[known], np.where(stereo, range_m, by_size[0])[known], height_m, elapsed_s)

        columns = (
            range_m,
            variance + surface_variance(seen, hides, range_m),
            *lateral_centre(seen, hides, range_m, camera.focal_px),
            np.where(seen.cut.any(axis=1) | half_hidden, math.nan, tangents[:, 1] - feet),
            disparity,
            disparity_variance,
        )
        return tuple(
            Measurement(item, "stereo" if matched else "mono", *row)
            for item, matched, row in zip(frame.objects, stereo.tolist(), np.transpose(columns).tolist(), strict=True)
        )

    def _match(
        self,
        pair: tuple[Array, Array],
        camera: Camera,
        seen: Outlines,
        hides: Array,
        expected_px: Array,
        range_m: Array,
    ) -> Array:
        """Disparities and their variances, searched for around what the left image alone suggests. NaN where none."""
        assert self._right
        found = np.full((2, len(range_m)), math.nan)
        centre_shift_px = camera.info.p[2] - self._right.info.p[2]
        for i, shift_px in enumerate((expected_px + centre_shift_px).tolist()):
            if 0 < shift_px < camera.info.width / 3:
                depth_share = seen.sizes[i, 0] / range_m[i]
                found[:, i] = object_disparity(*pair, seen.boxes[i], shift_px, seen.boxes[hides[i]], depth_share)
        found[0] -= centre_shift_px
        return np.where(found[0] > 0, found, math.nan)
