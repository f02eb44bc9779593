"""What the offline runner reads: a recording or a simulated drive."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from roadwitness.graph.topics import Published, Stamped

UNREADABLE = "unreadable"


class DamagedSampleError(Exception):
    """One sample cannot be read. The message names it; the rest of the recording is unaffected."""


@dataclass(frozen=True, slots=True)
class Deferred:
    """A value that is costly to make, such as a decoded image. `load` may be called on any thread."""

    stamp_ns: int
    load: Callable[[], Stamped]


def loaded(sample: Any) -> Any:
    return sample.load() if isinstance(sample, Deferred) else sample


@dataclass(frozen=True, slots=True)
class Skipped:
    """Stands in for a sample that is left out."""

    stamp_ns: int
    reason: str
    cause: str = UNREADABLE


class Source(Protocol):
    @property
    def description(self) -> str: ...

    @property
    def simulated(self) -> bool: ...

    @property
    def start_ns(self) -> int:
        """The earliest stamp, from which results count their seconds."""

    @property
    def frame_count(self) -> int: ...

    @property
    def image_size(self) -> tuple[int, int] | None:
        """Width and height of the left camera, or None without one."""

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """Parameters by stage that the recording itself knows, such as the vehicle's size."""

    @property
    def notes(self) -> list[str]:
        """What the reader had to assume or work out."""

    def samples(self) -> Iterator[Published]:
        """Every sample in stamp order, each a value, a Deferred or a Skipped."""
