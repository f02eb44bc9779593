"""Reading an MCAP file from its start, which needs no index."""

import struct
from collections.abc import Iterator
from pathlib import Path

import zstandard
from mcap import records
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader

MAX_RECORD_BYTES = 2**30
MCAP_DAMAGE = (
    *(McapError, zstandard.ZstdError, struct.error),
    *(OSError, EOFError, ValueError, RuntimeError, AssertionError, LookupError, TypeError),
)


def mcap_records(path: Path) -> Iterator[records.McapRecord]:
    """May raise one of MCAP_DAMAGE part of the way through."""
    with path.open("rb") as file:
        yield from StreamReader(file, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES).records
