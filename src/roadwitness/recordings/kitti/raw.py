"""A drive of the KITTI raw data set, unpacked or in its published zip file."""

import re
from collections.abc import Iterator
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import Skipped
from roadwitness.graph.topics import Published
from roadwitness.recordings.files import Place, open_zip, parent, read_text
from roadwitness.recordings.images import IMAGE_SUFFIXES
from roadwitness.recordings.kitti.calibration import RAW_FILES, KittiCalibration
from roadwitness.recordings.kitti.parts import Numbered, choose_pair, holds_files, kitti_recording, oxts_samples
from roadwitness.recordings.recording import Recording
from roadwitness.values import SECOND_NS

STREAMS = ("image_00", "image_01", "image_02", "image_03", "oxts")
STAMP = re.compile(r"(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?")


def is_raw_drive(folder: Place) -> bool:
    return any((folder / name / "data").is_dir() for name in STREAMS)


def parse_stamp(text: str) -> int:
    """Nanoseconds since 1970. KITTI names no time zone, so the stamp is read as UTC on every machine."""
    match = STAMP.fullmatch(text.strip())
    if not match:
        raise ValueError("expected a time like 2011-09-26 13:04:32.345808896")
    whole = datetime.fromisoformat(match[1]).replace(tzinfo=timezone.utc)
    return int(whole.timestamp()) * SECOND_NS + int((match[2] or "").ljust(9, "0"))


class Timestamps:
    """File number n belongs to line n + 1 of `timestamps.txt`. Lines beyond the last file are left over."""

    def __init__(self, files: Numbered) -> None:
        self._place = parent(files.folder) / "timestamps.txt"
        self._lines = [line.strip() for line in read_text(self._place).rstrip().splitlines()]
        last = files.numbers[-1]
        if len(self._lines) <= last:
            raise InputError(
                f"{self._place} has {len(self._lines)} lines, too few for {files.folder / files.names[last]}."
            )
        if not all(self._lines[: last + 1]) and sum(map(bool, self._lines)) > last:
            raise InputError(f"{self._place} has blank lines among a full set of stamps; remove them.")
        if all(isinstance(self(number), str) for number in files.numbers):
            raise InputError(str(self(files.numbers[0])))

    def __call__(self, number: int) -> int | str:
        try:
            return parse_stamp(self._lines[number])
        except ValueError as error:
            return f"{self._place}, line {number + 1}: {self._lines[number][:40]!r}: {error}."


def _calibration_folder(drive: Place) -> Place:
    if isinstance(drive, Path):
        places: list[Place] = [parent(drive), drive, drive.resolve().parent]  # The last for `.`, or a link to a drive.
        day, beside = drive.resolve().parent.name, drive.resolve().parent.parent
    else:
        day, beside = parent(drive).name, Path(drive.root.filename or "").parent
        places = [parent(drive), drive, beside, beside / day]
    found = next((place for place in places if (place / RAW_FILES[0]).exists()), None)
    if found is None and (archive := beside / f"{day}_calib.zip").is_file():
        return open_zip(archive) / day
    if found is None:
        raise InputError(f"{places[0] / RAW_FILES[0]} is missing. KITTI has it in a file such as 2011_09_26_calib.zip.")
    return found


def _oxts(files: Numbered, stamps: Timestamps) -> Iterator[Published]:
    for sample in files.stamped(stamps):
        if isinstance(sample, Skipped):
            yield topics.IMU, sample
            continue
        _, stamp_ns, place = sample
        try:
            yield from oxts_samples(read_text(place), stamp_ns, place)
        except InputError as error:
            yield topics.IMU, Skipped(stamp_ns, str(error))


def open_raw_drive(drive: Place) -> Recording:
    calibration = KittiCalibration.of_raw(_calibration_folder(drive))
    cameras = {}
    for number in choose_pair(lambda n: drive / f"image_{n:02}" / "data"):
        files = Numbered.find(drive / f"image_{number:02}" / "data", IMAGE_SUFFIXES)
        cameras[number] = files, Timestamps(files)
    oxts = None
    if holds_files(drive / "oxts" / "data"):
        files = Numbered.find(drive / "oxts" / "data", (".txt",))
        oxts = partial(_oxts, files, Timestamps(files))
    return kitti_recording(str(drive), calibration, cameras, oxts)
