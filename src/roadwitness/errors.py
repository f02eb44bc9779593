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
