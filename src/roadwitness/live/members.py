"""Making what a node runs."""

from collections.abc import Sequence
from typing import Any

from roadwitness.drivers.camera.mono import CameraParams
from roadwitness.drivers.camera.stereo import StereoParams
from roadwitness.drivers.driver import Driver
from roadwitness.drivers.replay import ReplayDriver, ReplayParams
from roadwitness.graph import topics
from roadwitness.graph.params import Params
from roadwitness.graph.sink import Sink
from roadwitness.graph.topics import Topic
from roadwitness.live.plan import driver_names, vehicle_detector
from roadwitness.perception.depth.info_file import read_info
from roadwitness.perception.depth.stage import DepthParams
from roadwitness.perception.detection.stage import DetectorParams
from roadwitness.pipeline.nodes import NODES, LiveParams, Member
from roadwitness.pipeline.settings import Setting, section
from roadwitness.recordings.params import InputParams
from roadwitness.values.sensors import LEFT_FRAME


def build_member(name: str, params: Params, settings: Sequence[Setting]) -> Member:
    if isinstance(params, ReplayParams):
        return ReplayDriver(params, section(settings, InputParams))
    return NODES[name](vehicle_detector(params) if isinstance(params, DetectorParams) else params)


def inputs_of(member: Member) -> list[Topic[Any]]:
    if isinstance(member, Driver):
        return list(member.inputs) if isinstance(member, ReplayDriver) else []
    if isinstance(member, Sink):
        return list(member.inputs)
    unused = (
        (topics.RIGHT, topics.RIGHT_INFO) if isinstance(member.params, DepthParams) and not member.params.stereo else ()
    )
    return [topic for item in member.inputs for topic in (item.topic, *item.companions) if topic not in unused]


def outputs_of(member: Member) -> Sequence[Topic[Any]]:
    return () if isinstance(member, Sink) else member.outputs


def camera_size(settings: Sequence[Setting]) -> tuple[int, int] | None:
    """Of one image, as far as the profile and its calibration say."""
    drivers = driver_names(section(settings, LiveParams))
    mono, stereo = section(settings, CameraParams), section(settings, StereoParams)
    params, calibration = (stereo, stereo.left_calibration) if "stereo_camera" in drivers else (mono, mono.calibration)
    if calibration:
        info = read_info(calibration, LEFT_FRAME)
        return info.width, info.height
    across = 2 if params is stereo and not stereo.right_source else 1
    return (params.width // across, params.height) if params.width and params.height else None
