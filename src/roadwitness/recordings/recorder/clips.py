"""Protected clips: the parts around an event, as a bag of their own."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from roadwitness.recordings.recorder.split_bag import Contents, SplitBag
from roadwitness.stored import read_json, write_json

FORMAT_VERSION = 1
CLIP_FILE = "clip.json"


@dataclass(frozen=True)
class ClipEvent:
    kind: str
    text: str
    unix_ns: int


@dataclass
class Claim:
    """Written as soon as an event happens, so that after a power cut the clip can still be collected."""

    drive: str
    start_ns: int
    end_ns: int
    events: list[ClipEvent] = field(default_factory=list)
    complete: bool = False


class Clip:
    def __init__(self, folder: Path, claim: Claim | None = None) -> None:
        self.claim = claim or read_json(folder / CLIP_FILE, FORMAT_VERSION, Claim)
        self.bag = SplitBag(folder)

    @property
    def has_impact(self) -> bool:
        return any(event.kind == "impact" for event in self.claim.events)

    def save(self) -> None:
        write_json(self.bag.folder / CLIP_FILE, FORMAT_VERSION, asdict(self.claim), indent=2, durable=True)

    def collect(self, parts: Mapping[Path, Contents], *, ended: bool) -> None:
        """Take the drive's closed parts that the claim reaches."""
        for path, part in parts.items():
            target = self.bag.folder / path.name
            if part.start_ns <= self.claim.end_ns and part.end_ns >= self.claim.start_ns and not target.exists():
                try:
                    os.link(path, target)
                except OSError:  # FAT, as on most USB drives, has no links.
                    shutil.copyfile(path, draft := target.with_name(f".{path.name}.draft"))
                    with draft.open("rb+") as file:
                        os.fsync(file.fileno())
                    draft.replace(target)
        self.bag.refresh()
        if ended or any(part.end_ns > self.claim.end_ns for part in parts.values()):
            self.claim.complete = True
            self.save()
