"""The detector stage."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from roadwitness.graph import topics
from roadwitness.graph.offline import core_count
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.stage import Input, Stage
from roadwitness.graph.topics import Published
from roadwitness.perception.boxes import clipped, cut_edges
from roadwitness.perception.detection.backends import BackendName, load_backend
from roadwitness.perception.detection.card import ModelCard
from roadwitness.perception.detection.carrying import carried, small_grey
from roadwitness.perception.detection.heads import HeadReader
from roadwitness.perception.detection.merging import merge
from roadwitness.perception.lights import read_lamp
from roadwitness.perception.visibility import assess_view
from roadwitness.values import Array, nanoseconds
from roadwitness.values.objects import Detection, Detections
from roadwitness.values.sensors import Frame

MIN_SIDE_PX = 3.0
SURE_SCORE = 0.5


class DetectorParams(Params):
    model: str = option("", "Hub name or path of the detector; empty takes the first default that can be had")
    backend: BackendName = option("auto", "`auto` is ONNX Runtime with an NVIDIA GPU, otherwise OpenVINO")
    precision: Literal["auto", "int8", "float"] = option("auto", "`auto` is int8 for a YOLO .pt on OpenVINO")
    calibration_frames: str = option("", "Folder of images on which to calibrate int8; empty uses rendered frames")
    input_kilopixels: int = number(280, "kpx", 10, 4000, "Size of the network's input, shaped like the camera's")
    interval_s: float = number(0.2, "s", 0, 1, "One frame in each is detected, and its boxes carried on; 0 detects all")
    min_score: float = number(0.1, "", 0.01, 1, "Weakest detection passed on")
    streams: int = number(0, "", 0, 256, "Frames in the network at once; 0 is one for each core, or live just one")


class Detector(Stage[DetectorParams]):
    """Boxes, lamps and visibility for every frame. `params.model` has to be a prepared folder by now."""

    name = "detector"
    params_type = DetectorParams
    inputs = (Input(topics.LEFT, "detect"),)
    outputs = (topics.DETECTIONS,)
    stateless = True

    def __init__(self, params: DetectorParams) -> None:
        super().__init__(params)
        folder = Path(params.model)
        self.card = ModelCard.read(folder)
        self.backend = load_backend(params.backend, folder, self.card, params.streams or core_count())
        self._read_head = HeadReader(self.card, params.min_score)

    def reset(self) -> None:
        self._offered_ns = 0
        self._last: tuple[Detections, Array] | None = None

    def _share_interval(self, stamp_ns: int, earlier_ns: int) -> bool:
        """Intervals are fixed on the clock, so a lost frame does not change what happens in the next."""
        interval_ns = nanoseconds(self.params.interval_s)
        return bool(interval_ns) and stamp_ns > earlier_ns and stamp_ns // interval_ns == earlier_ns // interval_ns

    def is_due(self, stamp_ns: int) -> bool:
        earlier_ns, self._offered_ns = self._offered_ns, stamp_ns
        return not self._share_interval(stamp_ns, earlier_ns)

    def follow(self, frame: Frame, made: list[Published]) -> Iterator[Published]:
        grey, last = small_grey(frame.pixels), self._last
        found = made[0][1] if made else None
        if not made and last and self._share_interval(frame.stamp_ns, last[0].stamp_ns) and last[1].shape == grey.shape:
            found = _carry(*last, frame, grey)
        found = found or next(self.detect(frame))[1]  # Carrying failed, or the frame that was due could not be read.
        self._last = found, grey
        yield topics.DETECTIONS, found

    def detect(self, frame: Frame) -> Iterator[Published]:
        height, width = frame.pixels.shape[:2]
        image, scale = self.card.fit(frame.pixels)
        boxes, scores = self._read_head(self.backend(image))
        boxes = clipped(boxes / (scale * 2), width, height)
        sizable = (boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= MIN_SIDE_PX
        view = assess_view(frame.pixels)
        objects = [item for item in merge(boxes[sizable], scores[sizable]) if not _is_bonnet(item, width, height)]
        objects = [replace(item, lamp=read_lamp(frame.pixels, item, view)) for item in objects]
        yield topics.DETECTIONS, Detections(frame.stamp_ns, width, height, view, tuple(objects))


def _carry(earlier: Detections, before: Array, frame: Frame, after: Array) -> Detections | None:
    """None if a sure box in full view is lost, as a plain rear door is. For any other the tracker's prediction does."""
    objects = []
    if earlier.objects:
        were = np.array([item.box for item in earlier.objects])
        boxes, followed = carried(were, before, after, frame.size)
        followed &= (boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= MIN_SIDE_PX
        leaving = cut_edges(were, *frame.size)[:, ::2].sum(axis=1) == 1
        for item, box, kept, at_side in zip(earlier.objects, boxes.tolist(), followed, leaving, strict=True):
            if kept:
                objects.append(Detection(item.label, item.score, tuple(box), item.lamp))
            elif item.score >= SURE_SCORE and not at_side:
                return None
    return Detections(frame.stamp_ns, *frame.size, earlier.view, tuple(objects))


def _is_bonnet(item: Detection, width: int, height: int) -> bool:
    """A dashcam sees its own vehicle: a wide, flat box along the bottom. A vehicle that near would be far taller."""
    left, top, right, bottom = item.box
    return (
        right - left > 0.5 * width
        and top > 0.6 * height
        and bottom > 0.9 * height
        and right - left > 3 * (bottom - top)
    )
