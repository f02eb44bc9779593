"""A recording as a bag of standard sensor topics."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from roadwitness.errors import InputError, writing_to
from roadwitness.graph.bus import Listener
from roadwitness.graph.offline import OfflineRunner
from roadwitness.graph.source import Source
from roadwitness.graph.topics import TOPICS
from roadwitness.recordings.bags.writer import BagWriter
from roadwitness.results.tally import Tally

BAG_FILES = (".mcap", ".db3", ".zstd", ".yaml")


def check_target(bag: Path, original: Path, *, force: bool) -> None:
    """Only an empty folder is replaced unasked, and with `force` only a bag."""
    if original.resolve().is_relative_to(bag.resolve()):
        raise InputError(f"{bag} holds the input. Name another place for the bag.")
    if bag.exists() and not bag.is_dir():
        raise InputError(f"{bag} is a file; a bag is a folder.")
    inside = list(bag.iterdir()) if bag.exists() else []
    if any(path.suffix not in BAG_FILES or path.is_dir() for path in inside) or (
        inside and not (bag / "metadata.yaml").exists()
    ):
        raise InputError(f"{bag} holds files that are no bag. Name a new folder.")
    if inside and not force:
        raise InputError(f"{bag} already holds a bag. Name a new folder, or pass --force to replace it.")


def convert(source: Source, bag: Path, listeners: Sequence[Listener] = ()) -> dict[str, Any]:
    """Write the bag, replacing what is there only once it is whole, and return what it holds."""
    bag = bag.resolve()
    with writing_to(bag.parent):
        bag.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(mkdtemp(prefix=f".{bag.name}-", dir=bag.parent))
    tally, runner = Tally(source.start_ns), OfflineRunner([])
    runner.on_skip = tally.skip
    try:
        with closing(BagWriter(draft / bag.name, source)) as writer:
            for listener in (writer.write, tally.add, *listeners):
                runner.bus.listen(listener, *TOPICS)
            runner.run(source.samples())
        shutil.rmtree(bag, ignore_errors=True)
        (draft / bag.name).rename(bag)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return tally.summary()
