"""annotated.mp4."""

import math
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2

from roadwitness.graph import topics
from roadwitness.graph.params import Params
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.values import SECOND_NS, Array
from roadwitness.values.driving import Explanation
from roadwitness.values.objects import CollisionWarning, Risks, Tracks
from roadwitness.values.sensors import Frame
from roadwitness.views.annotate import annotate, fitted
from roadwitness.views.captions import Captions

LARGEST = (1920, 1920)
TICKS_PER_S = 60_000  # MPEG-4, for an FFmpeg without x264, counts to 65,535.
LONGEST_STEP_NS = 5 * SECOND_NS
USUAL_STEP_NS = SECOND_NS // 10
H264 = {"preset": "veryfast", "crf": "23", "bf": "0"}  # With B-frames, an uneven rate would give a wrong duration.


class AnnotatedVideo(Stage[Params]):
    """Every left frame at its own time. A longer pause, or time that starts again, becomes a cut."""

    name = "video"
    inputs = (
        Input(topics.LEFT, "write", companions=(topics.TRACKS, topics.RISKS)),
        Input(topics.WARNINGS, "warn", Timing.IMMEDIATE),
        Input(topics.EXPLANATIONS, "explain", Timing.IMMEDIATE),
    )
    wait_s = 1.5  # Longer than all the stages before it can hold a frame back.

    def __init__(self, path: Path, start_ns: int, *, simulated: bool) -> None:
        self._path, self._start_ns, self._simulated = path, start_ns, simulated
        self._container: Any = None
        self._stream: Any = None
        self._played_ns, self._step_ns = 0, USUAL_STEP_NS
        super().__init__(Params())

    def reset(self) -> None:
        self._captions = Captions(self._start_ns, simulated=self._simulated)
        self._last_ns: int | None = None

    def warn(self, warning: CollisionWarning) -> None:
        self._captions.warn(warning)

    def explain(self, explanation: Explanation) -> None:
        self._captions.explain(explanation)

    def write(self, frame: Frame, tracks: Tracks | None, risks: Risks | None) -> None:
        pixels = frame.pixels
        image = annotate(pixels, tracks, risks, within=LARGEST) if tracks and risks else fitted(pixels, LARGEST)
        self._captions.draw(image, frame.stamp_ns, tracks if risks else None)
        if self._stream is None:
            self._open(image)
        else:
            if self._last_ns is not None and frame.stamp_ns - self._last_ns <= LONGEST_STEP_NS:
                self._step_ns = max(frame.stamp_ns - self._last_ns, math.ceil(SECOND_NS / TICKS_PER_S))
            self._played_ns += self._step_ns
        self._last_ns = frame.stamp_ns
        # 4:2:0 colour, which every player takes, needs an even width and height.
        even: Array = cv2.copyMakeBorder(image, 0, len(image) % 2, 0, image.shape[1] % 2, cv2.BORDER_REPLICATE)
        picture = av.VideoFrame.from_ndarray(even, "bgr24")
        picture.pts, picture.time_base = round(self._played_ns * TICKS_PER_S / SECOND_NS), Fraction(1, TICKS_PER_S)
        self._mux(picture)

    def _open(self, image: Array) -> None:
        self._container = av.open(str(self._path.resolve()), "w", format="mp4", options={"movflags": "faststart"})
        codec, options = ("libx264", H264) if "libx264" in av.codecs_available else ("mpeg4", {"b": "8M"})
        self._stream = stream = self._container.add_stream(codec, options=options)
        stream.height, stream.width = (size + size % 2 for size in image.shape[:2])
        stream.pix_fmt, stream.thread_type = "yuv420p", "FRAME"  # The graph need not wait for each frame.
        stream.time_base = stream.codec_context.time_base = Fraction(1, TICKS_PER_S)

    def _mux(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = round(self._step_ns * TICKS_PER_S / SECOND_NS)  # Only the last frame's is kept.
            self._container.mux(packet)

    def close(self) -> None:
        if self._container:
            with self._container:
                self._mux(None)
