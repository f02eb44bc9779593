"""Files and folders, on disk or in a zip archive, with errors that name them."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, cast

from roadwitness.errors import InputError
from roadwitness.recordings.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_RATIO, MAX_WHOLE_FILE_BYTES

Place = Path | zipfile.Path
READ_ERRORS = (OSError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error)
SMALL_ARCHIVE_BYTES = 100_000_000


def stem(place: Place) -> str:
    return PurePosixPath(place.name).stem


def suffix(place: Place) -> str:
    return PurePosixPath(place.name).suffix.lower()


def parent(place: Place) -> Place:
    return cast("Place", place.parent)


def size_bytes(place: Place) -> int:
    return place.stat().st_size if isinstance(place, Path) else place.root.getinfo(place.at).file_size


def children(folder: Place) -> list[Place]:
    """In natural order (2 before 10), without hidden files or those that archivers add."""

    def natural(place: Place) -> list[str | int]:
        return [int(part) if index % 2 else part.lower() for index, part in enumerate(re.split(r"(\d+)", place.name))]

    try:
        found: list[Place] = list(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    return sorted((place for place in found if not place.name.startswith((".", "__MACOSX"))), key=natural)


@contextmanager
def opened(place: Place) -> Iterator[IO[bytes]]:
    try:
        with place.open("rb") as file:
            yield file
    except READ_ERRORS as error:
        raise InputError(f"Cannot read {place}: {getattr(error, 'strerror', None) or error}.") from error


def read_bytes(place: Place) -> bytes:
    with opened(place) as file:
        if size_bytes(place) > MAX_WHOLE_FILE_BYTES:
            raise InputError(f"{place} is larger than the limit of {MAX_WHOLE_FILE_BYTES // 10**6} MB for such a file.")
        return file.read()


def read_head(place: Place, size: int = 1 << 16) -> bytes:
    with opened(place) as file:
        return file.read(size)


def read_text(place: Place) -> str:
    try:
        return read_bytes(place).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{place} is not UTF-8 text (byte {error.start}).") from error


def check_unpacked_size(path: Path, unpacked_bytes: int) -> None:
    limit = min(MAX_ARCHIVE_BYTES, max(SMALL_ARCHIVE_BYTES, MAX_ARCHIVE_RATIO * path.stat().st_size))
    if unpacked_bytes > limit:
        raise InputError(f"{path} unpacks to more than {limit / 1e9:.1f} GB, the limit for an archive of its size.")


def open_zip(path: Path) -> zipfile.Path:
    """The archive as a folder. Nothing is unpacked to disk."""
    try:
        archive = zipfile.ZipFile(path)
    except READ_ERRORS as error:
        raise InputError(f"{path} is not a complete zip archive ({error}).") from error
    check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
    return zipfile.Path(archive)
