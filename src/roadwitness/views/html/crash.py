"""The page of one collision, and that of a table of them."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from roadwitness.crash.case import KMH, Party
from roadwitness.crash.fault import DISCLAIMER
from roadwitness.crash.reconstruction import Reconstruction
from roadwitness.views.html import svg
from roadwitness.views.html.crash_drawing import COLOURS, LEGEND, drawing
from roadwitness.views.html.figures import number, words
from roadwitness.views.html.page import write_page

BASES = {
    "speeds": "Worked out by impulse and momentum from the two speeds given.",
    "fitted_speeds": "Worked out by impulse and momentum, with the speeds that best fit the facts given.",
    "severity": "Worked out from the damage, or from a recorded delta-v.",
}
# The field, its label, digits and unit.
ROWS = (
    ("ees_kmh", "EES", 1, "km/h"),
    ("delta_v_kmh", "Delta-v", 1, "km/h"),
    ("speed_kmh", "Speed at contact", 1, "km/h"),
    ("crush_cm", "Mean crush", 0, "cm"),
    ("crush_energy_kj", "Crush energy", 1, "kJ"),
    ("force_direction_deg", "Force from", 0, "°"),
    ("speed_after_kmh", "Speed after", 1, "km/h"),
    ("direction_after_deg", "Direction after", 0, "°"),
    ("yaw_rate_after_deg_s", "Spin after", 0, "°/s"),
    ("runout_m", "Run-out", 1, "m"),
    ("crash3_delta_v_kmh", "CRASH3 delta-v", 1, "km/h"),
)
TASKS = {
    "ees_scene": ("EES from the scene", "km/h"),
    "ees_paper": ("EES from 14 predictors", "km/h"),
    "fault": ("Fault", "%"),
}
# The factor from SI, digits and unit of each input that the page repeats.
INPUTS = {
    "mass": (1, 0, "kg"),
    **dict.fromkeys(("damage_width", "damage_offset"), (100, 0, "cm")),
    **dict.fromkeys(("speed", "delta_v", "min_delta_v", "ees", "barrier_speed"), (KMH, 1, "km/h")),
    **dict.fromkeys(("force_direction", "runout_direction"), (math.degrees(1), 0, "°")),
    "runout_distance": (1, 1, "m"),
    "stiffness_a": (0.01, 0, "N/cm"),
    "stiffness_b": (1e-4, 1, "N/cm²"),
}


def _given(party: Party) -> Iterator[str]:
    yield f"{words(party.kind)}, damaged {party.side}"
    if party.crush:
        yield f"crush {', '.join(number(100 * depth_m) for depth_m in party.crush.depths_m)} cm"
    for name, (factor, digits, unit) in INPUTS.items():
        if given := getattr(party, name):
            yield f"{words(name)} {number(given.value * factor, digits, unit)}"
    if party.light:
        yield f"{party.light} light"


def write_case_page(path: Path, result: Reconstruction) -> None:
    write_page(
        path,
        "crash.html",
        result=result,
        parties=result.case.vehicles,
        given=["; ".join(_given(party)) for party in result.case.vehicles],
        basis=BASES[result.basis],
        rows=ROWS,
        tasks=TASKS,
        colours=COLOURS,
        drawing=drawing(result),
        legend=svg.legend(LEGEND),
        disclaimer=DISCLAIMER,
    )


def write_cases_page(path: Path, results: Sequence[Reconstruction]) -> None:
    write_page(path, "crash_cases.html", results=results, disclaimer=DISCLAIMER)
