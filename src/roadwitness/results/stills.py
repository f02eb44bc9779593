"""Single frames out of a result's bag, so that a run need hold none for its report."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

from mcap.reader import SeekingReader

from roadwitness.graph import topics
from roadwitness.messages.codec import decode_result
from roadwitness.messages.incoming import pixels_of
from roadwitness.messages.typestore import STORE
from roadwitness.recordings.images import decode
from roadwitness.values import SECOND_NS, Array, nanoseconds
from roadwitness.views.html.drive.page import Still, StillFinder

MAX_AGE_NS = SECOND_NS
ROUNDING_NS = nanoseconds(0.001)  # Events give their times to the millisecond.
WANTED = {topic.full_name: topic for topic in (topics.LEFT, topics.LEFT_RAW, topics.TRACKS, topics.RISKS)}
Messages = dict[topics.Topic[Any], bytes]


def _pixels(found: Messages) -> Array | None:
    topic = topics.LEFT if topics.LEFT in found else topics.LEFT_RAW
    if topic not in found:
        return None
    image: Any = STORE.deserialize_cdr(found[topic], topic.message_type)
    if topic is topics.LEFT:
        return decode(image.data.tobytes(), "A frame")
    return pixels_of(image.encoding, image.width, image.height, image.step, False, image.data)


def _last_frame(reader: SeekingReader, logged_ns: int) -> Messages:
    found: Messages = {}
    found_ns = 0
    first_ns, last_ns = logged_ns - MAX_AGE_NS, logged_ns + ROUNDING_NS
    for _, channel, message in reader.iter_messages(WANTED, starting_at=first_ns, ending_at=last_ns, reverse=True):
        if message.log_time != found_ns:
            if topics.TRACKS in found and topics.RISKS in found:
                break
            found, found_ns = {}, message.log_time
        found[WANTED[channel.topic]] = message.data
        if len(found) == 3:
            break
    return found


def _still(reader: SeekingReader, reading: Lock, logged_ns: int) -> Still | None:
    with reading:
        found = _last_frame(reader, logged_ns)
    if topics.TRACKS not in found or topics.RISKS not in found:
        return None
    return Still(_pixels(found), *(decode_result(topic, found[topic]) for topic in (topics.TRACKS, topics.RISKS)))


@contextmanager
def stills(bag: Path, *, has_frames: bool) -> Iterator[StillFinder]:
    """Without frames, the bag's index is not even read."""
    with next(bag.glob("*.mcap")).open("rb") as file:
        yield partial(_still, SeekingReader(file), Lock()) if has_frames else lambda _: None
