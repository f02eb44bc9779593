"""What every command asks of its --out."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from roadwitness.errors import InputError, writing_to


def refuse_file(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; --out takes a folder.")


def taken(out: Path, holds: str) -> InputError:
    return InputError(f"{out} already holds {holds}. Choose another --out, or pass --force to replace it.")


def locked(out: Path, lock: Path) -> AbstractContextManager[object]:
    """Hold the folder against other runs, without waiting for one."""
    with writing_to(out):
        lock.parent.mkdir(parents=True, exist_ok=True)
        try:
            return FileLock(lock).acquire(blocking=False)
        except Timeout as error:
            raise InputError(f"Another run is writing to {out}.") from error
