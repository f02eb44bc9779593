"""A log of a GPS receiver's own output."""

from collections.abc import Iterator
from functools import partial

from roadwitness.graph import topics
from roadwitness.graph.source import Skipped
from roadwitness.graph.topics import Published
from roadwitness.recordings.files import Place, opened, read_head
from roadwitness.recordings.logs.log import Log
from roadwitness.recordings.logs.sentences import LONGEST_MESSAGE, MESSAGE, Epoch, parse
from roadwitness.recordings.recording import UNDATED_START_NS
from roadwitness.values import DAY_NS

ROLLOVER_DAYS = 1024 * 7


def _is_utf16(head: bytes) -> bool:
    """As PowerShell saves what is redirected. The sentences are ASCII, so dropping the zeros decodes them."""
    return not MESSAGE.search(head) and MESSAGE.search(head.replace(b"\0", b"")) is not None


def _messages(place: Place) -> Iterator[tuple[int, bytes]]:
    """Each message, with the byte at which it starts."""
    wide = _is_utf16(read_head(place))
    with opened(place) as file:
        buffer, offset = b"", 0
        while True:
            block = file.read(1 << 18)
            buffer += block.replace(b"\0", b"") if wide else block
            safe = len(buffer) - LONGEST_MESSAGE if block else len(buffer)
            done = max(safe, 0)
            for match in MESSAGE.finditer(buffer):
                if match.start() >= safe:
                    break
                done = max(done, match.end())
                yield (offset + match.start()) * (1 + wide), match[0]
            if not block:
                return
            buffer, offset = buffer[done:], offset + done


def _epochs(place: Place) -> Iterator[Epoch | str]:
    """Each epoch, or what is wrong with a message."""
    epoch, head = None, read_head(place)
    # Where a log has checksums, a sentence without one was cut off.
    checked = any(b"*" in raw for raw in MESSAGE.findall(head.replace(b"\0", b"") if _is_utf16(head) else head))
    for offset, raw in _messages(place):
        if (said := parse(raw, checked=checked)) is None:
            yield f"{place} has a bad checksum or a broken sentence at byte {offset}."
            continue
        if "time_ns" in said and (epoch is None or said["time_ns"] != epoch.time_ns):
            if epoch:
                yield epoch
            epoch = Epoch(said["time_ns"])
        if epoch:
            epoch.learn(said)
    if epoch:
        yield epoch


def _first_day(place: Place) -> int | None:
    """The day of the first fix, counted back over any midnights from the first date that a fix comes with."""
    midnights, last_ns = 0, 0
    for epoch in _epochs(place):
        if isinstance(epoch, Epoch) and epoch.valid:
            midnights += epoch.time_ns < last_ns - DAY_NS // 2
            last_ns = epoch.time_ns
            if epoch.day is not None:
                return epoch.day - midnights
    return None


def _samples(place: Place, day: int) -> Iterator[Published]:
    last_ns = 0
    for epoch in _epochs(place):
        if isinstance(epoch, str):
            yield topics.FIX, Skipped(day * DAY_NS + last_ns, epoch)
        elif epoch.valid:
            day += epoch.time_ns < last_ns - DAY_NS // 2
            if epoch.day is not None and (epoch.day - day) % ROLLOVER_DAYS:  # A receiver's week count can wrap.
                day = epoch.day
            last_ns = epoch.time_ns
            yield from epoch.values(day * DAY_NS + last_ns)
        elif epoch.valid is False:
            yield topics.FIX, Skipped(day * DAY_NS + last_ns, "", "no_fix")


def is_nmea(head: bytes) -> bool:
    return MESSAGE.search(head) is not None or _is_utf16(head)


def open_nmea(place: Place) -> Log:
    day = _first_day(place)
    return Log(
        place, gps=partial(_samples, place, UNDATED_START_NS // DAY_NS if day is None else day), dated=day is not None
    )
