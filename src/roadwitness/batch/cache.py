"""The segments of each file that has been read, so that a rerun reads only what is new or changed."""

import hashlib
import json
import zipfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

from roadwitness import __version__
from roadwitness.batch.reading import Contents, Read
from roadwitness.batch.segments import segment_type
from roadwitness.batch.sources import Source
from roadwitness.fleet.model import Method
from roadwitness.recordings.files import Place
from roadwitness.recordings.params import InputParams

FORMAT_VERSION = 1
SUFFIX = ".segments"


def _state(place: Place) -> list[tuple[int, int]]:
    """What changes when the contents do."""
    path = Path(str(place.root.filename)) if isinstance(place, zipfile.Path) else place
    files = [*path.iterdir(), *path.glob("bag/*")] if path.is_dir() else [path]
    return sorted((stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files))


class Cache:
    """An entry is a line of JSON and then the segments' bytes. Its name is a digest of all that they depend on."""

    def __init__(self, folder: Path, params: InputParams, method: Method) -> None:
        self._folder, self._type = folder, segment_type(method)
        self._recipe = [FORMAT_VERSION, __version__, self._type.descr, params.model_dump()]
        self._entries: dict[str, Path] = {}

    def _entry(self, source: Source) -> Path:
        """Named before the file is read, so that a file which grows meanwhile is read again next time."""
        if str(source) not in self._entries:
            key = json.dumps([self._recipe, str(source), _state(source.place)])
            self._entries[str(source)] = self._folder / (hashlib.sha256(key.encode()).hexdigest()[:32] + SUFFIX)
        return self._entries[str(source)]

    def get(self, source: Source) -> Read | None:
        try:
            with self._entry(source).open("rb") as file:
                count, contents = json.loads(file.readline())
                read = Read(Contents(**contents), np.fromfile(file, self._type, count).reshape(count))
        except (OSError, ValueError, TypeError):
            return None
        return read if read.contents.trips or not source.named else None

    def put(self, source: Source, read: Read) -> None:
        head = json.dumps([len(read.segments), asdict(read.contents)])
        with self._entry(source).open("wb") as file:  # `get` refuses half of one.
            file.writelines((head.encode() + b"\n", np.ascontiguousarray(read.segments).view(np.uint8).data))

    def drop_the_rest(self) -> None:
        for path in set(self._folder.glob(f"*{SUFFIX}")) - set(self._entries.values()):
            path.unlink()
