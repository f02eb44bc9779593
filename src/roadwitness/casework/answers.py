"""A reconstruction as the contents of crash.json, and as lines for a terminal."""

import math
from collections.abc import Iterator
from typing import Any

from roadwitness.crash.estimate import Estimate
from roadwitness.crash.reconstruction import Reconstruction

OVERALL = ("closing_speed_kmh", "impulse_n_s", "energy_lost_kj")
HEADLINES = {
    "ees_kmh": ("EES", " km/h"),
    "delta_v_kmh": ("delta-v", " km/h"),
    "speed_kmh": ("speed", " km/h"),
    "fault_pct": ("fault", "%"),
}


def _flat(name: str, figure: Estimate | None) -> dict[str, Any]:
    numbers = [round(number, 2) + 0.0 if math.isfinite(number) else None for number in figure or ()]
    return {name: numbers[0] if figure else None, f"{name}_interval": numbers[1:] or None}


def _vehicle(result: Reconstruction, n: int) -> dict[str, Any]:
    party = result.case.vehicles[n]
    content: dict[str, Any] = {"name": party.name, "class": party.kind, "side": result.placements[n].side}
    for name, figure in result.vehicles[n]._asdict().items():
        content |= _flat(name, figure)
    content |= {"role": result.fault.roles[n].name if result.fault else None, "light": party.light or None}
    content["networks"] = {
        task: {"withheld": opinion.withheld}
        if opinion.withheld
        else _flat("feed_forward", opinion.feed_forward[n]) | _flat("grnn", opinion.grnn[n])
        for task, opinion in result.networks.items()
    }
    return content


def content(result: Reconstruction) -> dict[str, Any]:
    fault = result.fault
    described: dict[str, Any] = {"title": result.case.title, "basis": result.basis}
    described["vehicles"] = [_vehicle(result, n) for n in (0, 1)]
    for name in OVERALL:
        described |= _flat(name, getattr(result, name))
    described["fault"] = fault and {
        "rule": fault.rule,
        "situation": result.case.situation,
        "steps": [step._asdict() for step in fault.steps],
    }
    return described | {"warnings": result.warnings, "notes": result.notes}


def _spoken(figure: Estimate, unit: str) -> str:
    if math.isnan(figure.high):
        return f"at least {figure.value:.1f}{unit}"
    return f"{figure.value:.1f}{unit} ({figure.low:.1f} to {figure.high:.1f})"


def lines(result: Reconstruction) -> Iterator[str]:
    yield f"{result.case.title}: closing speed {_spoken(result.closing_speed_kmh, ' km/h')}."
    for party, figures in zip(result.case.vehicles, result.vehicles, strict=True):
        known = ((getattr(figures, name), *words) for name, words in HEADLINES.items())
        yield f"  {party.name}: " + ", ".join(f"{label} {_spoken(f, unit)}" for f, label, unit in known if f)
    yield from (f"  {note}" for note in (*result.warnings, *result.notes))
