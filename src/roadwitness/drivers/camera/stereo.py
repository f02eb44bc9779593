"""A stereo rig: two devices, or one that gives both images side by side."""

import time
from collections.abc import Iterator
from contextlib import closing
from threading import Event

import numpy as np

from roadwitness.drivers.camera.base import UNCALIBRATED, CaptureParams, FrameDriver
from roadwitness.drivers.camera.capture import Capture
from roadwitness.drivers.camera.shots import Request, Shot
from roadwitness.drivers.camera.sources import KINDS, kind_of
from roadwitness.drivers.driver import DeviceError
from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.params import option
from roadwitness.graph.topics import Published
from roadwitness.perception.depth.info_file import read_pair
from roadwitness.values import SECOND_NS
from roadwitness.values.sensors import LEFT_FRAME, RIGHT_FRAME

RETRY_S = 1.0
PARTNER_WAIT_S = 0.1


class StereoParams(CaptureParams):
    left_source: str = option("/dev/video0", KINDS)
    right_source: str = option("", "The same; empty when the left source gives both images side by side")
    left_calibration: str = option("", "The left camera_calibration YAML file")
    right_calibration: str = option("", "The right one")


class Partner:
    """The right camera. It reconnects by itself, because losing it must not cost the left one."""

    def __init__(self, source: str, request: Request) -> None:
        self.problem = ""
        """Stays until the driver has published one of its frames."""
        self._source, self._request = source, request
        self._capture: Capture | None = Capture(source, request)
        self._retry_s, self._taken_ns = 0.0, 0
        self._half_period_ns = 0

    def nearest(self, stamp_ns: int) -> Shot | None:
        if self._capture is None:
            if time.monotonic() >= self._retry_s:
                self._capture = Capture(self._source, self._request)
            return None
        try:
            shots = self._capture.recent(stamp_ns - self._half_period_ns, 0 if self.problem else PARTNER_WAIT_S)
        except DeviceError as error:
            self.drop(error)
            return None
        if len(shots) > 1:
            self._half_period_ns = min(int(np.diff([shot.stamp_ns for shot in shots]).min()), SECOND_NS) // 2
        shot = min(shots, key=lambda shot: abs(shot.stamp_ns - stamp_ns), default=None)
        if shot is None or shot.stamp_ns <= self._taken_ns:
            self.problem = f"{self._capture.name} has played to its end." if self._capture.ended else self.problem
            return None
        self._taken_ns = shot.stamp_ns
        return shot

    def drop(self, error: DeviceError) -> None:
        self.close()
        self.problem, self._capture, self._retry_s = str(error), None, time.monotonic() + RETRY_S

    def close(self) -> None:
        if self._capture:
            self._capture.close()


class StereoDriver(FrameDriver[StereoParams]):
    """Each image keeps its own capture time, so that the depth stage sees the skew."""

    name = "stereo_camera"
    params_type = StereoParams
    outputs = (topics.LEFT_INFO, topics.LEFT, topics.RIGHT_INFO, topics.RIGHT)

    def __init__(self, params: StereoParams) -> None:
        for source in (params.left_source, *filter(None, [params.right_source])):
            kind_of(source)
        if params.left_source == params.right_source:
            raise InputError("left_source and right_source are the same. For side by side, leave right_source empty.")
        pair = read_pair(params.left_calibration, params.right_calibration)
        super().__init__(params, {info.frame_id: info for info in pair or ()})

    def samples(self, stopping: Event) -> Iterator[Published]:
        self.warning = "" if self._infos else UNCALIBRATED
        return self._two_devices(stopping) if self.params.right_source else self._side_by_side(stopping)

    def _side_by_side(self, stopping: Event) -> Iterator[Published]:
        with closing(Capture(self.params.left_source, self._request(across=2))) as capture:
            for shot in self._due(capture, stopping):
                if picture := self._load(shot, capture.name):
                    width = picture[0].shape[1] // 2
                    for frame_id, start in ((LEFT_FRAME, 0), (RIGHT_FRAME, width)):
                        half = np.ascontiguousarray(picture[0][:, start : start + width])
                        yield from self._publish(frame_id, shot.stamp_ns, (half, b""))

    def _two_devices(self, stopping: Event) -> Iterator[Published]:
        request, usual_warning = self._request(), self.warning
        with (
            closing(Capture(self.params.left_source, request)) as left,
            closing(Partner(self.params.right_source, request)) as right,
        ):
            for shot in self._due(left, stopping):
                if not (picture := self._load(shot, left.name)):
                    continue
                yield from self._publish(LEFT_FRAME, shot.stamp_ns, picture)
                other = right.nearest(shot.stamp_ns)
                try:
                    if other and (picture := self._load(other, "The right camera")):
                        self.details["skew_ms"] = f"{(other.stamp_ns - shot.stamp_ns) / 1e6:.1f}"
                        yield from self._publish(RIGHT_FRAME, other.stamp_ns, picture)
                        right.problem = ""
                except DeviceError as error:
                    right.drop(error)
                self.warning = f"Only the left camera works. {right.problem}" if right.problem else usual_warning
