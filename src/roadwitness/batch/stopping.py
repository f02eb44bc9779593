"""Interrupting a command, and the jobs of a batch."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

STOPPING: ContextVar[Event | None] = ContextVar("stopping", default=None)
"""How a job on a worker learns of it."""
_interrupted = Event()


def _interrupt(*_: object) -> None:
    _interrupted.set()
    raise KeyboardInterrupt


@contextmanager
def interruptible() -> Iterator[None]:
    """A polite kill acts as Ctrl-C, so that drafts are removed and workers taken down."""
    numbers = (number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) != signal.SIG_IGN)
    earlier = {number: signal.signal(number, _interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        _interrupted.clear()


def raise_lost_interrupt() -> None:
    """NumPy and pandas drop an interrupt that lands in some of their checks of a type."""
    if _interrupted.is_set():
        raise KeyboardInterrupt
