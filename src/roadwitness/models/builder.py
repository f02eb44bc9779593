"""Starting the process of build.py, and taking over what it made."""

import errno
import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from roadwitness.errors import InputError
from roadwitness.models.origin import Origin
from roadwitness.models.recipe import Recipe

REFUSAL_FILE = "refusal.txt"
ROOM_FACTOR = 8
"""Preparing takes up to this many times the size of a checkpoint on disk, for its copies in other forms."""


def build_apart(recipe: Recipe, origin: Origin, frames: list[Path], folder: Path) -> None:
    """Build in another process, which takes torch with it when it ends, and move only a whole result into place."""
    for abandoned in folder.parent.glob(f"{folder.name}.draft-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    draft = Path(f"{folder}.draft-{os.getpid()}").absolute()
    draft.mkdir()
    job = {
        "recipe": asdict(recipe),
        "source": str(origin.path.absolute()),
        "frames": [str(f.absolute()) for f in frames],
    }
    try:
        done = _run([sys.executable, "-m", "roadwitness.models.build", json.dumps(job)], draft)
        if done.returncode < 0:
            raise ChildProcessError(f"Preparing {recipe.name} was ended by signal {-done.returncode}. Is memory short?")
        refused = (draft / REFUSAL_FILE).exists()
        # Each library has its own words for a full disk, and none of them is the model's fault.
        if (refused or done.returncode) and not _has_room(draft, origin):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder.parent))
        if refused:
            raise InputError((draft / REFUSAL_FILE).read_text("utf-8"))
        if done.returncode:
            raise RuntimeError(f"Preparing {recipe.name} failed:\n{done.stderr[-4000:]}")
        sync_files(draft)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _run(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    """The child's input is a pipe that closes when this process ends, even by kill -9. The child then ends too."""
    theirs, ours = os.pipe()
    try:
        return subprocess.run(command, stdin=theirs, cwd=folder, capture_output=True, text=True, check=False)
    finally:
        os.close(theirs)
        os.close(ours)


def _has_room(folder: Path, origin: Origin) -> bool:
    return shutil.disk_usage(folder).free > ROOM_FACTOR * sum(file.stat().st_size for file in origin.files())


def sync_files(draft: Path) -> None:
    """After a power cut, a folder that was renamed first could be there with empty files in it."""
    for path in filter(Path.is_file, draft.iterdir()):
        with path.open("rb+") as file:
            os.fsync(file.fileno())
