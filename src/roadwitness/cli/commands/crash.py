"""`crash` and `train-crash`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from roadwitness.cli.options import Force, Seed, folder
from roadwitness.errors import InputError

app = typer.Typer()
RuleFile = Annotated[Path | None, typer.Option("--rule", help="A fault rule to use in place of the shipped one.")]


def _both(metavar: str, what: str) -> Any:
    return typer.Option(metavar=f"{metavar} {metavar}", help=f"{what}.")


def _show(name: str | None) -> None:
    if name is not None:
        from roadwitness.casework.work import shipped

        if not (path := shipped(name)):
            raise InputError(f"--show takes equal_arm_junction or fault_rule, not {name!r}.")
        print(path.read_text("utf-8"), end="")
        raise typer.Exit


@app.command(no_args_is_help=True)
def crash(
    case: Annotated[Path | None, typer.Argument(help="A YAML case, a CSV of many, or equal_arm_junction.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(parser=folder, metavar="DIR", help="Folder for crash.json and report.html. Default: only print."),
    ] = None,
    mass: Annotated[tuple[str, str] | None, _both("MASS", "Of each vehicle, such as 1400kg 1200kg")] = None,
    side: Annotated[tuple[str, str] | None, _both("SIDE", "Damaged: front, rear, left or right")] = None,
    crush: Annotated[tuple[str, str] | None, _both("DEPTH", "A mean, or 2, 4 or 6 points: 25cm 10/20/15/5cm")] = None,
    speed: Annotated[tuple[str, str] | None, _both("SPEED", "At contact, such as 50km/h 0")] = None,
    role: Annotated[tuple[str, str] | None, _both("ROLE", "In the situation, such as gives_way -")] = None,
    angle: Annotated[str | None, typer.Option(help="The second vehicle's heading, clockwise from the first's.")] = None,
    situation: Annotated[str | None, typer.Option(help="One of the fault rule's, such as rear_end.")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="[N.]FIELD=VALUE", help="Any field: 2.class=van. Repeatable.")
    ] = None,
    only: Annotated[str | None, typer.Option(help="Report on this one case of a CSV, with its drawing.")] = None,
    rule: RuleFile = None,
    networks: Annotated[Path | None, typer.Option(help="A networks.json from train-crash.")] = None,
    show: Annotated[
        str | None,
        typer.Option(callback=_show, metavar="NAME", help="Print equal_arm_junction or fault_rule, to copy."),
    ] = None,
    force: Force = False,
) -> None:
    """Reconstruct a collision: EES, delta-v and fault shares. Options alone give a quick estimate.

    An option with two values takes one for each vehicle; write - for one that is unknown.
    """
    from roadwitness.cli.crashes import run_cases

    pairs = {"mass": mass, "side": side, "crush": crush, "speed": speed, "role": role}
    given = [
        (f"--{name}", f"{number}.{name}", text)
        for name, pair in pairs.items()
        for number, text in enumerate(pair or (), 1)
        if text.strip() not in ("-", "?")
    ]
    given += [
        (f"--{name}", name, text) for name, text in (("angle", angle), ("situation", situation)) if text is not None
    ]
    for assignment in assignments or ():
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: expected field=value, such as 1.damage_width=120cm.")
        given.append((f"--set {key}", key, text))
    run_cases(case, given, only=only, rule=rule, networks=networks, out=out, force=force)


@app.command()
def train_crash(
    out: Annotated[Path, typer.Option(parser=folder, metavar="DIR", help="Folder for networks.json.")],
    rule: RuleFile = None,
    situation: Annotated[str, typer.Option(help="Whose fault shares to learn.")] = "equal_arm_junction",
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Fit the EES and fault networks on simulated collisions. The defaults give the shipped ones."""
    from roadwitness.cli.crashes import run_training

    run_training(out, rule, situation, seed, force=force)
