"""What the three layouts share: numbered images, OXTS records, and the car."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.source import Deferred, Skipped
from roadwitness.graph.topics import Published
from roadwitness.recordings.files import Place, children, stem, suffix
from roadwitness.recordings.images import common_size, read_frame
from roadwitness.recordings.kitti.calibration import VEHICLE, KittiCalibration
from roadwitness.recordings.recording import Recording, Stream
from roadwitness.values.frames import to_transform
from roadwitness.values.sensors import BASE_FRAME, IMU_FRAME, LEFT_FRAME, RIGHT_FRAME, CameraInfo, Fix, Imu, Velocity

CAMERA_PAIRS = ((2, 3), (0, 1))  # Colour first, then grey.
OXTS_FIELDS = 30


@dataclass(frozen=True)
class Numbered:
    """A folder of files named by number. They run from the first to the last, so an excerpt keeps its numbers."""

    folder: Place
    names: dict[int, str]

    @classmethod
    def find(cls, folder: Place, suffixes: tuple[str, ...]) -> "Numbered":
        names = {int(stem(p)): p.name for p in children(folder) if stem(p).isdecimal() and suffix(p) in suffixes}
        if not names:
            raise InputError(f"{folder} holds no numbered {' or '.join(suffixes)} files.")
        if max(names) - min(names) > 1000 + 100 * len(names):
            raise InputError(f"{folder / names[max(names)]} is numbered far beyond the other files.")
        return cls(folder, names)

    @property
    def numbers(self) -> range:
        return range(min(self.names), max(self.names) + 1)

    def stamped(self, stamp_ns: Callable[[int], int | str]) -> Iterator[tuple[int, int, Place] | Skipped]:
        """The number, stamp and place of each sample. `stamp_ns` gives a number's stamp, or why it has none."""
        numbers, last_ns = self.numbers, 0
        model = self.names[numbers[0]]
        for number in numbers:
            stamp = stamp_ns(number)
            if isinstance(stamp, str):
                yield Skipped(last_ns, stamp)
            elif number in self.names:
                yield number, (last_ns := stamp), self.folder / self.names[number]
            else:
                digits, _, ending = model.partition(".")
                yield Skipped(last_ns, f"{self.folder / f'{number:0{len(digits)}}.{ending}'} is missing.")


def holds_files(folder: Place) -> bool:
    """A stream that was deleted to save space may have left its folder."""
    return folder.is_dir() and any(stem(place).isdecimal() for place in folder.iterdir())


def choose_pair(folder_of: Callable[[int], Place]) -> tuple[int, ...]:
    """The numbers of the left camera, and of the right one when it is there. Any pair beats one camera."""
    found = [
        (left,) * folder_of(left).is_dir() + (right,) * holds_files(folder_of(right)) for left, right in CAMERA_PAIRS
    ]
    return max(found, key=len)


def oxts_samples(text: str, stamp_ns: int, where: object) -> Iterator[Published]:
    try:
        row = [float(word) for word in text.split()]
    except ValueError:
        row = []
    if len(row) != OXTS_FIELDS or not all(map(math.isfinite, row)) or not any(row):
        yield topics.IMU, Skipped(stamp_ns, f"{where} does not hold the {OXTS_FIELDS} numbers of an OXTS record.")
        return
    latitude, longitude, altitude, _, _, _, north_m_s, east_m_s = row[:8]
    yield topics.FIX, Fix(stamp_ns, latitude, longitude, altitude, sigma_m=row[23])
    yield topics.VELOCITY, Velocity(stamp_ns, math.hypot(east_m_s, north_m_s), math.atan2(north_m_s, east_m_s))
    yield topics.IMU, Imu(stamp_ns, (row[11], row[12], row[13]), (row[17], row[18], row[19]))


def _frames(files: Numbered, stamp_ns: Callable[[int], int | str], info: CameraInfo) -> Iterator[Published]:
    image_topic, info_topic = topics.CAMERAS[info.frame_id]
    for sample in files.stamped(stamp_ns):
        if isinstance(sample, Skipped):
            yield image_topic, sample
            continue
        number, stamp, place = sample
        yield info_topic, replace(info, stamp_ns=stamp)
        yield (
            image_topic,
            Deferred(stamp, partial(read_frame, place, stamp, info.frame_id, number, (info.width, info.height))),
        )


def kitti_recording(
    description: str,
    calibration: KittiCalibration,
    cameras: Mapping[int, tuple[Numbered, Callable[[int], int | str]]],
    oxts: Stream | None,
) -> Recording:
    """`cameras` are the left one and perhaps the right, by number, each with its files and their stamps."""
    mounts, streams = [to_transform(BASE_FRAME, IMU_FRAME, calibration.imu_pose)], [oxts] if oxts else []
    size, count = None, 0
    for (number, (files, stamps)), frame_id in reversed(
        list(zip(cameras.items(), (LEFT_FRAME, RIGHT_FRAME), strict=False))
    ):
        size, count = common_size(files.folder / name for name in files.names.values()), len(files.numbers)
        info, pose = calibration.camera(number, min(cameras), frame_id, size)
        mounts.append(to_transform(BASE_FRAME, frame_id, pose))
        streams.append(partial(_frames, files, stamps, info))
    return Recording(description, streams, mounts, size, count, {"risk": dict(VEHICLE)})
