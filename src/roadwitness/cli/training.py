"""`train`."""

from pathlib import Path

from roadwitness.cli.terminal import notes, progress_bar
from roadwitness.errors import InputError

FILES = ("dbn.json", "som.json", "guidelines.json")


def run_training(out: Path, seed: int, drives: int, *, force: bool) -> None:
    present = [name for name in FILES if (out / name).exists()]
    if present and not force:
        raise InputError(f"{out} already holds {present[0]}. Choose another --out, or pass --force to replace it.")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}.") from error
    from roadwitness.training.train import train

    with progress_bar() as bar:
        train(out, seed, drives, lambda items, name: bar.track(items, drives, description=name))
    usage = f"--set risk.model={out / 'dbn.json'} --set context.model={out / 'som.json'}"
    notes.print(f"Fitted on {drives} simulated drives. Use with: {usage}")
