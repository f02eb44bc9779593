"""What the mono and the stereo driver share."""

from collections.abc import Iterator
from dataclasses import replace
from threading import Event
from typing import TypeVar

from roadwitness.drivers.camera.capture import Capture
from roadwitness.drivers.camera.shots import Picture, Request, Shot
from roadwitness.drivers.driver import DeviceError, Driver
from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.source import DamagedSampleError
from roadwitness.graph.topics import Published
from roadwitness.recordings.images import Size
from roadwitness.values import nanoseconds
from roadwitness.values.sensors import CameraInfo, Frame

POLL_S = 0.05
EARLY_SHARE = 0.1
MAX_DAMAGED_NS = nanoseconds(1.0)
UNCALIBRATED = "Not calibrated, so ranges are rough: see `roadwitness calibrate`."


class CaptureParams(Params):
    width: int = number(0, "px", 0, 8192, "Asked of a device, with the height; 0 takes the calibration's")
    height: int = number(0, "px", 0, 8192, "Without either, the device chooses")
    rate_hz: float = number(10.0, "Hz", 0.5, 200, "Most frames published a second")
    capture_rate_hz: float = number(30.0, "Hz", 2, 200, "Asked of a device; a higher one pairs two cameras closer")
    loop: bool = option(False, "Play a file again when it ends")


C = TypeVar("C", bound=CaptureParams)


class FrameDriver(Driver[C]):
    def __init__(self, params: C, infos: dict[str, CameraInfo]) -> None:
        """`infos` holds the calibrations by frame."""
        super().__init__(params)
        if bool(params.width) != bool(params.height):
            raise InputError(f"{self.name}.width and {self.name}.height go together, but only one is given.")
        self._infos = infos
        self._number = self._damaged = 0
        self._damaged_since_ns: dict[str, int] = {}

    def _request(self, across: int = 1) -> Request:
        """For a device whose picture holds `across` images."""
        params, info = self.params, next(iter(self._infos.values()), None)
        size: Size | None = (info.width * across, info.height) if info else None
        return Request((params.width, params.height) if params.width else size, params.capture_rate_hz, params.loop)

    def _due(self, capture: Capture, stopping: Event) -> Iterator[Shot]:
        """The newest shot, at most `rate_hz` times a second."""
        period_ns, due_ns = nanoseconds(1 / self.params.rate_hz), 0
        early_ns = round(EARLY_SHARE * period_ns)  # A camera at just this rate must not lose frames to jitter.
        self.details["source"] = capture.name
        while not stopping.is_set():
            ended, shots = capture.ended, capture.recent(due_ns - early_ns, POLL_S)
            if shots and shots[-1].stamp_ns >= due_ns - early_ns:
                due_ns = max(due_ns, shots[-1].stamp_ns - period_ns // 2 if due_ns else shots[-1].stamp_ns) + period_ns
                self._number += 1
                yield shots[-1]
            elif ended:
                self.warning = f"{capture.name} has played to its end."
                stopping.wait()

    def _load(self, shot: Shot, name: str) -> Picture | None:
        """None for a torn frame, which USB cameras give now and then."""
        try:
            picture = shot.load()
        except DamagedSampleError as error:
            self._damaged += 1
            self.details["damaged_frames"] = str(self._damaged)
            if shot.stamp_ns - self._damaged_since_ns.setdefault(name, shot.stamp_ns) < MAX_DAMAGED_NS:
                return None
            del self._damaged_since_ns[name]
            raise DeviceError(f"{name} gives only damaged frames. {error}") from error
        self._damaged_since_ns.pop(name, None)
        return picture

    def _publish(self, frame_id: str, stamp_ns: int, picture: Picture) -> Iterator[Published]:
        frame = Frame(stamp_ns, frame_id, *picture, self._number - 1)
        # In ROS a matrix of zeros says that the camera is not calibrated.
        info = self._infos.get(frame_id) or CameraInfo(0, frame_id, *frame.size, (0.0,) * 9, (0.0,) * 12)
        size = "{}x{}".format(*frame.size)
        if (info.width, info.height) != frame.size:
            raise DeviceError(f"{frame_id} is calibrated for {info.width}x{info.height}, but the camera gives {size}.")
        self.details["size"] = size
        image_topic, info_topic = topics.CAMERAS[frame_id]
        yield info_topic, replace(info, stamp_ns=stamp_ns)
        yield image_topic, frame
