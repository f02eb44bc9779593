"""One table of the events of every result in a folder."""

import json
import logging
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import pandas as pd

from roadwitness.errors import InputError
from roadwitness.recordings.files import children
from roadwitness.recordings.traces import is_dated
from roadwitness.results.folder import ResultFolder
from roadwitness.results.sheets import write_sheet
from roadwitness.values import SECOND_NS
from roadwitness.values.driving import MANEUVERS

HEADINGS = ("recording", "kind", "name", "start_s", "end_s", "start_utc", "attribution", "cause", "factors", "text")
log = logging.getLogger(__name__)


def check_index(path: Path, *, force: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, where the index of events has to go. Choose another --out.")
    if path.exists() and not force:
        with path.open("rb") as file:
            if not file.read(1000).startswith(",".join(HEADINGS).encode()):
                raise InputError(f"{path} is no index of ours. Choose another --out, or pass --force to replace it.")


def _row(event: dict[str, Any], start_ns: int) -> dict[str, Any]:
    factors = [factor["name"] for factor in event.get("factors", ())]
    around = event.get("attribution") == "surroundings"
    when = datetime.fromtimestamp(start_ns / SECOND_NS + event["start_s"], timezone.utc)
    return event | {
        "start_utc": when.isoformat(timespec="milliseconds") if is_dated(start_ns) else "",
        "cause": next((name for name in factors if around and name not in MANEUVERS), ""),
        "factors": " ".join(factors),
    }


def _tables(out: Path, counts: list[int]) -> Iterator[pd.DataFrame]:
    for folder in (ResultFolder(out / child.name) for child in children(out)):
        try:
            if (
                not folder.summary.is_file()
                or (summary := json.loads(folder.summary.read_bytes()))["status"] != "complete"
            ):
                continue
            with folder.events.open(encoding="utf-8") as lines:
                rows = [_row(json.loads(line), summary["start_unix_ns"]) for line in lines]
        except (OSError, ValueError, KeyError, TypeError) as error:
            log.warning("%s is left out of the index, because it is damaged (%s).", folder.path, error)
            continue
        counts.append(len(rows))
        table = pd.DataFrame(rows, columns=HEADINGS).assign(recording=folder.path.name)
        yield table.sort_values("start_s", kind="stable")


def write_index(path: Path) -> list[int]:
    """Of every finished result beside it, whichever run made it. Gives the number of events in each."""
    counts: list[int] = []
    write_sheet(path, HEADINGS, _tables(path.parent, counts))
    return counts
