"""Pictures and sensor logs as one recording."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from roadwitness.graph.topics import Published
from roadwitness.recordings.images import Size
from roadwitness.recordings.logs.log import MAX_APART_NS
from roadwitness.recordings.logs.sensors import Sensors
from roadwitness.recordings.params import InputParams
from roadwitness.recordings.recording import UNDATED_START_NS, Recording, Stream
from roadwitness.values import nanoseconds


@dataclass(frozen=True)
class Footage:
    description: str
    size: Size
    count: int
    frames: Callable[[int], Iterator[Published]]
    """Given the first frame's stamp."""
    span_ns: tuple[int, int] | None = None
    """The first and last stamps, when the pictures carry the time of day."""
    notes: list[str] = field(default_factory=list)


def with_logs(footage: Footage, sensors: Sensors | None, params: InputParams) -> Recording:
    """Pictures and logs are taken to start together, unless both carry the time of day and it overlaps."""
    span_ns = footage.span_ns
    first_ns = span_ns[0] if span_ns else UNDATED_START_NS
    recording = Recording(footage.description, [], notes=list(footage.notes))
    if sensors:
        recording = sensors.recording(footage.description)
        recording.notes += footage.notes
        logs_ns = sensors.zero_ns or recording.start_ns
        if not (span_ns and sensors.dated and logs_ns < span_ns[1] + MAX_APART_NS and sensors.reaches(first_ns)):
            first_ns = logs_ns
            if sensors.zero_ns is None or not sensors.dated:
                placed = f"The first frame is put {params.time_offset_s:g} s into {sensors.names}"
                recording.notes.append(f"{placed}; input.time_offset_s moves it.")
        first_ns += nanoseconds(params.time_offset_s)
    start_ns = min(first_ns, recording.start_ns) if sensors else first_ns
    streams: list[Stream] = [*recording.streams, partial(footage.frames, first_ns)]
    return replace(recording, streams=streams, image_size=footage.size, frame_count=footage.count, start_ns=start_ns)
