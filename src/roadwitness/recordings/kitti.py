"""A drive of the KITTI raw data set."""

import heapq
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import DamagedSampleError, Deferred, Skipped
from roadwitness.graph.topics import Published, Topic
from roadwitness.recordings.files import IMAGE_SUFFIXES, read_frame, read_text
from roadwitness.recordings.kitti_calibration import VEHICLE, KittiCalibration
from roadwitness.values import SECOND_NS
from roadwitness.values.frames import to_transform
from roadwitness.values.sensors import (
    BASE_FRAME,
    IMU_FRAME,
    LEFT_FRAME,
    RIGHT_FRAME,
    CameraInfo,
    Fix,
    Frame,
    Imu,
    Transforms,
    Velocity,
)

CAMERA_PAIRS = (("02", "03"), ("00", "01"))  # Colour first, then grey.
OXTS_FIELDS = 30
STAMP = re.compile(r"(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?")


def parse_stamp(text: str) -> int:
    """Nanoseconds since 1970. KITTI names no time zone, so the stamp is read as UTC on every machine."""
    match = STAMP.fullmatch(text.strip())
    if not match:
        raise ValueError("expected a time like 2011-09-26 13:04:32.345808896")
    whole = datetime.fromisoformat(match[1]).replace(tzinfo=timezone.utc)
    return int(whole.timestamp()) * SECOND_NS + int((match[2] or "").ljust(9, "0"))


class Stream:
    """A sensor's folder. File number n in `data/` belongs to line n + 1 of `timestamps.txt`.

    The stream runs from its first file to its last: stamps outside that span are an excerpt's leftovers.
    """

    def __init__(self, folder: Path, suffixes: tuple[str, ...]) -> None:
        self.data = folder / "data"
        self.names = {
            int(path.stem): path.name
            for path in sorted(self.data.glob("*"))
            if path.stem.isdecimal() and path.suffix.lower() in suffixes
        }
        if not self.names:
            raise InputError(f"{self.data} holds no numbered {' or '.join(suffixes)} files.")
        self.numbers = range(min(self.names), max(self.names) + 1)
        self._stamps_path = folder / "timestamps.txt"
        lines = read_text(self._stamps_path).rstrip().splitlines()
        if len(lines) <= self.numbers[-1]:
            last = self.data / self.names[self.numbers[-1]]
            raise InputError(f"{self._stamps_path} has {len(lines)} lines, which is too few for {last}.")
        self.stamps_ns = {n: self._parse(n, lines[n]) for n in self.numbers if lines[n].strip()}
        if len(self.stamps_ns) < len(self.numbers) and len(lines) - lines.count("") > self.numbers[-1]:
            raise InputError(f"{self._stamps_path} has blank lines among a full set of stamps; remove them.")
        if not self.stamps_ns:
            raise InputError(f"{self._stamps_path} has no stamp for any file in {self.data}.")

    def _parse(self, number: int, line: str) -> int:
        try:
            return parse_stamp(line)
        except ValueError as error:
            raise InputError(f"{self._stamps_path}, line {number + 1}: {line[:40]!r}: {error}.") from error

    def __iter__(self) -> Iterator[tuple[int, int, Path] | Skipped]:
        """The number, stamp and path of each sample."""
        stamp_ns = next(iter(self.stamps_ns.values()))
        for number in self.numbers:
            stamp_ns = self.stamps_ns.get(number, stamp_ns)
            if number not in self.names:
                suffix = Path(self.names[self.numbers[0]]).suffix
                yield Skipped(stamp_ns, f"{self.data / f'{number:010}{suffix}'} is missing.")
            elif number not in self.stamps_ns:
                yield Skipped(stamp_ns, f"{self._stamps_path}, line {number + 1}, is blank.")
            else:
                yield number, stamp_ns, self.data / self.names[number]


class _Camera(NamedTuple):
    stream: Stream
    info: CameraInfo
    image_topic: Topic[Frame]
    info_topic: Topic[CameraInfo]


class KittiDrive:
    """A folder such as `2011_09_26_drive_0005_sync`, with the day's calibration files beside or inside it."""

    simulated = False

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        pairs = [pair for pair in CAMERA_PAIRS if (path / f"image_{pair[0]}").is_dir()]
        if not pairs:
            drives = sorted(drive.name for drive in path.glob("*_drive_*"))
            hint = f" Name one of the drives in it, such as {drives[0]}." if drives else ""
            raise InputError(f"{path} is not a KITTI raw drive: it has no image_02 or image_00 folder.{hint}")
        left, right = max(pairs, key=lambda pair: (path / f"image_{pair[1]}").is_dir())
        calibration = KittiCalibration(path)
        self._mounts = [to_transform(BASE_FRAME, IMU_FRAME, calibration.imu_pose)]
        self._cameras = []
        for name, frame_id, *camera_topics in (
            (left, LEFT_FRAME, topics.LEFT, topics.LEFT_INFO),
            (right, RIGHT_FRAME, topics.RIGHT, topics.RIGHT_INFO),
        ):
            if (path / f"image_{name}").is_dir():
                stream = Stream(path / f"image_{name}", IMAGE_SUFFIXES)
                info, pose = calibration.camera(name, left, frame_id, _image_size(stream))
                self._cameras.append(_Camera(stream, info, *camera_topics))  # type: ignore[arg-type]
                self._mounts.append(to_transform(BASE_FRAME, frame_id, pose))
        self._oxts = Stream(path / "oxts", (".txt",)) if (path / "oxts").is_dir() else None

        streams = [camera.stream for camera in self._cameras] + ([self._oxts] if self._oxts else [])
        self.description = str(path)
        self.start_ns = min(next(iter(stream.stamps_ns.values())) for stream in streams)
        self.frame_count = len(self._cameras[0].stream.numbers)
        self.image_size = (self._cameras[0].info.width, self._cameras[0].info.height)
        self.settings: dict[str, dict[str, Any]] = {"risk": dict(VEHICLE)}

    def samples(self) -> Iterator[Published]:
        yield topics.TF_STATIC, Transforms(self.start_ns, tuple(self._mounts))
        streams = [_oxts_samples(self._oxts)] if self._oxts else []
        streams += map(_camera_samples, reversed(self._cameras))
        yield from heapq.merge(*streams, key=lambda sample: sample[1].stamp_ns)


def _image_size(stream: Stream) -> tuple[int, int]:
    problems = []
    for name in stream.names.values():
        try:
            height, width = read_frame(stream.data / name, 0, "", 0).pixels.shape[:2]
        except DamagedSampleError as error:
            problems.append(error)
        else:
            return width, height
    raise InputError(f"No image in {stream.data} can be read. {problems[0]}")


def _camera_samples(camera: _Camera) -> Iterator[Published]:
    for sample in camera.stream:
        if isinstance(sample, Skipped):
            yield camera.image_topic, sample
            continue
        number, stamp_ns, path = sample
        yield camera.info_topic, replace(camera.info, stamp_ns=stamp_ns)
        yield camera.image_topic, Deferred(stamp_ns, partial(_load_frame, path, stamp_ns, number, camera.info))


def _load_frame(path: Path, stamp_ns: int, number: int, info: CameraInfo) -> Frame:
    # Only stereo matching reads the right image, and grey decodes in half the time.
    frame = read_frame(path, stamp_ns, info.frame_id, number, grey=info.frame_id == RIGHT_FRAME)
    height, width = frame.pixels.shape[:2]
    if (width, height) != (info.width, info.height):
        raise DamagedSampleError(f"{path} is {width}x{height}, not {info.width}x{info.height} like the others.")
    return frame


def _oxts_samples(stream: Stream) -> Iterator[Published]:
    for sample in stream:
        if isinstance(sample, Skipped):
            yield topics.IMU, sample
            continue
        _, stamp_ns, path = sample
        try:
            row = [float(word) for word in read_text(path).split()]
        except (InputError, ValueError):
            row = []
        if len(row) != OXTS_FIELDS or not all(map(math.isfinite, row)):
            yield topics.IMU, Skipped(stamp_ns, f"{path} does not hold the {OXTS_FIELDS} numbers of an OXTS record.")
            continue
        latitude, longitude, altitude, _, _, _, north_m_s, east_m_s = row[:8]
        yield topics.FIX, Fix(stamp_ns, latitude, longitude, altitude, sigma_m=row[23])
        yield topics.VELOCITY, Velocity(stamp_ns, math.hypot(east_m_s, north_m_s), math.atan2(north_m_s, east_m_s))
        yield topics.IMU, Imu(stamp_ns, (row[11], row[12], row[13]), (row[17], row[18], row[19]))
