"""What one sensor log gives, and whether several belong together."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, islice

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.laps import Laps
from roadwitness.graph.source import Skipped
from roadwitness.recordings.files import Place
from roadwitness.recordings.recording import Stream
from roadwitness.values import nanoseconds
from roadwitness.values.sensors import Vector

Reading = tuple[int, Vector] | Skipped
Readings = Callable[[], Iterator[Reading]]
MAX_APART_NS = nanoseconds(60)


class EmptyLogError(InputError):
    """A logger opened its file and wrote no sample."""


@dataclass
class Log:
    """What one file gives. Channels are `accel` (with gravity), `linear` (without), `gravity` and `gyro`."""

    place: Place
    channels: dict[str, Readings] = field(default_factory=dict)
    gps: Stream | None = None
    dated: bool = True
    zero_ns: int | None = None
    """The stamp at which the log's own clock reads zero, or at which it says that its video starts."""
    timelapse_s: float | None = None
    """How long its video took to film, when that is a time-lapse."""
    gyro_unit_known: bool = True
    linear_unit_known: bool = True
    notes: list[str] = field(default_factory=list)

    @property
    def gives(self) -> set[str]:
        return {*self.channels, *(["gps"] if self.gps else [])}

    def stamps(self) -> Iterator[int]:
        """Those of one of its sensors."""
        if self.channels:
            readings = in_order(next(iter(self.channels.values()))())
            return (reading[1] for reading in readings if not isinstance(reading, Skipped))
        return (value.stamp_ns for _, value in (self.gps or tuple)() if not isinstance(value, Skipped))

    @cached_property
    def first_stamps(self) -> list[int]:
        """Kept, because reading them costs a table its whole first chunk."""
        return list(islice(self.stamps(), 5))

    def reaches(self, stamp_ns: int) -> bool:
        is_late_enough = partial(operator.lt, stamp_ns - MAX_APART_NS)
        return any(map(is_late_enough, self.first_stamps)) or any(map(is_late_enough, self.stamps()))


def overlap(logs: Sequence[Log]) -> bool:
    """Whether no log ends long before another starts."""
    starts = [(log, sorted(first)[len(first) // 2]) for log in logs if (first := log.first_stamps)]
    return all(log.reaches(max(start for other, start in starts if other.dated == log.dated)) for log, _ in starts)


def are_one_recording(logs: Sequence[Log]) -> bool:
    """Whether these are the files of one export, a sensor each, rather than one recording each."""
    distinct = sum(len(log.gives) for log in logs) == len(set().union(*(log.gives for log in logs)))
    return distinct and (len(logs) < 2 or overlap(logs))


def in_order(readings: Iterator[Reading]) -> Iterator[tuple[int, int, Vector] | Skipped]:
    """Place, stamp and vector. The place goes on growing where time starts again. Lone wild stamps are left out."""
    laps, last_ns, held = Laps(), None, None
    for reading in chain(readings, [None]):
        if isinstance(reading, Skipped):
            yield reading
            continue
        if held:
            if last_ns is not None and reading and last_ns < reading[0] and not last_ns <= held[0] <= reading[0]:
                yield Skipped(0, "", "out_of_order")
            else:
                last_ns = held[0]
                yield (laps.of(topics.IMU, last_ns) << 64) + last_ns, last_ns, held[1]
        held = reading
