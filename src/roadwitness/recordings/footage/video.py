"""A video file."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import Deferred, Skipped
from roadwitness.graph.topics import Published
from roadwitness.recordings.files import Place, opened, read_head
from roadwitness.recordings.footage.footage import Footage
from roadwitness.recordings.images import Size, as_jpeg, check_size, sized
from roadwitness.recordings.limits import MAX_IMAGE_PIXELS
from roadwitness.values import SECOND_NS
from roadwitness.values.sensors import LEFT_FRAME, Frame

# A playlist or a concatenation script would make the decoder open other files, or the network.
OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,h264,hevc,mjpeg,jpeg_pipe",
    "max_pixels": str(MAX_IMAGE_PIXELS),
}
DEFAULT_RATE_HZ = 25
# A title that is not UTF-8 must not cost the video. PyAV 19 no longer has this argument.
LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}


def upright(picture: av.VideoFrame, stamp_ns: int, frame_id: str, number: int, size: Size | None) -> Frame:
    """The picture as a player shows it."""
    pixels = np.ascontiguousarray(np.rot90(picture.to_ndarray(format="bgr24"), round(picture.rotation / 90)))
    return sized(as_jpeg(pixels, stamp_ns, frame_id, number), size, f"Frame {number}")


@contextmanager
def _container(place: Place) -> Iterator[InputContainer]:
    with opened(place) as file:
        try:
            container = av.open(file, "r", options=OPTIONS, **LENIENT)
        except av.FFmpegError as error:
            hint = " An MP4 or MOV that was cut off has lost its index." if b"ftyp" in read_head(place, 12) else ""
            raise InputError(f"{place} is not a video that can be read ({error.strerror}).{hint}") from error
        with container:
            if not container.streams.video:
                raise InputError(f"{place} holds no video.")
            yield container


def _pictures(place: Place) -> Iterator[tuple[Fraction, av.VideoFrame] | str]:
    """Each picture with its own time in seconds, which need not be evenly spaced; or why some were lost."""
    with _container(place) as container:
        stream = container.streams.video[0]
        check_size(place, stream.width, stream.height)
        time_s, period_s = None, 1 / Fraction(stream.guessed_rate or DEFAULT_RATE_HZ)
        try:
            for packet in container.demux(stream):
                try:
                    pictures = stream.decode(packet)
                except av.FFmpegError:
                    yield f"{place} has a damaged frame after {float(time_s or 0):.2f} s."
                    continue
                for picture in pictures:
                    if picture.pts is not None and stream.time_base:
                        time_s = picture.pts * stream.time_base
                    else:  # A bare H.264 stream has no times.
                        time_s = Fraction(0) if time_s is None else time_s + period_s
                    yield time_s, picture
        except av.FFmpegError as error:
            yield f"{place} cannot be read past {float(time_s or 0):.2f} s ({error.strerror})."


def _frames(place: Place, size: Size, stretch: float, first_ns: int) -> Iterator[Published]:
    first_s, stamp_ns = None, first_ns
    for number, item in enumerate(_pictures(place)):
        if isinstance(item, str):
            yield topics.LEFT, Skipped(stamp_ns, item)
            continue
        first_s = item[0] if first_s is None else first_s
        stamp_ns = first_ns + round((item[0] - first_s) * SECOND_NS * stretch)
        yield topics.LEFT, Deferred(stamp_ns, partial(upright, item[1], stamp_ns, LEFT_FRAME, number, size))


def open_video(place: Place, real_duration_s: float | None = None) -> Footage:
    """`real_duration_s` is how long a time-lapse took to film."""
    first = next((item[1] for item in _pictures(place) if not isinstance(item, str)), None)
    if first is None:
        raise InputError(f"No frame of {place} can be decoded.")
    with _container(place) as container:
        count, duration_s = container.streams.video[0].frames, (container.duration or 0) / av.time_base
    size = upright(first, 0, LEFT_FRAME, 0, None).size
    stretch = real_duration_s / duration_s if real_duration_s and duration_s else 1
    return Footage(str(place), size, count, partial(_frames, place, size, stretch))
