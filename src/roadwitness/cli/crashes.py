"""Running `crash` and `train-crash`."""

from pathlib import Path
from statistics import mean

from roadwitness.casework import RULE
from roadwitness.casework.answers import lines
from roadwitness.casework.documents import read_rule
from roadwitness.casework.folder import CrashFolder
from roadwitness.casework.work import find_sheets, reconstruct_all
from roadwitness.cli.terminal import notes, progress_bar, story
from roadwitness.crash.fault import DISCLAIMER
from roadwitness.crash.networks import SHIPPED, Networks
from roadwitness.errors import printable, writing_to
from roadwitness.results.claims import taken


def run_cases(
    path: Path | None,
    assignments: list[tuple[str, str, str]],
    *,
    only: str | None,
    rule: Path | None,
    networks: Path | None,
    out: Path | None,
    force: bool,
) -> None:
    folder = CrashFolder(out, (path, rule, networks), force=force) if out else None
    sheets, as_table = find_sheets(path, only)
    for sheet in sheets:
        sheet.assign(assignments)
    with progress_bar() as bar:
        worked = reconstruct_all(sheets, read_rule(rule or RULE), Networks.read(networks or SHIPPED))
        results = list(bar.track(worked, len(sheets), description="Cases") if as_table else worked)
    if folder:
        folder.write(results, as_table=as_table)
    if not (folder and as_table):
        for line in (line for result in results for line in lines(result)):
            story.print(printable(line))
        story.print("Ranges are 90% intervals." + f" {DISCLAIMER}" * any(result.fault for result in results))
    if folder:
        notes.print(printable(f"Wrote {folder.page} and {folder.json}."))


def run_training(out: Path, rule: Path | None, situation: str, seed: int, *, force: bool) -> None:
    from roadwitness.training.crash import train_networks, write_networks

    path, learned = out / SHIPPED.name, read_rule(rule or RULE).situation(situation)
    if path.exists() and not force:
        raise taken(out, path.name)
    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
    networks, scores = train_networks(learned, seed)
    write_networks(path, networks)
    story.print(f"{'Task':<11}{'Model':<14}{'R':>7}{'SEE':>8}{'MSE':>9}  R of each held-out fold")
    for task, kinds in scores.items():
        for kind, (r, see, mse) in kinds.items():
            folds = " ".join(f"{value:.4f}" for value in r)
            story.print(f"{task:<11}{kind:<14}{mean(r):>7.4f}{mean(see):>8.2f}{mean(mse):>9.3f}  {folds}")
    notes.print(printable(f"Fitted on simulated collisions. Use with: roadwitness crash CASE --networks {path}"))
