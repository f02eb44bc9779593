"""Versioned JSON files: fitted models, model cards and summaries."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from roadwitness.errors import InputError

T = TypeVar("T")


def write_text(path: Path, text: str) -> None:
    """Replace `path` in one step, so that a reader never finds half a file."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        draft.write_text(text, encoding="utf-8", errors="replace")  # A file's name need not be valid UTF-8.
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, version: int, content: dict[str, Any], *, indent: int | None = None) -> None:
    write_text(path, json.dumps({"format_version": version, **content}, indent=indent, allow_nan=False) + "\n")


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
