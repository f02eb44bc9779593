"""Files that are replaced whole, and versioned JSON: fitted models, model cards and summaries."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO, TypeVar

from pydantic import TypeAdapter, ValidationError

from roadwitness.errors import InputError

T = TypeVar("T")


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A draft that replaces `path` in one step once it is whole, so that a reader never finds half a file."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:  # A file's name may be any bytes.
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str, *, durable: bool = False) -> None:
    """Replace `path` in one step. `durable` holds through a power cut."""
    with replacing(path) as file:
        file.write(text)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    if durable:
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """A new file is lost in a power cut unless its folder's entry has reached the disk too."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_json(
    path: Path, version: int, content: dict[str, Any], *, indent: int | None = None, durable: bool = False
) -> None:
    text = json.dumps({"format_version": version, **content}, indent=indent, allow_nan=False)
    write_text(path, text + "\n", durable=durable)


def read_json(path: Path, version: int, shape: type[T]) -> T:
    """Read a file of the given format version as the dataclass `shape`."""
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    found = content.get("format_version") if isinstance(content, dict) else None
    if found != version:
        raise InputError(f"{path} has format version {found}, but this roadwitness reads version {version}.")
    try:
        return TypeAdapter(shape).validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path} is damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error
