"""Reading back what the stages published, from a result's bag."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roadwitness.errors import InputError
from roadwitness.graph.topics import Published, Topic
from roadwitness.messages.own import converters
from roadwitness.recordings.bags.bag import Bag
from roadwitness.results.folder import FORMAT_VERSION, ResultFolder
from roadwitness.stored import read_json


@dataclass
class _Summary:
    roadwitness_version: str


def find_results(paths: Iterable[Path]) -> list[Path]:
    """Each path is a result, or holds results as `run` writes them for several inputs. None is given twice."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.is_dir():
            cause = "is a file" if path.exists() else "does not exist"
            raise InputError(f"{path} {cause}. Give the folder that `roadwitness run --out` wrote.")
        inside = [folder for folder in sorted(path.glob("*")) if ResultFolder(folder).summary.is_file()]
        results = [path] if ResultFolder(path).bag.is_dir() or not inside else inside
        if not ResultFolder(results[0]).summary.is_file():
            raise InputError(f"{path} is not a result and holds none. Make one with `roadwitness run INPUT --out DIR`.")
        for result in results:
            read_json(ResultFolder(result).summary, FORMAT_VERSION, _Summary)
            _parts(result)
            found.setdefault(result.resolve(), result)
    return list(found.values())


def _parts(result: Path) -> list[Path]:
    # They are numbered without padding, so a longer name is a later one.
    parts = sorted(ResultFolder(result).bag.glob("*.mcap"), key=lambda path: (len(path.name), path.name))
    if not parts:
        raise InputError(f"{result} has lost its bag, which holds what there is to fit on.")
    return parts


def recorded(result: Path, wanted: Iterable[Topic[Any]]) -> Iterator[Published]:
    """The values on these topics of the project's own types, in the order of their stamps."""
    bag = Bag(ResultFolder(result).bag, _parts(result))
    present = {topic.full_name: topic for topic in wanted if topic.full_name in bag.channels}
    for name, _, message in bag.messages(present) if present else ():
        if isinstance(message, str):
            raise InputError(message)
        topic = present[name]
        yield topic, converters(topic.message_type, topic.frame_id)[1](message)
