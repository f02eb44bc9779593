"""The depth stage."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from roadwitness.graph import topics
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Published
from roadwitness.perception.boxes import cut_edges
from roadwitness.perception.depth.bias import DisparityBias
from roadwitness.perception.depth.camera import Camera, Rectifier
from roadwitness.perception.depth.checks import check_baseline, check_image_size, check_pair, optical_pose
from roadwitness.perception.depth.flow import FrameChange
from roadwitness.perception.depth.footprint import Outlines, lateral_centre, setback, surface_variance
from roadwitness.perception.depth.health import PairHealth
from roadwitness.perception.depth.info_file import read_info
from roadwitness.perception.depth.looming import Looming
from roadwitness.perception.depth.mono import GroundPlane, size_range
from roadwitness.perception.depth.pair import Pair
from roadwitness.values import SECOND_NS
from roadwitness.values.frames import OPTICAL_AXES, Mounts, from_degrees, pose_matrix, to_degrees
from roadwitness.values.objects import SIGNALS, SIZES, VEHICLES, Detections, Measurement, Measurements
from roadwitness.values.sensors import LEFT_FRAME, CameraInfo, Frame, Transforms

DEFAULT_HEIGHT_M = 1.3
DEFAULT_FORWARD_M = 1.9
MAX_PRIOR_SPREAD = 0.15
MIN_RANGE_M = 0.5
MIN_HEIGHT_M = 0.05
CONFIDENT_SCORE = 0.4
SQUARE_ON_TANGENT = 0.06


class DepthParams(Params):
    stereo: bool = option(True, "Use the right camera when there is one")
    dense: bool = option(False, "Also publish a disparity for every pixel")
    calibration: str = option("", "A camera_calibration YAML file, used without CameraInfo")
    fov_deg: float = number(70.0, "deg", 10, 160, "Horizontal field of view, used without either")
    camera_height_m: float | None = number(None, "m", 0.1, 5, f"Above the road; else from TF, else {DEFAULT_HEIGHT_M}")
    camera_forward_m: float | None = number(None, "m", -5, 20, f"Of base_link; else from TF, else {DEFAULT_FORWARD_M}")
    camera_pitch_deg: float | None = number(None, "deg", -30, 30, "Down from level; else from TF, else 0")
    camera_yaw_deg: float | None = number(None, "deg", -30, 30, "Left of straight ahead; else from TF, else 0")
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
        self._left_info = read_info(params.calibration, LEFT_FRAME) if params.calibration else None
        self._camera: Camera | None = None
        self._right: Rectifier | None = None
        self._sides_checked = False

    def reset(self) -> None:
        self._ground, self._change, self._health = GroundPlane(), FrameChange(), PairHealth()
        self._looming = Looming()
        self._previous_ns: int | None = None

    def calibrate_left(self, info: CameraInfo) -> None:
        if info != self._left_info and info.k[0] > 0:  # An uncalibrated driver sends zeros.
            self._left_info, self._camera, self._health.bias = info, None, DisparityBias()

    def calibrate_right(self, info: CameraInfo) -> None:
        self._health.hear_right(info.stamp_ns)
        if self.params.stereo and info.k[0] > 0 and (self._right is None or info != self._right.info):
            check_baseline(info)
            self._right, self._health.bias = Rectifier(info), DisparityBias()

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
        pitch_deg, yaw_deg = self.params.camera_pitch_deg, self.params.camera_yaw_deg
        if pitch_deg is not None:
            pose[:3, :3] = from_degrees(0.0, pitch_deg, yaw_deg) @ OPTICAL_AXES
        elif yaw_deg is not None:
            pose[:3, :3] = from_degrees(*to_degrees(pose[:3, :3] @ OPTICAL_AXES.T)[:2], yaw_deg) @ OPTICAL_AXES
        self._camera = Camera(info, pose)
        return self._camera

    def measure(self, detections: Detections, left: Frame | None, right: Frame | None) -> Iterator[Published]:
        camera = self._camera_for(detections.width, detections.height)
        change = self._change.update(left, camera.viewpoint) if left else (math.nan, 0.0)
        elapsed_s = math.nan if self._previous_ns is None else (detections.stamp_ns - self._previous_ns) / SECOND_NS
        pair = self._pair(detections, camera, left, right)
        objects = self._locate(detections, camera, left, pair, change[0], elapsed_s) if detections.objects else ()
        self._previous_ns = detections.stamp_ns
        horizon_px = camera.viewpoint.horizon_row_px - camera.viewpoint.focal_px * self._ground.horizon
        viewpoint = replace(camera.viewpoint, horizon_row_px=horizon_px, calibrated=self._left_info is not None)
        yield topics.MEASUREMENTS, Measurements(detections.stamp_ns, viewpoint, detections.view, objects, *change)
        if pair and (self.params.dense or topics.DISPARITY in self.wanted):
            yield topics.DISPARITY, pair.dense(detections.stamp_ns)

    def _pair(self, frame: Detections, camera: Camera, left: Frame | None, right: Frame | None) -> Pair | None:
        """The stereo images, if there are any that can be trusted."""
        if not (self._right and self._left_info):
            return None
        stamp_ns, health = frame.stamp_ns, self._health
        pair = Pair(camera, left, self._right, right, health.bias) if left and right else None
        health.time_pair(left.stamp_ns if left else stamp_ns, right.stamp_ns if right else None)
        if pair:
            health.bias.update(stamp_ns, pair.images[0])
        if pair and health.check_due(stamp_ns):
            boxes = np.reshape([item.box for item in frame.objects], (-1, 4))
            health.add_check(stamp_ns, pair.points(), camera.boxes(boxes))
            # Cameras that look apart give negative disparities, as swapped ones do.
            self._sides_checked = self._sides_checked or (not health.yawed and check_pair(*pair.images))
        self.warning, self.details = health.report()
        return pair if health.aligned else None

    def _locate(
        self,
        frame: Detections,
        camera: Camera,
        left: Frame | None,
        pair: Pair | None,
        turn_rad: float,
        elapsed_s: float,
    ) -> tuple[Measurement, ...]:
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
        half_hidden, whole = seen.half_hidden(hides), ~seen.cut.any(axis=1)
        usual_size = seen.sizes[:, 3] < MAX_PRIOR_SPREAD
        standing = np.array([label not in SIGNALS for label in labels]) & ~seen.cut[:, 3] & ~half_hidden
        by_size = size_range(tangents, seen.sizes, seen.cut, half_hidden, camera.focal_px)
        range_m, variance = self._ground.fuse(feet, standing, by_size, height_m)

        disparity, disparity_variance = np.full((2, len(labels)), math.nan)
        if pair:
            focal_baseline = pair.focal_baseline * forward_share
            expected_px = focal_baseline / range_m
            disparity, disparity_variance = pair.match(seen, hides, expected_px, range_m)
            if self._health.faulty:
                bearing = (tangents[:, 0] + tangents[:, 2]) / 2
                fault_px2 = self._health.variance_rad2(range_m, bearing, turn_rad / elapsed_s) * camera.focal_px**2
                spoilt = fault_px2 / expected_px**2 > variance / range_m**2  # The left image alone does better.
                disparity, disparity_variance = np.where(spoilt, math.nan, [disparity, disparity_variance + fault_px2])
            surface_m = focal_baseline / disparity
            cars = (disparity > 0) & seen.rigid & seen.confident & whole & usual_size
            self._health.compare(surface_m[cars], by_size[0][cars])
            range_m = np.where(disparity > 0, surface_m, range_m)
            variance = np.where(disparity > 0, (surface_m / disparity) ** 2 * disparity_variance, variance)
        stereo, height_ratio = disparity > 0, np.where(whole & ~half_hidden, tangents[:, 1] - feet, math.nan)
        ahead = seen.rigid & seen.confident & ~stereo & (seen.obliquity < SQUARE_ON_TANGENT)
        self._looming.steady(left.pixels if left else None, input_boxes, ahead, range_m, height_ratio, elapsed_s)
        range_m = np.maximum(range_m - setback(seen, labels, range_m, stereo), MIN_RANGE_M)

        if elapsed_s > 0:
            known = standing & seen.confident & ~seen.cut[:, 1] & (stereo | usual_size)
            self._ground.refine(feet[known], np.where(stereo, range_m, by_size[0])[known], height_m, elapsed_s)

        columns = (
            range_m,
            variance + surface_variance(seen, hides, range_m),
            *lateral_centre(seen, hides, range_m, camera.focal_px),
            height_ratio,
            disparity,
            disparity_variance,
        )
        return tuple(
            Measurement(item, "stereo" if matched else "mono", *row)
            for item, matched, row in zip(frame.objects, stereo.tolist(), np.transpose(columns).tolist(), strict=True)
        )
