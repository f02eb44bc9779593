"""What the networks make of a case, beside the physics and the rule."""

import math
from dataclasses import dataclass

import numpy as np

from roadwitness.crash import predictors
from roadwitness.crash.draws import Draws
from roadwitness.crash.estimate import Estimate
from roadwitness.crash.fault import Fault
from roadwitness.crash.networks import Network, Networks
from roadwitness.crash.outcome import Outcome
from roadwitness.values import Array


@dataclass(frozen=True)
class Opinion:
    """A figure for each vehicle from each network, or why there is none."""

    withheld: str = ""
    feed_forward: tuple[Estimate, ...] = ()
    grnn: tuple[Estimate, ...] = ()


def _ask(network: Network, rows: Array | None, needs: str, *, shares_from: int | None = None) -> Opinion:
    if rows is None:
        return Opinion(f"It needs {needs}.")
    if outside := network.outside(rows):
        return Opinion(f"Outside the training range, so only the physics is given: {outside}.")
    answers = []
    for found, error in zip((network.feed_forward(rows), network.grnn(rows)), network.errors, strict=True):
        values, top = np.maximum(found.ravel(), 0), math.inf
        if shares_from is not None:
            values, top = np.roll(100 * values / values.sum(), shares_from), 100
        answers.append(tuple(Estimate(v, max(v - error, 0), min(v + error, top)) for v in values.tolist()))
    return Opinion("", *answers)


def _fault(networks: Networks, draws: Draws, outcome: Outcome, fault: Fault | None) -> Opinion:
    if fault is None:
        return Opinion("It needs a situation.")
    bases_pct = [role.share for role in fault.roles]
    if networks.fault_base_pct not in bases_pct or not math.isclose(
        fault.situation.points_per_kmh, networks.fault_points_per_kmh
    ):
        return Opinion("Outside the training range, so only the rule is given: it learned another situation or rule.")
    first = bases_pct.index(networks.fault_base_pct)
    row = predictors.fault_row(draws, outcome, first)
    return _ask(networks.fault, row, "both speeds, and the crush of both vehicles", shares_from=first)


def opinions(networks: Networks, draws: Draws, outcome: Outcome, fault: Fault | None) -> dict[str, Opinion]:
    return {
        "ees_scene": _ask(networks.ees_scene, predictors.scene_rows(draws), "the crush and stiffness of both vehicles"),
        "ees_paper": _ask(networks.ees_paper, predictors.paper_rows(draws, outcome), "both speeds and stiffnesses"),
        "fault": _fault(networks, draws, outcome, fault),
    }
