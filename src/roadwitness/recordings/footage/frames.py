"""A folder of frames."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import Deferred
from roadwitness.graph.topics import Published
from roadwitness.recordings.files import Place, read_text, stem
from roadwitness.recordings.footage.footage import Footage
from roadwitness.recordings.images import Size, common_size, read_frame
from roadwitness.recordings.kitti.raw import parse_stamp
from roadwitness.recordings.params import InputParams
from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.sensors import LEFT_FRAME

UNIX_TIME = re.compile(r"(?:^|[\W_])(1\d{9})\.?(\d{0,9})$")
YEAR_NS = 365 * 86_400 * SECOND_NS


def _unix_ns(text: str) -> int | None:
    """From seconds, milliseconds, microseconds or nanoseconds at the end of a text."""
    match = UNIX_TIME.search(text)
    return int(match[1] + match[2].ljust(9, "0")) if match else None


def _listed_stamps(place: Place, count: int) -> list[int]:
    lines = [line.strip() for line in read_text(place).splitlines() if line.strip()]
    if len(lines) < count:
        raise InputError(f"{place} has {len(lines)} lines for {count} images.")
    try:
        return [
            parse_stamp(line) if ":" in line else _unix_ns(line) or nanoseconds(float(line)) for line in lines[:count]
        ]
    except (ValueError, OverflowError) as error:
        raise InputError(f"{place} should hold one time on each line ({error}).") from error


def _frames(images: Sequence[Place], stamps_ns: Sequence[int], size: Size, first_ns: int) -> Iterator[Published]:
    for number, (place, own_ns) in enumerate(zip(images, stamps_ns, strict=True)):
        stamp_ns = first_ns + own_ns - stamps_ns[0]
        yield topics.LEFT, Deferred(stamp_ns, partial(read_frame, place, stamp_ns, LEFT_FRAME, number, size))


def open_frames(folder: Place, images: Sequence[Place], params: InputParams) -> Footage:
    """Times come from a `timestamps.txt`, from Unix times in the names, or else from a stated rate."""
    stamps_ns: Sequence[int] = [stamp for place in images if (stamp := _unix_ns(stem(place)))]
    notes = []
    if (folder / "timestamps.txt").exists():
        stamps_ns = _listed_stamps(folder / "timestamps.txt", len(images))
    elif len(stamps_ns) == len(images):
        images = sorted(images, key=lambda place: _unix_ns(stem(place)) or 0)
        stamps_ns = sorted(stamps_ns)
    else:
        period_ns = nanoseconds(1 / params.frame_rate_hz)
        stamps_ns = range(0, len(images) * period_ns, period_ns)
        notes.append(
            f"The frames carry no time, so {params.frame_rate_hz:g} a second is assumed; input.frame_rate_hz sets it."
        )
    size, clock_ns = common_size(images), stamps_ns[0] if stamps_ns[0] > YEAR_NS else None
    return Footage(str(folder), size, len(images), partial(_frames, images, stamps_ns, size), clock_ns, notes)
