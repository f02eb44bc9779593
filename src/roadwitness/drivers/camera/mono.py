"""One camera."""

from collections.abc import Iterator
from contextlib import closing
from threading import Event

from roadwitness.drivers.camera.base import UNCALIBRATED, CaptureParams, FrameDriver
from roadwitness.drivers.camera.capture import Capture
from roadwitness.drivers.camera.sources import KINDS, kind_of
from roadwitness.graph import topics
from roadwitness.graph.params import option
from roadwitness.graph.topics import Published
from roadwitness.perception.depth.info_file import read_info
from roadwitness.values.sensors import LEFT_FRAME


class CameraParams(CaptureParams):
    source: str = option("/dev/video0", KINDS)
    calibration: str = option("", "A camera_calibration YAML file")


class CameraDriver(FrameDriver[CameraParams]):
    name = "camera"
    params_type = CameraParams
    outputs = (topics.LEFT_INFO, topics.LEFT)

    def __init__(self, params: CameraParams) -> None:
        kind_of(params.source)
        super().__init__(params, {LEFT_FRAME: read_info(params.calibration, LEFT_FRAME)} if params.calibration else {})

    def samples(self, stopping: Event) -> Iterator[Published]:
        self.warning = "" if self._infos else UNCALIBRATED
        with closing(Capture(self.params.source, self._request())) as capture:
            for shot in self._due(capture, stopping):
                if picture := self._load(shot, capture.name):
                    yield from self._publish(LEFT_FRAME, shot.stamp_ns, picture)
