"""Errors that the user can put right."""

import shlex
import sys
from importlib.util import find_spec


class InputError(Exception):
    """Bad input or usage. The message is all that the user sees, so it names the file or option and the cause."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse `purpose` unless the optional `modules` are installed, without paying for their import."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        # pip takes the extras of the copy that is installed, be that from a checkout, a wheel or git.
        command = shlex.join([sys.executable, "-m", "pip", "install", f"roadwitness[{extra}]"])
        raise InputError(f"{purpose} needs {', '.join(missing)}. Run: {command}")


def printable(message: str) -> str:
    """Names and cells come from users' files, and must not be able to steer a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in message)
