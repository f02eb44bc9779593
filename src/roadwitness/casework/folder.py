"""The folder that `crash` writes."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from roadwitness import __version__
from roadwitness.casework.answers import content
from roadwitness.crash.fault import DISCLAIMER
from roadwitness.crash.reconstruction import Figures, Reconstruction
from roadwitness.errors import InputError, writing_to
from roadwitness.results.claims import refuse_file, taken
from roadwitness.stored import write_json
from roadwitness.views.html.crash import write_case_page, write_cases_page

FORMAT_VERSION = 1


class CrashFolder:
    def __init__(self, path: Path, inputs: Sequence[Path | None], *, force: bool) -> None:
        """Refuses at once a folder that may not be written."""
        self.path = path
        self.json, self.page, self.table = path / "crash.json", path / "report.html", path / "crash_vehicles.csv"
        refuse_file(path)
        for file in filter(Path.exists, (self.json, self.page, self.table)):
            if any(given and given.exists() and given.samefile(file) for given in inputs):
                raise InputError(f"{file} is an input, and would be replaced. Choose another --out.")
            if not self.json.is_file():
                raise InputError(f"{path} holds a {file.name} that `crash` did not write. Choose another --out.")
            if not force:
                raise taken(path, file.name)

    def write(self, results: Sequence[Reconstruction], *, as_table: bool) -> None:
        cases = [content(result) for result in results]
        whole: dict[str, Any] = {"roadwitness_version": __version__, "interval": 0.9}
        if any(result.fault for result in results):
            whole["disclaimer"] = DISCLAIMER
        if as_table:
            vehicles = [{"case": case["title"], **vehicle} for case in cases for vehicle in case.pop("vehicles")]
            whole |= {"cases": cases, "vehicles": vehicles}
        else:
            whole |= cases[0]
        with writing_to(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            # All are written before any is replaced, or a full disk would leave a report of other figures.
            with TemporaryDirectory(prefix=".draft-", dir=self.path) as draft:
                write_json(Path(draft, self.json.name), FORMAT_VERSION, whole, indent=2)
                if as_table:
                    write_cases_page(Path(draft, self.page.name), results)
                    _write_table(Path(draft, self.table.name), whole["vehicles"])
                else:
                    write_case_page(Path(draft, self.page.name), results[0])
                    self.table.unlink(missing_ok=True)
                for file in sorted(Path(draft).iterdir()):
                    file.replace(self.path / file.name)


def _write_table(path: Path, vehicles: list[dict[str, Any]]) -> None:
    import pandas as pd  # A single case is answered in less time than this import takes.

    from roadwitness.results.sheets import write_sheet

    table = pd.DataFrame(vehicles, columns=["case", "name"])
    for name in Figures._fields:
        numbers = [[vehicle[name], *(vehicle[f"{name}_interval"] or (None, None))] for vehicle in vehicles]
        table[[name, f"{name}_low", f"{name}_high"]] = pd.DataFrame(numbers, dtype=float)
    write_sheet(path, list(table.columns), [table])
