"""What every roadwitness program sets before it loads its libraries."""

import io
import os
import sys

from roadwitness.recordings.limits import MAX_IMAGE_PIXELS


def prepare_process() -> None:
    # Frames are the unit of parallel work, and the matrices are tiny: BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_IMAGE_PIXELS))  # Refused before it is decoded.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
