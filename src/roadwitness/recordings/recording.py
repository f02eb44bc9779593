"""A recording, put together from the streams that a reader found."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter
from typing import Any

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.laps import Laps
from roadwitness.graph.source import Skipped
from roadwitness.graph.topics import Published
from roadwitness.recordings.images import Size
from roadwitness.recordings.limits import MAX_CAMERA_HZ, MAX_SENSOR_HZ
from roadwitness.recordings.tidy import MAX_HELD_IMAGES, MAX_HELD_SAMPLES, tidy
from roadwitness.values import SECOND_NS
from roadwitness.values.sensors import Transform, Transforms

Stream = Callable[[], Iterator[Published]]
"""Reads one topic, or several with the same stamps, from the start."""
UNDATED_START_NS = 946_684_800 * SECOND_NS  # A recording without a date is stamped from 1 January 2000.
RATE_SAMPLES = 40
HOLD_NS = SECOND_NS


def _places(samples: Iterator[Published]) -> Iterator[tuple[int, Published]]:
    """Each sample with its place in the recording: its stamp, after all those from before time started again."""
    laps, place = Laps(), 0
    for sample in samples:
        if type(sample[1]) is not Skipped:
            place = (laps.of(sample[0], sample[1].stamp_ns) << 64) + sample[1].stamp_ns
        yield place, sample


def _sorted_nearby(samples: Iterator[Published]) -> Iterator[Published]:
    """Undo the delays of up to a second with which topics reach a recorder. Equal stamps keep their order."""
    held: list[tuple[int, int, Published]] = []
    newest, images = 0, 0
    for order, (place, sample) in enumerate(_places(samples)):
        heapq.heappush(held, (place, order, sample))
        newest, images = max(newest, place), images + (sample[0] in topics.UNCOMPRESSED)
        while held and (newest - held[0][0] > HOLD_NS or images > MAX_HELD_IMAGES or len(held) > MAX_HELD_SAMPLES):
            images -= held[0][2][0] in topics.UNCOMPRESSED
            yield heapq.heappop(held)[2]
    yield from (entry[2] for entry in sorted(held))


@dataclass
class Recording:
    """A `Source`. Making one reads the start of each stream, so most bad input shows before anything is written."""

    description: str
    streams: Sequence[Stream]
    """Where stamps are equal, an earlier stream goes first."""
    mounts: Sequence[Transform] = ()
    image_size: Size | None = None
    frame_count: int = 0
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    start_ns: int = -1
    """The first good sample's stamp, unless the reader knows better."""
    interleaved: bool = False
    """The one stream holds every topic, in the order of their arrival at a recorder."""
    simulated: bool = False

    def __post_init__(self) -> None:
        firsts = [stamp_ns for stream in self.streams for stamp_ns in self._first_stamps(stream)]
        if self.start_ns < 0:
            self.start_ns = min(firsts, default=UNDATED_START_NS)

    def _first_stamps(self, stream: Stream) -> Iterator[int]:
        """Each topic's first stamp. Also refuses a rate that no sensor has, which a wrong unit of time gives."""
        stamps: dict[topics.Topic[Any], list[int]] = {}
        good = (sample for sample in tidy(stream()) if type(sample[1]) is not Skipped)
        for topic, value in islice(good, 8 * RATE_SAMPLES if self.interleaved else RATE_SAMPLES):
            stamps.setdefault(topic, []).append(value.stamp_ns)
        for topic, seen in stamps.items():
            limit_hz = MAX_CAMERA_HZ if topic.name.startswith("camera") else MAX_SENSOR_HZ
            if len(seen) >= RATE_SAMPLES // 2 and 0 < seen[-1] - seen[0] < (len(seen) - 1) * SECOND_NS / limit_hz:
                raise InputError(
                    f"{self.description}: {topic.name} comes faster than the limit of {limit_hz:,} a second."
                )
            yield seen[0]

    def samples(self) -> Iterator[Published]:
        if self.mounts:
            yield topics.TF_STATIC, Transforms(self.start_ns, tuple(self.mounts))
        streams = [tidy(stream()) for stream in self.streams]
        if self.interleaved:
            yield from _sorted_nearby(*streams)
        else:
            yield from map(itemgetter(1), heapq.merge(*map(_places, streams), key=itemgetter(0)))
