"""A folder of frames."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import Deferred, Skipped
from roadwitness.graph.topics import Published
from roadwitness.recordings.files import Place, read_text, stem
from roadwitness.recordings.footage.footage import Footage
from roadwitness.recordings.images import Size, common_size, read_frame
from roadwitness.recordings.kitti.raw import parse_stamp
from roadwitness.recordings.params import InputParams
from roadwitness.values import DAY_NS, SECOND_NS, nanoseconds
from roadwitness.values.sensors import LEFT_FRAME

UNIX_TIME = re.compile(r"(?:^|[\W_])(1\d{9})\.?(\d{0,9})$")
LONGEST_STEP_NS = 10 * SECOND_NS
YEAR_NS = 365 * DAY_NS


def _unix_ns(text: str) -> int | None:
    """From seconds, milliseconds, microseconds or nanoseconds at the end of a text."""
    match = UNIX_TIME.search(text)
    return int(match[1] + match[2].ljust(9, "0")) if match else None


def _numbers(images: Sequence[Place]) -> Sequence[int]:
    """Each frame's place in the series: by its name where the names count the frames, so that gaps stay gaps."""
    numbers = [int(match[0]) for place in images if (match := re.search(r"\d{1,9}$", stem(place)))]
    steps = np.diff(numbers)
    counting = len(numbers) == len(images) > 1 and numbers[0] < 10_000 and steps.min() > 0 and np.median(steps) == 1
    return numbers if counting else range(len(images))


def _stamp(line: str) -> int | None:
    try:
        return parse_stamp(line) if ":" in line else _unix_ns(line) or nanoseconds(float(line))
    except (ValueError, OverflowError):
        return None


def _listed_stamps(place: Place, numbers: Sequence[int], notes: list[str]) -> list[int | None]:
    """A line for each image, or for each number up to the last image's."""
    lines = [line.strip() for line in read_text(place).splitlines() if line.strip() and not line.startswith("#")]
    lines = lines[1:] if len(lines) > len(numbers) and lines[0][0].isalpha() else lines
    if len(lines) < len(numbers):
        raise InputError(f"{place} has {len(lines)} lines for {len(numbers)} images.")
    first = 0 if len(lines) > numbers[-1] and numbers[0] != 1 else numbers[0]
    by_number = len(lines) > numbers[-1] - first
    stamps = [_stamp(lines[number - first if by_number else n]) for n, number in enumerate(numbers)]
    good = [stamp for stamp in stamps if stamp is not None]
    if len(good) <= len(stamps) / 2:
        raise InputError(f"{place} should hold one time on each line, not {lines[stamps.index(None)][:40]!r}.")
    step_ns, divisor = float(np.median(np.diff(good))) if len(good) > 1 else 0, 1
    while step_ns / divisor > LONGEST_STEP_NS and not UNIX_TIME.search(lines[-1]) and ":" not in lines[-1]:
        divisor *= 1000
    if divisor > 1:
        notes.append(f"{place.name} states no unit; the frames are taken to be {step_ns / divisor / 1e9:g} s apart.")
    middle_ns = sorted(good)[len(good) // 2]
    return [None if s is None or abs(s - middle_ns) > YEAR_NS * divisor else s // divisor for s in stamps]


def _frames(
    images: Sequence[Place], offsets_ns: Sequence[int | None], size: Size, first_ns: int
) -> Iterator[Published]:
    for number, (place, offset_ns) in enumerate(zip(images, offsets_ns, strict=True)):
        if offset_ns is None:
            yield topics.LEFT, Skipped(first_ns, f"{place} has no readable time in timestamps.txt.")
        else:
            stamp_ns = first_ns + offset_ns
            yield topics.LEFT, Deferred(stamp_ns, partial(read_frame, place, stamp_ns, LEFT_FRAME, number, size))


def open_frames(folder: Place, images: Sequence[Place], params: InputParams) -> Footage:
    """Times come from a `timestamps.txt`, from Unix times in the names, or else from a stated rate."""
    stamps_ns: Sequence[int | None] = sorted(stamp for place in images if (stamp := _unix_ns(stem(place))))
    notes: list[str] = []
    if (folder / "timestamps.txt").exists():
        stamps_ns = _listed_stamps(folder / "timestamps.txt", _numbers(images), notes)
    elif len(stamps_ns) == len(images):
        images = sorted(images, key=lambda place: _unix_ns(stem(place)) or 0)
    else:
        stamps_ns = [number * nanoseconds(1 / params.frame_rate_hz) for number in _numbers(images)]
        notes.append(
            f"The frames carry no time, so {params.frame_rate_hz:g} a second is assumed; input.frame_rate_hz sets it."
        )
    good_ns, size = [stamp for stamp in stamps_ns if stamp is not None], common_size(images)
    offsets_ns = [None if stamp is None else stamp - good_ns[0] for stamp in stamps_ns]
    span_ns = (good_ns[0], good_ns[-1]) if good_ns[0] > YEAR_NS else None
    return Footage(str(folder), size, len(images), partial(_frames, images, offsets_ns, size), span_ns, notes)
