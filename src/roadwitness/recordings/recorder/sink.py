"""The recorder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from roadwitness.crash.recorded import case_text, sentence
from roadwitness.graph import topics
from roadwitness.graph.laps import Laps
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.sink import Sink
from roadwitness.graph.topics import Qos, Topic
from roadwitness.messages.codec import encode
from roadwitness.messages.standard import compressed
from roadwitness.recordings.recorder.archive import Archive
from roadwitness.recordings.recorder.clips import ClipEvent
from roadwitness.recordings.recorder.part import Part
from roadwitness.recordings.recorder.split_bag import SplitBag
from roadwitness.stored import write_text
from roadwitness.values import nanoseconds

SYNC_S = 0.9  # A tick may come a tenth of a second late.
RETRY_S = 5.0
LONGEST_EVENT_S = 20.0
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
        self._mounts = b""
        self._laps, self._lap = Laps(), 0
        self._number = self._part_start_ns = self._newest_ns = self._part_bytes = 0
        self._now_s = self._synced_s = self._resume_s = 0.0
        self.details["folder"] = str(params.path)

    def take(self, topic: Topic[Any], value: Any) -> None:
        data = bytes(encode(topic, compressed(value) if topic in topics.UNCOMPRESSED else value))
        if topic is topics.TF_STATIC:
            self._mounts = data
        with self._surviving_the_disk():
            if topic.qos is Qos.SENSOR and self._now_s >= self._resume_s:
                self._advance(topic, value.stamp_ns)
            if self._part:
                # Mounts and diagnostics may be stamped by another clock, and a result may be from the lap before.
                own_time = topic.qos is Qos.SENSOR or abs(value.stamp_ns - self._newest_ns) < nanoseconds(RETRY_S)
                self._part.write(topic, value.stamp_ns if own_time else self._newest_ns, data)
            self._protect(topic, value)

    def tick(self, now_s: float) -> None:
        self._now_s = now_s
        if self._part and now_s - self._synced_s >= SYNC_S:
            self._synced_s = now_s
            with self._surviving_the_disk():
                self._part.sync()

    def close(self) -> None:
        try:
            self._end_part(last=True)
        finally:
            self._archive.close()

    @contextmanager
    def _surviving_the_disk(self) -> Iterator[None]:
        """What was synced stays. A new part is tried after a while, and the next start repairs this one."""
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
        lap = self._laps.of(topic, stamp_ns)
        if lap > self._lap:
            self._lap = lap
            self._end_part(last=True)
            self._newest_ns = stamp_ns
        elif lap < self._lap and stamp_ns - self._newest_ns > nanoseconds(1):
            return  # The last of the lap before.
        self._newest_ns = max(self._newest_ns, stamp_ns)
        if self._part and self._newest_ns - self._part_start_ns >= nanoseconds(self.params.part_s):
            self._end_part(last=False)
        if not self._part:
            self._start_part()

    def _start_part(self) -> None:
        if not self._drive:
            self._drive, self._number = self._archive.start_drive(self._newest_ns), 0
        keep_from_ns = self._newest_ns - nanoseconds(self.params.before_s + LONGEST_EVENT_S)
        room = self._archive.make_room(round(1e9 * self.params.quota_gb), self._part_bytes, keep_from_ns)
        self.warning = "" if room else "past the quota, or the disk is full: only the last seconds and impacts are kept"
        self.details["used_gb"] = f"{self._archive.size / 1e9:.3f}"
        self._number += 1
        self._part, self._part_start_ns = Part(self._drive.path_of(self._number - 1)), self._newest_ns
        if self._mounts:  # Each part can then be read without the others.
            self._part.write(topics.TF_STATIC, self._newest_ns, self._mounts)

    def _end_part(self, *, last: bool) -> None:
        part, drive, self._part = self._part, self._drive, None
        if last:
            self._drive = None
        if drive and part:
            self._part_bytes = part.size
            part.close()
            drive.add(part.path)
            drive.write_metadata()
        if drive:
            self._archive.collect(drive, ended=last)

    def _protect(self, topic: Topic[Any], value: Any) -> None:
        if topic is topics.WARNINGS:
            event = ClipEvent("warning", value.text, value.start_ns)
        elif topic is topics.EXPLANATIONS:
            event = ClipEvent("explanation", value.text, value.cause.maneuver.start_ns)
        elif topic is topics.IMPACTS:
            event = ClipEvent("impact", sentence(value), value.start_ns)
            if self._part:  # The power may be about to go.
                self._part.sync()
        else:
            return
        if self._drive:
            start_ns = event.unix_ns - nanoseconds(self.params.before_s)
            clip = self._archive.protect(
                self._drive, event, start_ns, value.stamp_ns + nanoseconds(self.params.after_s)
            )
            if topic is topics.IMPACTS:
                number = sum(event.kind == "impact" for event in clip.claim.events)
                write_text(clip.bag.folder / f"impact-{number}.yaml", case_text(value), durable=True)
