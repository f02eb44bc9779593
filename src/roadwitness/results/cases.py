"""impacts/: a case for `roadwitness crash` from each impact."""

from itertools import count
from pathlib import Path

from roadwitness.crash.recorded import case_text
from roadwitness.errors import writing_to
from roadwitness.stored import write_text
from roadwitness.values.crash import Impact


class Cases:
    """People complete these files with what they measured at the scene, so none is ever replaced or removed."""

    def __init__(self, folder: Path, start_ns: int) -> None:
        self._folder, self._start_ns = folder, start_ns
        self._paths = (folder / f"impact-{number}.yaml" for number in count(1))

    def write(self, impact: Impact) -> str:
        """Under the next name that is free or holds this very case. Gives its path within the result."""
        text = case_text(impact, self._start_ns)
        with writing_to(self._folder):
            self._folder.mkdir(exist_ok=True)
            path = next(p for p in self._paths if not p.exists() or p.read_text("utf-8", "replace") == text)
            write_text(path, text)
        return f"{self._folder.name}/{path.name}"
