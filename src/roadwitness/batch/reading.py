"""One file's trips as segments: the work that is shared out, and that a rerun skips."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from roadwitness.batch.segments import segments_of
from roadwitness.batch.sources import Source
from roadwitness.errors import InputError
from roadwitness.fleet.model import Method
from roadwitness.fleet.samples import Samples
from roadwitness.graph import topics
from roadwitness.graph.source import Skipped
from roadwitness.recordings.files import Place, size_bytes, suffix
from roadwitness.recordings.find import BAG_ENDINGS, open_recording
from roadwitness.recordings.kitti.raw import open_raw_drive
from roadwitness.recordings.logs.find import open_log
from roadwitness.recordings.logs.table.table import Table
from roadwitness.recordings.logs.table.traces import TableTraces
from roadwitness.recordings.params import InputParams
from roadwitness.recordings.recording import Stream
from roadwitness.recordings.tidy import tidy
from roadwitness.recordings.traces import Named, in_order, is_dated
from roadwitness.values import Array
from roadwitness.values.fleet import Trace

GPS_ALONE = {"camera": "none", "right_camera": "none", "imu": "none"}


@dataclass
class Contents:
    trips: list[tuple[str, str]] = field(default_factory=list)
    """Driver and trip, each empty unless the file names it."""
    dated: bool = True
    fixes: int = 0
    skipped: int = 0
    notes: list[str] = field(default_factory=list)


class Read(NamedTuple):
    contents: Contents
    segments: Array


def _gps_stream(place: Place, params: InputParams, contents: Contents) -> Stream | None:
    if place.is_dir() or place.name.lower().endswith(BAG_ENDINGS):
        if isinstance(place, Path):
            recording = open_recording(place, params.model_copy(update=GPS_ALONE))
        elif (place / "oxts").is_dir():
            recording = open_raw_drive(place)
        else:
            raise InputError(f"{place} is a bag inside an archive. Unpack it first.")
        contents.notes, contents.dated = recording.notes, is_dated(recording.start_ns)
        return recording.samples
    if not (log := open_log(place, params)) or not (gps := log.gps):
        return None
    contents.notes, contents.dated = log.notes, log.dated
    return lambda: tidy(gps())


def _traces(place: Place, params: InputParams, contents: Contents) -> Iterator[Named]:
    may_be_table = place.is_file() and suffix(place) not in (".gpx", ".json", *BAG_ENDINGS)
    if may_be_table and (table := Table.at(place, params, {"lat", "lon", "speed"})):
        yield from (traces := TableTraces(table))
        contents.dated, contents.skipped, contents.notes = traces.dated, traces.skipped, traces.notes
    elif stream := _gps_stream(place, params, contents):
        samples = Samples()
        for topic, value in stream():
            if isinstance(value, Skipped):
                contents.skipped += topic is topics.FIX
            elif topic in (topics.FIX, topics.VELOCITY):
                samples.add(value)
        if len((trace := samples.trace()).time_s):
            yield Named("", "", in_order(trace, place, contents.dated))


def read(source: Source, params: InputParams, method: Method) -> Read:
    """It has no trips if the file was merely found in a folder, and holds no GPS."""
    place, contents = source.place, Contents()
    if not place.exists():
        raise InputError(f"{place} is not there for the worker. Every worker has to see the files at the same paths.")

    def counted() -> Iterator[Trace]:
        for driver, trip, trace in _traces(place, params, contents):
            contents.trips.append((driver, trip))
            contents.fixes += len(trace.time_s)
            yield trace

    segments = segments_of(counted(), method)
    if source.named and not contents.trips:
        if place.is_file() and not size_bytes(place):
            raise InputError(f"{place} is empty.")
        raise InputError(f"{place} holds no GPS fixes. A table's columns can be named with --set input.columns=...")
    return Read(contents, segments)
