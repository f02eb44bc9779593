"""The decoder. Run as a script, it serves the socket on its standard input until that closes."""

import socket
import struct
from contextlib import suppress
from typing import Any

from kornia_rs import io

REQUEST = struct.Struct("=QII")  # Bytes of PNG that follow, rows, columns. The answer is the pixels.


def pixels(encoded: bytes, height: int, width: int) -> Any:
    """None for a damaged file."""
    with suppress(Exception):  # It raises nothing more exact.
        return io.decode_image_png_u8(encoded, (height, width), "rgb")
    return None


def serve(line: socket.socket) -> None:
    """Hangs up on a damaged file."""
    with suppress(OSError, struct.error):
        while True:
            length, height, width = REQUEST.unpack(line.recv(REQUEST.size, socket.MSG_WAITALL))
            if (image := pixels(line.recv(length, socket.MSG_WAITALL), height, width)) is None:
                return
            line.sendall(image)


if __name__ == "__main__":
    serve(socket.socket(fileno=0))
