"""Finding the faults of a camera rig before a result is started."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.bus import Bus
from roadwitness.graph.params import Params
from roadwitness.graph.source import DamagedSampleError, Skipped, Source, loaded
from roadwitness.graph.topics import Published
from roadwitness.perception.depth.stage import Depth, DepthParams
from roadwitness.values.objects import Detections, View
from roadwitness.values.sensors import Frame

FRAMES = 4
MAX_SAMPLES = 5_000


def check_cameras(source: Source, params: Mapping[str, Params]) -> None:
    """Show the first frames to a depth stage of its own, which raises what the real one would."""
    depth = params["depth"]
    assert isinstance(depth, DepthParams)
    bus = Bus([Depth(depth)])
    try:
        bus.publish(_first_frames(source))
        bus.flush()
    except InputError as error:
        raise InputError(f"{source.description}: {error}") from error


def _first_frames(source: Source) -> Iterator[Published]:
    frames = 0
    for topic, sample in islice(source.samples(), MAX_SAMPLES):
        with suppress(DamagedSampleError):
            value = loaded(sample)
            if not isinstance(value, Skipped):
                yield topic, value
            if isinstance(value, Frame):
                if topic is topics.LEFT:
                    yield topics.DETECTIONS, Detections(value.stamp_ns, *value.size, View(), ())
                if (frames := frames + 1) == FRAMES:
                    return
