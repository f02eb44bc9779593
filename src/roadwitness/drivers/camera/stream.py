"""A camera on the network."""

from collections.abc import Iterator
from functools import partial
from threading import Event

import av

from roadwitness.drivers.camera.shots import OPENING_S, Request, Shot
from roadwitness.drivers.camera.sources import shown
from roadwitness.drivers.clock import DeviceClock, now_ns
from roadwitness.drivers.driver import SILENT_S, DeviceError
from roadwitness.recordings.footage.video import LENIENT
from roadwitness.recordings.limits import MAX_IMAGE_PIXELS
from roadwitness.values import SECOND_NS

OPTIONS = {
    "protocol_whitelist": "rtsp,rtsps,rtp,rtmp,srt,http,https,tcp,udp,tls,crypto",
    "max_pixels": str(MAX_IMAGE_PIXELS),
    "rtsp_transport": "tcp",
    # Whatever FFmpeg reads to study the stream arrives late.
    "analyzeduration": "100000",
    "fpsprobesize": "0",
}
UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")


def shots(url: str, request: Request, stopping: Event) -> Iterator[Shot]:
    clock = DeviceClock()
    try:
        with av.open(url, "r", options=OPTIONS, timeout=(OPENING_S, SILENT_S), **LENIENT) as container:
            if not container.streams.video:
                raise DeviceError(f"{shown(url)} holds no video.")
            stream, timed = container.streams.video[0], container.format.name not in UNTIMED_FORMATS

            def stamp_ns(pts: int | None) -> int:
                known_s = pts * stream.time_base if timed and pts and stream.time_base else 0
                return clock.stamp_ns(round(known_s * SECOND_NS), now_ns())

            for packet in container.demux(stream):
                if stopping.is_set():
                    return
                if stream.codec_context.name == "mjpeg":
                    yield from [Shot.of_jpeg(stamp_ns(packet.pts), bytes(packet))] if packet.size else []
                    continue
                try:
                    pictures = stream.decode(packet)
                except av.InvalidDataError:  # Joined between two key frames.
                    continue
                for picture in pictures:
                    yield Shot.of_pixels(stamp_ns(picture.pts), partial(picture.to_ndarray, format="bgr24"))
    except av.FFmpegError as error:
        # FFmpeg's own error holds the whole URL, so it must not be chained.
        cause = "it is silent" if isinstance(error, av.ExitError) else error.strerror
        raise DeviceError(f"No video from {shown(url)}: {cause}.") from None
    raise DeviceError(f"{shown(url)} has ended.")
