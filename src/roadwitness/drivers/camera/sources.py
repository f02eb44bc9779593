"""Telling the kinds of camera source apart."""

import re
from collections.abc import Generator
from importlib import import_module
from threading import Event

from roadwitness.drivers.camera.shots import Request, Shot
from roadwitness.errors import InputError

SCHEMES = ("rtsp", "rtsps", "rtmp", "srt", "http", "https", "tcp", "udp")
KINDS = "/dev/videoN, `csi` or `csi:N`, a stream's URL, a video or a folder of frames"


def kind_of(source: str) -> str:
    """The name of the module that reads it."""
    if not source:
        raise InputError(f"A camera's source is empty. It takes {KINDS}.")
    if "://" in source:
        if source.partition("://")[0] not in SCHEMES:
            raise InputError(f"A camera's URL starts with one of {', '.join(SCHEMES)}.")
        return "stream"
    if re.fullmatch(r"csi(:\d+)?", source):
        return "csi"
    return "v4l2" if re.match(r"/dev/(?!shm/)", source) else "file"


def shown(source: str) -> str:
    """A source as messages may name it. Cameras take passwords before the host, in the path and in the query."""
    scheme, is_url, rest = source.partition("://")
    if not is_url:
        return source
    authority, *path = re.split(r"[/?#]", rest, maxsplit=1)
    # With an @ further on, what looks like the host may be the start of a password that holds a slash.
    return f"{scheme}://{'...' if '@' in ''.join(path) else authority.rpartition('@')[2]}"


def open_source(source: str, request: Request, stopping: Event) -> Generator[Shot, None, None]:
    """Ends when told to, or with a file. Only the reader that is needed gets imported."""
    return import_module(f"{__package__}.{kind_of(source)}").shots(source, request, stopping)
