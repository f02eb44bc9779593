"""A bag's image and video messages as frames."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
from rosbags.image import ImageError

from roadwitness.graph.source import DamagedSampleError, Deferred, Skipped
from roadwitness.messages.incoming import pixels_of
from roadwitness.recordings.images import Size, check_size, decode, sized
from roadwitness.values.sensors import RIGHT_FRAME, Frame

CODECS = {"264": "h264", "avc": "h264", "265": "hevc", "hevc": "hevc", "vp9": "vp9", "av1": "av1"}


class Pictures:
    """One camera's messages, in order. A video's frames can come out later than they went in."""

    def __init__(self, topic: str, frame_id: str, size: Size | None, renumbered: dict[int, int]) -> None:
        """`renumbered` gives the number of each message that does not follow on from the one before."""
        self._topic, self._frame_id, self._size, self._renumbered = topic, frame_id, size, renumbered
        self._index = self._number = -1
        self._decoder: Any = None

    def _next_number(self) -> int:
        self._index += 1
        self._number = self._renumbered.get(self._index, self._number + 1)
        return self._number

    def lost(self) -> None:
        self._next_number()

    def add(self, message: Any, stamp_ns: int) -> Iterator[Deferred | Skipped]:
        kind = (getattr(message, "format", None) or getattr(message, "encoding", "")).lower()
        codec = next((codec for word, codec in CODECS.items() if word in kind), None)
        if codec:
            yield from self._video(codec, message.data.tobytes(), stamp_ns)
        else:
            yield Deferred(stamp_ns, partial(self._still, message, stamp_ns, self._next_number()))

    def finish(self) -> Iterator[Deferred | Skipped]:
        return self._video("", None, 0) if self._decoder else iter(())

    def _still(self, message: Any, stamp_ns: int, number: int) -> Frame:
        name = f"Image {number} on {self._topic}"
        layout: tuple[str, int, int, int, bool, Any]
        if hasattr(message, "format"):
            encoded = message.data.tobytes()
            # A Bayer image is compressed as the grey mosaic that it is.
            mosaic = message.format.partition(";")[0] if message.format.startswith("bayer") else ""
            pixels = decode(encoded, name, grey=self._frame_id == RIGHT_FRAME or bool(mosaic))
            if not mosaic:
                return sized(Frame(stamp_ns, self._frame_id, pixels, encoded, number), self._size, name)
            layout = (mosaic.replace("16", "8"), pixels.shape[1], len(pixels), pixels.shape[1], False, pixels.ravel())
        else:
            check_size(name, message.width, message.height)
            layout = (
                message.encoding,
                message.width,
                message.height,
                message.step,
                bool(message.is_bigendian),
                message.data,
            )
        try:
            pixels = pixels_of(*layout)
        except (ImageError, ValueError, TypeError, cv2.error) as error:
            raise DamagedSampleError(
                f"{name} cannot be decoded as {layout[0]}: {str(error).splitlines()[0]}."
            ) from error
        return sized(Frame(stamp_ns, self._frame_id, pixels, b"", number), self._size, name)

    def _video(self, codec: str, data: bytes | None, stamp_ns: int) -> Iterator[Deferred | Skipped]:
        import av

        from roadwitness.recordings.footage.video import OPTIONS, upright

        if self._decoder is None:
            self._decoder = av.CodecContext.create(codec, "r")
            self._decoder.options = {"max_pixels": OPTIONS["max_pixels"]}
        packet = av.Packet(data) if data else None
        if packet is not None:
            packet.pts = stamp_ns
        try:
            pictures = self._decoder.decode(packet) if packet is not None or data is None else []
        except av.FFmpegError:
            yield Skipped(
                stamp_ns, f"Frame {self._next_number()} on {self._topic} is damaged, or comes before a key frame."
            )
            return
        for picture in pictures:
            yield Deferred(
                picture.pts, partial(upright, picture, picture.pts, self._frame_id, self._next_number(), self._size)
            )
