"""Finding the other files of a BDD100K clip in the data set's folders."""

import mmap
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from roadwitness.recordings.files import Place, children, parent, stem

LEVELS = 4
ATTRIBUTES = re.compile(rb'"attributes"\s*:\s*\{[^{}]*"(?:weather|scene)"[^{}]*\}')
WEATHER = {
    "clear": "clear",
    "partly cloudy": "clear",
    "overcast": "overcast",
    "rainy": "rain",
    "snowy": "snow",
    "foggy": "fog",
}
ROADS = {"highway": "highway", "city street": "city_street", "residential": "residential"}
CLIP_NAME = re.compile(r"[0-9a-f]{8}-[0-9a-f]{8}")


def _folders(clip: Place, kind: str) -> Iterator[Place]:
    """The `videos`, `info` or `labels` folder of the data set that holds a clip, and the folders in that."""
    root = clip.resolve() if isinstance(clip, Path) else clip
    for _ in range(LEVELS):
        root = parent(root)
        if (top := root / kind).is_dir():
            level: list[Place] = [top]
            while level and len(level) < 100:
                yield from level
                # Files have a dot in their names, which saves asking about each of 100,000.
                level = [
                    child for folder in level for child in folder.iterdir() if "." not in child.name and child.is_dir()
                ]
            return


def counterpart(clip: Place, kind: str, suffixes: tuple[str, ...]) -> Place | None:
    """The file of the same name in the data set's `videos` or `info` folder."""
    places = (folder / f"{stem(clip)}{suffix}" for folder in _folders(clip, kind) for suffix in suffixes)
    return next((place for place in places if place.exists()), None)


def labelled_scene(clip: Place) -> dict[str, dict[str, Any]]:
    """Weather and road type from the clip's own label file, or from one that covers a whole split."""
    name = stem(clip)
    for folder in _folders(clip, "labels") if isinstance(clip, Path) else ():
        own = folder / f"{name}.json"
        shared = (p for p in children(folder) if p.name.endswith(".json") and not CLIP_NAME.match(p.name))
        for path in [own] if own.exists() else shared:
            if isinstance(path, Path) and (found := _attributes(path, None if path == own else name)):
                given = {
                    "weather": WEATHER.get(found.get("weather", "")),
                    "road_type": ROADS.get(found.get("scene", "")),
                }
                return {"scene": {key: value for key, value in given.items() if value}}
    return {}


def _attributes(path: Path, name: str | None) -> dict[str, str]:
    """A split's file can be a gigabyte, so it is searched rather than parsed."""
    if not path.stat().st_size:
        return {}
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        start = text.find(f'"{name}.jpg"'.encode()) if name else 0
        end = text.find(b'"name"', start) if name else -1
        match = ATTRIBUTES.search(text[start : end if end > 0 else start + 10**7]) if start >= 0 else None
    return dict(re.findall(r'"(\w+)"\s*:\s*"([^"]*)"', match[0].decode(errors="replace").lower())) if match else {}
