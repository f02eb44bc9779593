"""A sequence of the KITTI tracking or odometry benchmark."""

from collections.abc import Iterator
from functools import partial

from roadwitness.errors import InputError
from roadwitness.graph.topics import Published
from roadwitness.recordings.files import Place, children, read_text, stem
from roadwitness.recordings.images import IMAGE_SUFFIXES
from roadwitness.recordings.kitti.calibration import KittiCalibration
from roadwitness.recordings.kitti.parts import Numbered, choose_pair, kitti_recording, oxts_samples
from roadwitness.recordings.recording import UNDATED_START_NS, Recording
from roadwitness.values import nanoseconds

# Tracking has no stamps. Its sequences are raw drives, whose frames are this far apart, not the nominal 0.1 s.
TRACKING_PERIOD_NS = nanoseconds(0.1035)
TRACKING_PARTS = ("image_02", "image_03", "oxts")


def tracking_sequences(root: Place) -> list[str]:
    """The sequences with images or OXTS in a folder such as `training`."""
    found = {stem(place) for part in TRACKING_PARTS for place in children(root / part)}
    return sorted(name for name in found if name.isdecimal() and len(name) == 4)


def _tracking_stamp(number: int) -> int:
    return UNDATED_START_NS + number * TRACKING_PERIOD_NS


def _oxts(place: Place) -> Iterator[Published]:
    for number, line in enumerate(filter(str.strip, read_text(place).splitlines())):
        yield from oxts_samples(line, _tracking_stamp(number), f"{place}, record {number + 1},")


def open_tracking(root: Place, name: str) -> Recording:
    numbers = choose_pair(lambda n: root / f"image_{n:02}" / name)
    cameras = {n: (Numbered.find(root / f"image_{n:02}" / name, IMAGE_SUFFIXES), _tracking_stamp) for n in numbers}
    oxts = root / "oxts" / f"{name}.txt"
    calibration = KittiCalibration.of_sequence(root / "calib" / f"{name}.txt")
    return kitti_recording(
        f"{root}, sequence {name}", calibration, cameras, partial(_oxts, oxts) if oxts.exists() else None
    )


def is_odometry(folder: Place) -> bool:
    return (folder / "times.txt").exists() and bool(choose_pair(lambda n: folder / f"image_{n}"))


def open_odometry(folder: Place) -> Recording:
    place = folder / "times.txt"
    try:
        stamps = [UNDATED_START_NS + nanoseconds(float(word)) for word in read_text(place).split()]
    except (ValueError, OverflowError) as error:
        raise InputError(f"{place} should hold a time in seconds on each line ({error}).") from error
    cameras = {}
    for number in choose_pair(lambda n: folder / f"image_{n}"):
        files = Numbered.find(folder / f"image_{number}", IMAGE_SUFFIXES)
        if files.numbers[-1] >= len(stamps):
            raise InputError(f"{place} has {len(stamps)} lines, too few for the images in {files.folder}.")
        cameras[number] = files, stamps.__getitem__
    return kitti_recording(str(folder), KittiCalibration.of_sequence(folder / "calib.txt"), cameras, None)
