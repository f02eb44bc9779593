"""What every roadwitness program sets before it loads its libraries."""

import ctypes
import gc
import io
import os
import platform
import sys

from roadwitness.recordings.limits import MAX_IMAGE_PIXELS

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
GC_THRESHOLD, USUAL_GC_THRESHOLD = 20_000, 700
MAPPED_BYTES, KEPT_BYTES = 2_000_000, 32_000_000


def prepare_process() -> None:
    # Frames are the unit of parallel work, and the matrices are tiny: BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_IMAGE_PIXELS))  # Refused before it is decoded.
    gc.set_threshold(GC_THRESHOLD)  # Values are many and hold no cycles, so looking for garbage often finds none.
    if libc := _glibc():  # Memory that is handed back after each image has to be faulted in again for the next.
        libc.mallopt(M_MMAP_THRESHOLD, KEPT_BYTES)
        libc.mallopt(M_TRIM_THRESHOLD, 2 * KEPT_BYTES)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


def spare_memory() -> None:
    """For a vehicle. glibc would give each thread a heap of its own, and keep every large block that it ever had."""
    gc.set_threshold(USUAL_GC_THRESHOLD)  # rclpy's tasks do hold cycles, and messages with them.
    if libc := _glibc():
        libc.mallopt(M_ARENA_MAX, 1)
        libc.mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES)
        libc.mallopt(M_TRIM_THRESHOLD, MAPPED_BYTES)
        libc.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
