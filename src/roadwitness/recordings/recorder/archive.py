"""The recorder's folder: its drives and clips, and what gives way when it is full."""

import logging
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from roadwitness.errors import InputError
from roadwitness.recordings.recorder.clips import CLIP_FILE, Claim, Clip, ClipEvent
from roadwitness.recordings.recorder.split_bag import SplitBag
from roadwitness.stored import sync_folder
from roadwitness.values import SECOND_NS

# The number gives the order, because a computer without a battery clock starts with any date.
OWN_FOLDER = re.compile(r"(\d{6,})_\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d")
RESERVE_BYTES = 200_000_000
LONGEST_CLIP_NS = 120 * SECOND_NS
log = logging.getLogger(__name__)


def _own_folders(parent: Path) -> list[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    return sorted(path for path in parent.iterdir() if OWN_FOLDER.fullmatch(path.name) and path.is_dir())


class Archive:
    """It removes only what a recorder wrote. The user may delete or move any of that at any time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.drives: list[SplitBag] = []
        self.clips: list[Clip] = []
        self._lock = FileLock(folder / ".lock", thread_local=False)
        self._unreadable: set[Path] = set()

    def refresh(self, current: SplitBag | None = None) -> None:
        """Take stock while no part is open: repair what was cut off, and give each clip its parts.

        Every drive but `current` has ended.
        """
        self._hold()
        drives = {drive.folder: drive for drive in self.drives}
        self.drives = [drives.get(path) or SplitBag(path) for path in _own_folders(self.folder / "drives")]
        clips = {clip.bag.folder: clip for clip in self.clips}
        found = (clips.get(path) or self._read_clip(path) for path in _own_folders(self.folder / "clips"))
        self.clips = list(filter(None, found))
        for bag in (*self.drives, *(clip.bag for clip in self.clips)):
            bag.refresh()
        by_name = {drive.folder.name: drive for drive in self.drives}
        for clip in self.clips:
            if not clip.claim.complete:
                drive = by_name.get(clip.claim.drive)
                try:
                    clip.collect(drive.parts if drive else {}, ended=drive is None or drive is not current)
                except OSError as error:  # On a full disk, room has to be made first.
                    log.warning("%s is not complete yet: %s.", clip.bag.folder, error.strerror)

    def _hold(self) -> None:
        if not Path(self._lock.lock_file).exists():
            self._lock.release()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            if not self._lock.is_locked:
                self._lock.acquire(blocking=False)
        except Timeout as error:
            raise InputError(
                f"Another recorder is writing to {self.folder}. recorder.folder chooses another."
            ) from error

    def _read_clip(self, path: Path) -> Clip | None:
        if path not in self._unreadable:
            try:
                return Clip(path)
            except InputError as error:
                self._unreadable.add(path)
                log.warning("%s That clip is left as it is.", error)
        return None

    def close(self) -> None:
        self._lock.release()

    def _new_folder(self, kind: str, stamp_ns: int) -> Path:
        taken = [path for parent in ("drives", "clips") for path in _own_folders(self.folder / parent)]
        number = 1 + max((int(path.name.partition("_")[0]) for path in taken), default=0)
        when = datetime.fromtimestamp(stamp_ns // SECOND_NS, timezone.utc)
        (path := self.folder / kind / f"{number:06}_{when:%Y-%m-%d_%H-%M-%S}").mkdir()
        sync_folder(path.parent)
        return path

    def start_drive(self, stamp_ns: int) -> SplitBag:
        self.drives.append(SplitBag(self._new_folder("drives", stamp_ns)))
        return self.drives[-1]

    def protect(self, drive: SplitBag, event: ClipEvent, start_ns: int, end_ns: int) -> Clip:
        """Events that overlap share a clip."""
        clip = self.clips[-1] if self.clips else None
        if not (
            clip
            and not clip.claim.complete
            and clip.claim.drive == drive.folder.name
            and clip.bag.folder.is_dir()
            and start_ns <= clip.claim.end_ns
            and end_ns - clip.claim.start_ns <= LONGEST_CLIP_NS
        ):
            clip = Clip(self._new_folder("clips", event.unix_ns), Claim(drive.folder.name, start_ns, end_ns))
            self.clips.append(clip)
        claim = clip.claim
        claim.start_ns, claim.end_ns = min(claim.start_ns, start_ns), max(claim.end_ns, end_ns)
        claim.events += [event] * (event not in claim.events)  # A warning comes twice: as it starts and as it ends.
        clip.save()
        return clip

    @property
    def size(self) -> int:
        """A part that is in both a drive and a clip counts twice, as it does on a disk without links."""
        bags = (*self.drives, *(clip.bag for clip in self.clips))
        return sum(part.size for bag in bags for part in bag.parts.values())

    def make_room(self, quota_bytes: int, needed_bytes: int, current: SplitBag | None, keep_from_ns: int) -> bool:
        """Whether there is now room. The current drive keeps what a clip may yet claim, from `keep_from_ns` on."""
        changed: set[SplitBag] = set()
        expendable = self._expendable(current, keep_from_ns, changed)
        while not (
            room := self.size + needed_bytes <= quota_bytes
            and shutil.disk_usage(self.folder).free >= needed_bytes + RESERVE_BYTES
        ):
            if not (remove := next(expendable, None)):
                break
            remove()
        for drive in changed:
            drive.write_metadata()
        for drive in [drive for drive in self.drives if not drive.parts and drive is not current]:
            self.drives.remove(drive)
            with suppress(OSError):  # The user's own files stay, and the folder with them.
                drive.folder.rmdir()
        return room

    def _expendable(
        self, current: SplitBag | None, keep_from_ns: int, changed: set[SplitBag]
    ) -> Iterator[Callable[[], None]]:
        """Calm footage, oldest first; then clips, oldest first; never the clip of an impact."""
        for drive in self.drives:
            for path, part in list(drive.parts.items()):
                if drive is not current or part.end_ns < keep_from_ns:
                    changed.add(drive)
                    yield partial(drive.remove, path)
        for clip in list(self.clips):
            if clip.claim.complete and not clip.has_impact:
                yield partial(self._remove, clip)

    def _remove(self, clip: Clip) -> None:
        self.clips.remove(clip)
        for path in list(clip.bag.parts):
            clip.bag.remove(path)
        clip.bag.write_metadata()
        (clip.bag.folder / CLIP_FILE).unlink(missing_ok=True)
        with suppress(OSError):
            clip.bag.folder.rmdir()
