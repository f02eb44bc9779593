"""A Raspberry Pi's CSI camera, through rpicam-vid: its V4L2 device gives only the sensor's raw mosaic."""

import os
import re
import select
import shutil
import subprocess
from collections.abc import Iterator
from threading import Event

from roadwitness.drivers.camera.shots import Request, Shot
from roadwitness.drivers.clock import from_monotonic_ns
from roadwitness.drivers.driver import DeviceError

PROGRAMS = ("rpicam-vid", "libcamera-vid")
OPTIONS = "--timeout 0 --nopreview --verbose 0 --codec mjpeg --quality 85 --flush --output -"
# Each JPEG is followed on the same pipe by its metadata, a line each and then an empty one.
METADATA_OPTIONS = "--metadata - --metadata-format txt"
START, END, METADATA_END = b"\xff\xd8", b"\xff\xd9", b"\n\n"
SENSOR_TIME = re.compile(rb"SensorTimestamp=(\d+)")
DEFAULT_SIZE = (1280, 720)
POLL_S = 0.1
MAX_COMPLAINT_BYTES = 1000


def _command(source: str, request: Request) -> list[str]:
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        raise DeviceError(f"The CSI camera needs {PROGRAMS[0]}, from the package rpicam-apps.")
    (width, height), index = request.size or DEFAULT_SIZE, source.partition(":")[2] or "0"
    mode = f"--camera {index} --width {width} --height {height} --framerate {request.rate_hz:g}"
    return [program, *f"{OPTIONS} {METADATA_OPTIONS} {mode}".split()]


def shots(source: str, request: Request, stopping: Event) -> Iterator[Shot]:
    with subprocess.Popen(
        _command(source, request), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout is not None and process.stderr is not None  # noqa: PT018
        pipes, buffer, complaint = [process.stdout, process.stderr], b"", b""
        try:
            while pipes and not stopping.is_set():
                for pipe in select.select(pipes, [], [], POLL_S)[0]:
                    if not (data := os.read(pipe.fileno(), 1 << 20)):
                        pipes.remove(pipe)
                    elif pipe is process.stderr:
                        complaint = (complaint + data)[-MAX_COMPLAINT_BYTES:]
                    else:
                        buffer += data
                while (end := buffer.find(END)) >= 0 and (last := buffer.find(METADATA_END, end)) >= 0:
                    said = SENSOR_TIME.search(buffer, end, last)
                    jpeg, buffer = buffer[buffer.find(START) : end + len(END)], buffer[last:]
                    yield Shot.of_jpeg(from_monotonic_ns(int(said[1]) if said else 0), jpeg)
        finally:
            process.kill()
    if not pipes:
        last_line = complaint.decode(errors="replace").strip().rpartition("\n")[2]
        raise DeviceError(f"The CSI camera stopped. {last_line}".strip())
