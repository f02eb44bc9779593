"""Errors that the user can put right."""

from importlib.util import find_spec


class InputError(Exception):
    """Bad input or usage. The message is all that the user sees, so it names the file or option and the cause."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse `purpose` unless the optional `modules` are installed, without paying for their import."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise InputError(
            f"{purpose} needs {', '.join(missing)}. In the roadwitness checkout, run: pip install '.[{extra}]'"
        )


def printable(message: str) -> str:
    """Names and cells come from users' files, and must not be able to steer a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in message)
