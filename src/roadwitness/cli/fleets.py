"""`fleet`."""

import logging
import math
from dataclasses import replace
from pathlib import Path

from roadwitness.batch.fleet import Options, run_fleet
from roadwitness.batch.fleet_folder import REPORT
from roadwitness.batch.pool import Where, exit_status
from roadwitness.cli.terminal import progress_bar, story
from roadwitness.errors import InputError, printable
from roadwitness.recordings.params import InputParams
from roadwitness.values.fleet import ABNORMAL, TOO_LITTLE_DATA
from roadwitness.views.html.figures import count

MOST_SHOWN = 10
log = logging.getLogger(__name__)


def with_settings(options: Options, config: Path | None, assignments: list[str]) -> Options:
    if options.threshold is not None and not 0 < options.threshold < math.inf:
        raise InputError(f"--threshold {options.threshold:g}: expected a number above 0.")
    if not config and not assignments:
        return options
    # Checking settings loads every stage, which is not worth it when there are none.
    from roadwitness.cli.settings import user_settings
    from roadwitness.pipeline.settings import resolve

    params = resolve(user_settings(None, config, assignments))
    assert isinstance(params["input"], InputParams)
    named = params["fleet"].model_dump()["model"]
    return replace(options, input=params["input"], model=options.model or (Path(named).expanduser() if named else None))


def judge_fleet(paths: list[Path], out: Path, options: Options, where: Where, *, force: bool) -> int:
    """The exit status."""
    where.check()
    try:
        with progress_bar() as bar:
            task = bar.add_task("Files", total=None)
            tables, summary, failures = run_fleet(
                paths, out, options, where, lambda done, of: bar.update(task, completed=done, total=of), force=force
            )
    except KeyboardInterrupt:
        log.info("Interrupted. The same command carries on from here.")
        return 1
    for name, labels in summary["labels"].items():
        story.print(
            f"{count(sum(labels.values()), name[:-1]):>18}: {labels[ABNORMAL]:,} abnormal, "
            f"{labels[TOO_LITTLE_DATA]:,} with too little data"
        )
    worst = tables.trips[tables.trips.label == ABNORMAL].nlargest(MOST_SHOWN, "abnormality")
    for trip in worst.itertuples():
        story.print(printable(f"{trip.driver}, {trip.trip}: {trip.reason}"))
    for note in summary["notes"]:
        log.info("%s", note)
    asides = ((summary["files_reused"], "read before"), (len(failures), "more could not be read"))
    log.info(
        "Done: %s%s in %s%s. The report is %s.",
        count(summary["gps_fixes"], "GPS fix", "GPS fixes"),
        f" ({summary['skipped']:,} more skipped)" if summary["skipped"] else "",
        count(summary["files"], "file"),
        "".join(f", {number:,} {what}" for number, what in asides if number),
        out / REPORT,
    )
    return exit_status(failures)
