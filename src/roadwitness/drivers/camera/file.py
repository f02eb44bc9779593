"""A video or a folder of frames, played as if it were a camera."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from roadwitness.drivers.camera.shots import Picture, Request, Shot
from roadwitness.drivers.clock import now_ns
from roadwitness.drivers.driver import DeviceError
from roadwitness.errors import InputError
from roadwitness.graph.source import Deferred
from roadwitness.recordings.files import children, suffix
from roadwitness.recordings.footage.footage import Footage
from roadwitness.recordings.footage.frames import open_frames
from roadwitness.recordings.images import IMAGE_SUFFIXES
from roadwitness.recordings.params import InputParams
from roadwitness.values import SECOND_NS

STILL_PERIOD_NS = SECOND_NS // 10


def open_footage(path: Path) -> Footage:
    if not path.is_dir():
        from roadwitness.recordings.footage.video import open_video  # PyAV costs 16 MB.

        return open_video(path)
    return open_frames(path, [place for place in children(path) if suffix(place) in IMAGE_SUFFIXES], InputParams())


def shots(source: str, request: Request, stopping: Event) -> Iterator[Shot]:
    path = Path(source).expanduser()
    try:
        footage = open_footage(path)
        stamp_ns, period_ns = request.start_ns() - STILL_PERIOD_NS, STILL_PERIOD_NS
        while True:
            for _, item in footage.frames(stamp_ns + period_ns):
                if not isinstance(item, Deferred) or item.stamp_ns <= stamp_ns:
                    continue
                stamp_ns, period_ns = item.stamp_ns, item.stamp_ns - stamp_ns
                if stopping.wait((stamp_ns - now_ns()) / SECOND_NS):
                    return
                if not path.exists():
                    raise DeviceError(f"{path} is gone.")
                yield Shot(stamp_ns, partial(_picture, item))
            if not request.loop or stopping.is_set():
                return
    except InputError as error:
        raise DeviceError(str(error)) from error


def _picture(item: Any) -> Picture:
    frame = item.load()
    return frame.pixels, frame.encoded
