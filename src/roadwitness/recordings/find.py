"""Recognising what a path holds: one recording, or a folder or archive of many."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from roadwitness.errors import InputError
from roadwitness.graph.source import UNREADABLE, Skipped
from roadwitness.recordings import bdd
from roadwitness.recordings.files import Place, children, open_zip, parent, read_head, stem, suffix
from roadwitness.recordings.footage.companions import SECOND_SENSOR, Companions, owners
from roadwitness.recordings.footage.frames import open_frames
from roadwitness.recordings.images import IMAGE_SUFFIXES
from roadwitness.recordings.kitti import raw, sequences
from roadwitness.recordings.limits import MAX_FOLDER_DEPTH
from roadwitness.recordings.logs.find import LOG_SUFFIXES, open_log
from roadwitness.recordings.logs.log import Log, are_one_recording
from roadwitness.recordings.logs.sensors import Sensors
from roadwitness.recordings.params import InputParams
from roadwitness.recordings.recording import Recording

VIDEO_SUFFIXES = (
    *(".mov", ".mp4", ".m4v", ".avi", ".mkv", ".webm", ".ts", ".mts", ".mpg", ".flv", ".wmv", ".3gp"),
    *(".h264", ".264", ".h265", ".hevc", ".mjpeg", ".mjpg"),
)
BAG_ENDINGS = (".bag", ".mcap", ".db3", ".mcap.zstd", ".db3.zstd", ".bag.active")
BAG_SIGNATURES = (b"#ROSBAG", b"\x89MCAP", b"SQLite format 3")
MAX_LOGS_OF_ONE_EXPORT = 30
MIN_FRAMES_IN_A_COLLECTION = 2
READABLE = (
    "KITTI, BDD100K, videos, folders of frames, ROS bags, NMEA, GPX, and tables with a time and IMU or GPS columns"
)


class Found(NamedTuple):
    """A recording that has not been opened yet."""

    name: str
    open: Callable[[], Recording]


def or_its_error(name: str, find: Callable[[], Iterable[Found]]) -> list[Found]:
    """What cannot be searched becomes a recording that cannot be opened, so that it does not stop the others."""

    def fail(error: InputError) -> Recording:
        raise error

    try:
        return list(find())
    except InputError as error:
        return [Found(name, partial(fail, error))]


def find_recordings(path: Path, params: InputParams) -> list[Found]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    finder = _Finder(params)
    found = list(
        finder.in_folder(path.resolve() if path.name in ("", "..") else path) if path.is_dir() else finder.in_file(path)
    )
    if not found:
        hint = (
            " A table's columns can be named with --set input.columns=..." if suffix(path) in LOG_SUFFIXES[:3] else ""
        )
        empty = path.is_file() and not path.stat().st_size
        raise InputError(f"{path} is empty." if empty else f"{path} holds no recording. Readable are {READABLE}.{hint}")
    return found


def open_recording(path: Path, params: InputParams | None = None) -> Recording:
    """The one recording at a path."""
    first, *others = find_recordings(path, params or InputParams())
    if others:
        raise InputError(f"{path} holds {1 + len(others)} recordings, such as {first.name}. Name one of them.")
    return first.open()


class _Finder:
    def __init__(self, params: InputParams) -> None:
        self._params = params
        self._visited: set[Path] = set()

    def in_file(self, place: Place) -> Iterator[Found]:
        name, kind = stem(place), suffix(place)
        if kind == ".zip" and isinstance(place, Path):
            yield from self.in_folder(open_zip(place), name=name)
        elif kind in VIDEO_SUFFIXES:
            yield Found(name, partial(self._video, place, None))
        elif place.name.lower().endswith(BAG_ENDINGS) or read_head(place, 16).startswith(BAG_SIGNATURES):
            yield Found(name, partial(self._bag, place, [place]))
        elif kind in IMAGE_SUFFIXES:
            raise InputError(f"{place} is one image. Name its folder to read that as frames.")
        elif parent(place).name == "oxts" and name in sequences.tracking_sequences(parent(parent(place))):
            yield Found(name, partial(sequences.open_tracking, parent(parent(place)), name))
        elif kind == ".json" and (video := self._video_of(place)):
            yield Found(name, partial(self._video, video, [place]))
        elif log := open_log(place, self._params):
            yield Found(name, partial(self._logs, place, [log]))

    def in_folder(self, folder: Place, depth: int = 0, name: str = "") -> Iterator[Found]:
        if isinstance(folder, Path):  # A link may lead back up.
            if folder.resolve() in self._visited:
                return
            self._visited.add(folder.resolve())
        if depth > MAX_FOLDER_DEPTH:
            raise InputError(f"{folder} lies deeper than the limit of {MAX_FOLDER_DEPTH} folders.")
        name = name or folder.name
        if raw.is_raw_drive(folder):
            yield Found(name, partial(raw.open_raw_drive, folder))
        elif sequences.is_odometry(folder):
            yield Found(name, partial(sequences.open_odometry, folder))
        elif names := sequences.tracking_sequences(folder):
            yield from (Found(number, partial(sequences.open_tracking, folder, number)) for number in names)
        elif (
            parent(folder).name in sequences.TRACKING_PARTS
            and (parent(parent(folder)) / "calib" / f"{name}.txt").exists()
        ):
            yield Found(name, partial(sequences.open_tracking, parent(parent(folder)), name))
        else:
            yield from self._in_plain_folder(folder, depth, name)

    def _in_plain_folder(self, folder: Place, depth: int, name: str) -> Iterator[Found]:
        inside = children(folder)
        folders = [place for place in inside if suffix(place) not in IMAGE_SUFFIXES and place.is_dir()]
        files = [place for place in inside if place not in folders] if folders else inside
        images, videos, logs = (
            [p for p in files if suffix(p) in kinds] for kinds in (IMAGE_SUFFIXES, VIDEO_SUFFIXES, LOG_SUFFIXES)
        )
        bags = [place for place in files if place.name.lower().endswith(BAG_ENDINGS)]
        if (folder / "summary.json").exists() and (folder / "bag").is_dir():  # A result of ours.
            yield from self.in_folder(folder / "bag", depth + 1, name)
            return
        if bags and _are_one_bag(folder, bags):
            yield Found(name, partial(self._bag, folder, bags))
            return
        fewest_frames = MIN_FRAMES_IN_A_COLLECTION if depth or logs or folders else 1
        if len(videos) == 1 and not bags:
            yield Found(stem(videos[0]), partial(self._video, videos[0], logs or None))
        elif len(images) >= max(fewest_frames, sum(p.name != "timestamps.txt" for p in logs) + 1) and not videos:
            yield Found(name, partial(self._frames, folder, images, logs))
        else:
            archives = [place for place in files if suffix(place) == ".zip" and isinstance(place, Path)]
            for place in (*videos, *bags, *archives):
                yield from or_its_error(stem(place), partial(self.in_file, place))
            claimed = {stem(place).lower() for place in videos} | {place.name.lower() for place in folders}
            loose = [place for place in logs if claimed.isdisjoint(owners(place))]
            if len(folders) == 1 and loose and not videos and (frames := _only_images(folders[0])):
                yield Found(name, partial(self._frames, folders[0], frames, loose))
                return
            yield from self._loose_logs(folder, loose, name)
        for child in folders:
            # In BDD100K these hold one unrelated still for each clip, and what people said about it.
            if not (
                child.name in ("images", "labels") and any((folder / kind).is_dir() for kind in ("videos", "info"))
            ):
                yield from self.in_folder(child, depth + 1)

    def _loose_logs(self, folder: Place, places: list[Place], name: str) -> Iterator[Found]:
        """One recording from the files of one export, or else one from each log."""
        if "info" in Path(str(folder)).parts[-3:] and places and all(suffix(place) == ".json" for place in places):
            # A clip with a video is found through that, when the search covers it.
            alone = [p for p in places if not ((video := self._video_of(p)) and self._covers(video))]
            yield from (Found(stem(place), partial(self._one_file, place)) for place in alone)
            return
        logs: list[Log] = []
        for place in places:
            try:
                log = None if SECOND_SENSOR.search(place.name) else open_log(place, self._params)
            except InputError:
                yield Found(stem(place), partial(self._one_file, place))  # Its error is told in its turn.
            else:
                logs += filter(None, [log])
        if 1 < len(logs) <= MAX_LOGS_OF_ONE_EXPORT and are_one_recording(logs):
            yield Found(name, partial(self._logs, folder, logs))
            return
        groups: dict[str, list[Log]] = {}
        for log in logs:
            groups.setdefault(owners(log.place)[-1], []).append(log)
        for owner, group in groups.items():
            if len(group) > 1 and are_one_recording(group):
                yield Found(owner, partial(self._logs, folder, group))
            else:
                yield from (Found(stem(log.place), partial(self._one_file, log.place)) for log in group)

    def _covers(self, place: Place) -> bool:
        return not isinstance(place, Path) or not self._visited.isdisjoint(place.resolve().parents)

    def _one_file(self, place: Place) -> Recording:
        for found in self.in_file(place):
            return found.open()
        raise InputError(f"{place} is no sensor log.")

    def _logs(self, place: Place, logs: Sequence[Log]) -> Recording:
        recording = Sensors(logs, self._params).recording(str(place))
        if not any(log.first_stamps for log in logs):
            reasons = (v.reason for _, v in recording.samples() if isinstance(v, Skipped) and v.cause == UNREADABLE)
            if reason := next(reasons, ""):
                raise InputError(f"No sample can be used. {reason}")
        if logs[0].dated and logs[0].zero_ns:
            recording.start_ns, recording.settings = logs[0].zero_ns, bdd.labelled_scene(place)
        return recording

    def _video_of(self, info: Place) -> Place | None:
        beside = (parent(info) / f"{stem(info)}{kind}" for low in VIDEO_SUFFIXES[:2] for kind in (low, low.upper()))
        return next((place for place in beside if place.exists()), None) or bdd.counterpart(
            info, "videos", VIDEO_SUFFIXES[:2]
        )

    def _video(self, place: Place, offered: Sequence[Place] | None) -> Recording:
        from roadwitness.recordings.footage.video import open_video

        companions = Companions(place, offered, self._params)
        recording = companions.filmed(open_video(place, companions.logs[0].timelapse_s if companions.logs else None))
        recording.settings = bdd.labelled_scene(place)
        return recording

    def _frames(self, folder: Place, images: Sequence[Place], offered: Sequence[Place]) -> Recording:
        footage = open_frames(folder, images, self._params)
        return Companions(folder, offered, self._params).filmed(footage)

    def _bag(self, place: Place, files: Sequence[Place]) -> Recording:
        from roadwitness.recordings.bags.reader import open_bag

        paths = [file for file in files if isinstance(file, Path)]
        if not isinstance(place, Path):
            raise InputError(f"{place} is a bag inside an archive. Unpack it first.")
        return open_bag(place, paths, self._params)


def _only_images(folder: Place) -> list[Place]:
    inside = [place for place in children(folder) if place.name != "timestamps.txt"]
    return inside if all(suffix(place) in IMAGE_SUFFIXES for place in inside) else []


def _are_one_bag(folder: Place, files: Sequence[Place]) -> bool:
    """A ROS 2 bag's folder, or the numbered parts of a split recording."""
    stems = {file.name.partition(".")[0].rstrip("0123456789") for file in files}
    numbered = len(stems) == 1 and stems.pop().endswith("_") and suffix(files[0]) != ".bag"
    numbered &= files[0].name.partition(".")[0].endswith("_0")  # The recorder counts from zero; a date does not.
    return (folder / "metadata.yaml").exists() or numbered
