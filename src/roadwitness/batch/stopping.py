"""Interrupting a command, and the jobs of a batch."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

STOPPING: ContextVar[Event | None] = ContextVar("stopping", default=None)
"""How a job on a worker learns of it."""


@contextmanager
def interruptible() -> Iterator[None]:
    """A polite kill acts as Ctrl-C, so that drafts are removed and workers taken down."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
