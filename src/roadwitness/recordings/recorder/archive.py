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
    """Opening it repairs what a power cut left. It removes only what a recorder wrote."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = FileLock(folder / ".lock", thread_local=False)
            self._lock.acquire(blocking=False)
            self.drives = [SplitBag(path) for path in _own_folders(folder / "drives")]
            self.clips: list[Clip] = []
            for path in _own_folders(folder / "clips"):
                try:
                    self.clips.append(Clip(path))
                except InputError as error:
                    log.warning("%s That clip is left as it is.", error)
            for drive in self.drives:
                self.collect(drive, ended=True)
        except Timeout as error:
            raise InputError(f"Another recorder is writing to {folder}. recorder.folder chooses another.") from error
        except OSError as error:
            raise InputError(f"Cannot record to {folder}: {error.strerror}.") from error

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

    def collect(self, drive: SplitBag, *, ended: bool) -> None:
        for clip in self.clips:
            if not clip.claim.complete and clip.claim.drive == drive.folder.name:
                clip.collect(drive, ended=ended)

    @property
    def size(self) -> int:
        """A part that is in both a drive and a clip counts twice, as it does on a disk without links."""
        bags = (*self.drives, *(clip.bag for clip in self.clips))
        return sum(part.size for bag in bags for part in bag.parts.values())

    def make_room(self, quota_bytes: int, needed_bytes: int, keep_from_ns: int) -> bool:
        """Whether there is now room. The newest drive keeps what a clip may yet claim, from `keep_from_ns` on."""
        changed: set[SplitBag] = set()
        expendable = self._expendable(keep_from_ns, changed)
        while not (
            room := self.size + needed_bytes <= quota_bytes
            and shutil.disk_usage(self.folder).free >= needed_bytes + RESERVE_BYTES
        ):
            if not (remove := next(expendable, None)):
                break
            remove()
        for drive in changed:
            drive.write_metadata()
        for drive in [drive for drive in self.drives[:-1] if not drive.parts]:
            self.drives.remove(drive)
            with suppress(OSError):  # The user's own files stay, and the folder with them.
                drive.folder.rmdir()
        return room

    def _expendable(self, keep_from_ns: int, changed: set[SplitBag]) -> Iterator[Callable[[], None]]:
        """Calm footage, oldest first; then clips, oldest first; never the clip of an impact."""
        for drive in self.drives:
            for path, part in list(drive.parts.items()):
                if drive is not self.drives[-1] or part.end_ns < keep_from_ns:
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
