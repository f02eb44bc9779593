"""The recorder."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from roadwitness.crash.recorded import case_text, sentence
from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.sink import Sink
from roadwitness.graph.topics import Topic
from roadwitness.messages.codec import Encoded, encode
from roadwitness.messages.standard import compressed
from roadwitness.recordings.recorder.archive import Archive
from roadwitness.recordings.recorder.clips import ClipEvent
from roadwitness.recordings.recorder.part import Part
from roadwitness.recordings.recorder.split_bag import SplitBag
from roadwitness.recordings.recorder.timeline import Timeline
from roadwitness.stored import write_text
from roadwitness.values import nanoseconds
from roadwitness.values.sensors import Frame

SYNC_S = 0.9  # A tick may come a tenth of a second late.
RETRY_S = 5.0
LONGEST_EVENT_S = 20.0
BAD_FOLDER = (errno.EACCES, errno.EPERM, errno.ENOTDIR, errno.EEXIST, errno.ENOENT, errno.ENAMETOOLONG)
UNRECORDED = (topics.ANNOTATED, topics.ANNOTATED_RAW, topics.DISPARITY, topics.CLOUD, topics.TRAIL, topics.CLOCK)


class RecorderParams(Params):
    folder: str = option("", "Where to record; empty is `roadwitness/recordings` in the user's data folder")
    quota_gb: float = number(8.0, "GB", 0.001, 100_000, "Most that drives and clips take together")
    part_s: float = number(10.0, "s", 1, 600, "Length of each file of a bag")
    before_s: float = number(10.0, "s", 0, 60, "Protected before an event")
    after_s: float = number(10.0, "s", 0, 60, "Protected after an event")

    @property
    def path(self) -> Path:
        return Path(self.folder).expanduser() if self.folder else user_data_path("roadwitness") / "recordings"


class Recorder(Sink[RecorderParams]):
    """Each start, and each time that the stamps start again, begins a drive."""

    name = "recorder"
    params_type = RecorderParams
    inputs = tuple(topic for topic in topics.TOPICS if topic not in (*topics.OTHER_FORMS, *UNRECORDED))

    def __init__(self, params: RecorderParams) -> None:
        super().__init__(params)
        self._archive = Archive(params.path)
        self._drive: SplitBag | None = None
        self._part: Part | None = None
        self._mounts, self._timeline = b"", Timeline()
        self._number = self._part_start_ns = self._part_bytes = 0
        self._now_s = self._synced_s = self._resume_s = 0.0
        self.details["folder"] = str(params.path)
        with self._surviving_the_disk():  # One that is full or failing must not keep the graph from starting.
            try:
                self._archive.refresh()
            except OSError as error:
                if error.errno in BAD_FOLDER:
                    raise InputError(f"Cannot record to {params.path}: {error.strerror}.") from error
                raise

    def for_waiting(self, topic: Topic[Any], value: Any) -> Any:
        if isinstance(value, Frame) and value.encoded:
            return Encoded(value.stamp_ns, bytes(encode(topic, value)))
        return value

    def take(self, topic: Topic[Any], value: Any) -> None:
        data = bytes(encode(topic, compressed(value) if isinstance(value, Frame) else value))
        if topic is topics.TF_STATIC:
            self._mounts = data
        with self._surviving_the_disk():
            self._advance(topic, value.stamp_ns)
            if self._part:
                self._part.write(topic, self._timeline.place(value.stamp_ns), data)
                if topic is topics.IMPACTS:  # The power may be about to go.
                    self._part.sync()
        with self._surviving_the_disk():
            self._protect(topic, value)

    def tick(self, now_s: float) -> None:
        self._now_s = now_s
        if self._part and now_s - self._synced_s >= SYNC_S:
            self._synced_s = now_s
            with self._surviving_the_disk():
                self._part.sync()
                if not self._part.path.exists():  # Deleted or moved by the user.
                    self._end_part(last=False)

    def close(self) -> None:
        with self._surviving_the_disk():
            self._end_part(last=True)
        self._archive.close()

    @contextmanager
    def _surviving_the_disk(self) -> Iterator[None]:
        """What was synced stays. A new part is tried after a while, and this one is then repaired."""
        try:
            yield
        except OSError as error:
            if part := self._part:
                self._part = None
                with suppress(OSError):
                    part.close()
            self.warning = f"not recording: {error}"
            self._resume_s = self._now_s + RETRY_S

    def _advance(self, topic: Topic[Any], stamp_ns: int) -> None:
        """The sensors' stamps decide where drives and parts end."""
        if self._timeline.follow(topic, stamp_ns, self._now_s):
            self._end_part(last=True)
        newest_ns = self._timeline.newest_ns
        if self._part and newest_ns - self._part_start_ns >= nanoseconds(self.params.part_s):
            self._end_part(last=False)
        if not self._part and self._timeline.started and self._now_s >= self._resume_s:
            self._start_part(newest_ns)

    def _start_part(self, now_ns: int) -> None:
        archive = self._archive
        if self._drive and not self._drive.folder.is_dir():
            self._drive = None
        keep_from_ns = now_ns - nanoseconds(self.params.before_s + LONGEST_EVENT_S)
        archive.refresh(self._drive)
        room = archive.make_room(round(1e9 * self.params.quota_gb), self._part_bytes, self._drive, keep_from_ns)
        self.warning = "" if room else "past the quota, or the disk is full: only the last seconds and impacts are kept"
        self.details["used_gb"] = f"{archive.size / 1e9:.3f}"
        if not self._drive:
            self._drive, self._number = archive.start_drive(now_ns), 0
        self._number += 1
        self._part, self._part_start_ns = Part(self._drive.path_of(self._number - 1)), now_ns
        if self._mounts:  # Each part can then be read without the others.
            self._part.write(topics.TF_STATIC, now_ns, self._mounts)

    def _end_part(self, *, last: bool) -> None:
        part, self._part = self._part, None
        if last:
            self._drive = None
        if part:
            self._part_bytes = part.size
            part.close()
        if last:
            self._archive.refresh()

    def _protect(self, topic: Topic[Any], value: Any) -> None:
        if topic is topics.WARNINGS:
            event = ClipEvent("warning", value.text, value.start_ns)
        elif topic is topics.EXPLANATIONS:
            event = ClipEvent("explanation", value.text, value.cause.maneuver.start_ns)
        elif topic is topics.IMPACTS:
            event = ClipEvent("impact", sentence(value), value.start_ns)
        else:
            return
        if self._drive:
            now_ns = self._timeline.place(value.stamp_ns)
            start_ns = now_ns - (value.stamp_ns - event.unix_ns) - nanoseconds(self.params.before_s)
            clip = self._archive.protect(self._drive, event, start_ns, now_ns + nanoseconds(self.params.after_s))
            if topic is topics.IMPACTS:
                number = sum(event.kind == "impact" for event in clip.claim.events)
                write_text(clip.bag.folder / f"impact-{number}.yaml", case_text(value), durable=True)
