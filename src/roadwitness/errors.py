"""Errors that the user can put right."""

import errno
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


class InputError(Exception):
    """Bad input or usage. The message is all that the user sees, so it names the file or option and the cause."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse `purpose` unless the optional `modules` are installed, without paying for their import."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        # pip takes the extras of the copy that is installed, be that from a checkout, a wheel or git.
        command = shlex.join([sys.executable, "-m", "pip", "install", f"roadwitness[{extra}]"])
        raise InputError(f"{purpose} needs {', '.join(missing)}. Run: {command}")


@contextmanager
def writing_to(place: Path, advice: str = "") -> Iterator[None]:
    """A place that cannot be written is bad input. A full disk is not: the same command works once there is room."""
    try:
        yield
    except OSError as error:
        if error.errno in DISK_FULL:
            raise OSError(error.errno, error.strerror, str(place)) from error
        raise InputError(f"Cannot write to {place}: {error.strerror}. {advice}".strip()) from error


def printable(message: str) -> str:
    """Names and cells come from users' files, and must not be able to steer a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in message)
