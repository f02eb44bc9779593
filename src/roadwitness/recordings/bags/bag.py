"""A bag of one or more files, as decoded messages."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from roadwitness.errors import InputError
from roadwitness.recordings.bags.scanning import MAX_RECORD_BYTES
from roadwitness.recordings.bags.storage import DAMAGE, ZSTD_SIGNATURE, Channel, Message, open_file

STANDARD_TYPES = {"cdr": Stores.ROS2_JAZZY, "ros1": Stores.ROS1_NOETIC}


@cache
def _store(encoding: str, message_type: str, definition: str) -> Typestore | None:
    """The type as the bag defines it, or as ROS does when the bag does not."""
    store = get_typestore(Stores.EMPTY)
    with suppress(TypesysError, KeyError):
        store.register(get_types_from_msg(definition, message_type) if definition else {})
        store.get_msgdef(message_type)
        return store
    store = get_typestore(STANDARD_TYPES[encoding])
    return store if message_type in store.types else None


def _unpacked(data: bytes) -> bytes:
    """rosbag2 can compress each message by itself."""
    return zstandard.decompress(data, MAX_RECORD_BYTES) if data[:4] == ZSTD_SIGNATURE else data


class Bag:
    def __init__(self, place: Path, paths: Sequence[Path]) -> None:
        self.place, self.notes = place, []
        self._scratch = TemporaryDirectory()
        self._files = []
        for path in paths:
            try:
                self._files.append(open_file(path, Path(self._scratch.name)))
            except InputError as error:
                if not self._files or path != paths[-1]:  # Only the last part can have been caught by a power cut.
                    raise
                self.notes.append(f"{error} The parts before it are read.")
        self.notes += [
            f"{file.path} was cut off; it is read as far as it is whole." for file in self._files if file.cut_off
        ]

        self.channels: dict[str, Channel] = {}
        for channel in (channel for file in self._files for channel in file.channels if channel.count):
            earlier = self.channels.get(channel.topic)
            self.channels[channel.topic] = replace(earlier, count=earlier.count + channel.count) if earlier else channel
        if not self.channels:
            cause = "was cut off, and none of its messages can be reached" if self.notes else "holds no message"
            raise InputError(f"{place} {cause}.")
        encodings = {channel.encoding for channel in self.channels.values()}
        if encodings.isdisjoint(STANDARD_TYPES):
            raise InputError(
                f"{place} holds messages encoded as {', '.join(sorted(encodings))}, not as ROS 2's CDR or as ROS 1."
            )
        self.channels = {
            topic: channel for topic, channel in self.channels.items() if channel.encoding in STANDARD_TYPES
        }

    def messages(self, wanted: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """Topic, time of logging, and the message, or a sentence when it cannot be read."""
        decoders = {topic: self._decoder(self.channels[topic]) for topic in wanted}
        for file in self._files:
            topic, logged_ns = next(iter(wanted), ""), 0
            try:
                for topic, logged_ns, data in file.messages(wanted):
                    try:
                        message = decoders[topic](_unpacked(data), self.channels[topic].message_type)
                    except (*DAMAGE, SerdeError):
                        message = f"{file.path}: the message on {topic} at {logged_ns / 1e9:.3f} s is damaged."
                    yield topic, logged_ns, message
            except DAMAGE as error:
                yield (
                    topic,
                    logged_ns,
                    f"{file.path} cannot be read past {logged_ns / 1e9:.3f} s: {str(error).rstrip('.')}.",
                )

    def raw_messages(self, wanted: Collection[str]) -> Iterator[Message]:
        """Of each file, as much as is whole."""
        for file in self._files:
            with suppress(*DAMAGE):
                for topic, logged_ns, data in file.messages(wanted):
                    with suppress(*DAMAGE):
                        yield topic, logged_ns, _unpacked(data)

    def first(self, topic: str) -> Any:
        return next((message for _, _, message in self.messages([topic]) if not isinstance(message, str)), None)

    def _decoder(self, channel: Channel) -> Any:
        store = _store(channel.encoding, channel.message_type, channel.definition)
        if store is None:
            raise InputError(
                f"{self.place} lacks the definition of {channel.message_type}, the type of {channel.topic}."
            )
        return store.deserialize_cdr if channel.encoding == "cdr" else store.deserialize_ros1
