"""A fleet's files into a result folder."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from roadwitness.batch import fleet_folder
from roadwitness.batch.cache import Cache
from roadwitness.batch.fleet_folder import FleetFolder
from roadwitness.batch.fleet_notes import model_notes, reading_notes, some
from roadwitness.batch.gather import put_together, read_all
from roadwitness.batch.pool import Failure, Where
from roadwitness.batch.reading import Read
from roadwitness.batch.sources import Search, Source, drivers_of
from roadwitness.batch.tables import Tables, fit_fleet, tabulate
from roadwitness.batch.zones import find_zone
from roadwitness.errors import InputError
from roadwitness.fleet.model import FleetModel, Method
from roadwitness.recordings.params import InputParams
from roadwitness.results.sheets import write_sheet
from roadwitness.views.html.fleet.page import write_report

log = logging.getLogger(__name__)
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Options:
    method: Method | None = None
    """None takes the model's, or the default."""
    model: Path | None = None
    threshold: float | None = None
    time_zone: str = "UTC"
    drivers: str = "auto"
    input: InputParams = field(default_factory=InputParams)

    def plain(self) -> dict[str, Any]:
        model = self.model and str(self.model.resolve())
        return {**vars(self), "model": model, "input": self.input.model_dump(exclude_defaults=True)}


class Outcome(NamedTuple):
    tables: Tables
    summary: dict[str, Any]
    failures: list[Failure]


def _given_model(options: Options, out: Path) -> FleetModel | None:
    if not options.model:
        return None
    model = FleetModel.load(options.model)
    if options.method not in (None, model.method):
        raise InputError(f"{options.model} was fitted with --method {model.method}, not {options.method}.")
    if options.model.resolve() == (out / fleet_folder.MODEL).resolve():
        raise InputError(f"{options.model} belongs to the result in {out}. Choose another --out.")
    return model


def _read_or_reuse(
    sources: Sequence[Source],
    cache: Cache,
    read_new: Callable[[Sequence[Source]], Iterator[tuple[Source, Read | Failure]]],
    failures: list[Failure],
    progress: Progress,
) -> tuple[dict[Source, Read], int]:
    """What each file holds, and how many were in the cache. Adds to `failures`."""
    reads = {str(source): read for source in sources if (read := cache.get(source))}
    reused = len(reads)
    for source, result in read_new([source for source in sources if str(source) not in reads]):
        if isinstance(result, Failure):
            failures.append(result)
        else:
            cache.put(source, reads.setdefault(str(source), result))
        progress(len(reads) + len(failures), len(sources))
    return {source: reads[str(source)] for source in sources if str(source) in reads}, reused


def run_fleet(
    paths: Sequence[Path], out: Path, options: Options, where: Where, progress: Progress, *, force: bool = False
) -> Outcome:
    """A file that cannot be read is reported and left out. Bad input is an error only if it leaves nothing."""
    zone, given = find_zone(options.time_zone), _given_model(options, out)
    method = given.method if given else options.method or "statistics"
    folder = FleetFolder(out, paths, options.plain())
    folder.check(force=force)
    search = Search(set(fleet_folder.FILES), fleet_folder.SUMMARY)
    sources, failures = search.sources(paths), search.failures
    drivers_of([], options.drivers)  # A bad rule shows before the reading, not after.
    with folder.claimed():
        cache = Cache(folder.cache, options.input, method)
        read_new = partial(read_all, params=options.input, method=method, where=where)
        by_source, reused = _read_or_reuse(sources, cache, read_new, failures, progress)
        failures.sort()
        with_gps = [item for item in by_source.items() if item[1].contents.trips]
        for failure in failures[: None if with_gps else -1]:
            log.warning("roadwitness: %s", failure.message)
        if not with_gps:
            nothing = f"No GPS was found in {some(paths)}. A table's columns can be named with --set input.columns=..."
            raise InputError(failures[-1].message if failures else nothing)
        fleet = put_together(with_gps, options.drivers)
        summary: dict[str, Any] = {
            "files": len(with_gps),
            "files_reused": reused,
            "gps_fixes": sum(read.contents.fixes for _, read in with_gps),
            "skipped": sum(read.contents.skipped for _, read in with_gps),
            "failed": [failure.message for failure in failures],
            "notes": reading_notes(by_source, fleet),
        }
        del by_source, with_gps  # Their segments are in the fleet now.

        model = given or fit_fleet(fleet, method)
        model = replace(model, threshold=options.threshold or model.threshold)
        summary["notes"] += model_notes(model, fitted=not given)
        tables = tabulate(fleet, model, zone)
        summary["labels"] = {name: Counter(sorted(table.label)) for name, table in tables._asdict().items()}
        folder.write_summary()
        model.save(out / fleet_folder.MODEL)
        for name, table in zip(fleet_folder.TABLES, tables, strict=True):
            write_sheet(out / name, list(table.columns), [table])
        about = summary | {"time_zone": options.time_zone, "model_name": options.model and options.model.name}
        write_report(out / fleet_folder.REPORT, tables._asdict(), fleet.segments, model, about)
        folder.write_summary(status="complete", **summary)
        cache.drop_the_rest()
    return Outcome(tables, summary, failures)
