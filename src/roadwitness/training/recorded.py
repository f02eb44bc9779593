"""Reading back what the stages published, from a result's bag."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from roadwitness.errors import InputError
from roadwitness.graph.topics import Published, Topic
from roadwitness.messages.own import converters
from roadwitness.recordings.bags.bag import Bag
from roadwitness.results.folder import ResultFolder


def recorded(result: Path, wanted: Iterable[Topic[Any]]) -> Iterator[Published]:
    """The values on these topics of the project's own types, in the order of their stamps."""
    place = ResultFolder(result).bag
    # Parts are numbered without padding, so a longer name is a later one.
    parts = sorted(place.glob("*.mcap"), key=lambda path: (len(path.name), path.name))
    if not parts:
        raise InputError(f"{result} has no bag, which holds what is needed of a result.")
    bag = Bag(place, parts)
    present = {topic.full_name: topic for topic in wanted if topic.full_name in bag.channels}
    for name, _, message in bag.messages(present):
        if isinstance(message, str):
            raise InputError(message)
        topic = present[name]
        yield topic, converters(topic.message_type, topic.frame_id)[1](message)
