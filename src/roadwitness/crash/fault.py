"""Fault shares under a rule: a base share from right of way, and points for the difference in speed."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np

from roadwitness.crash.case import KMH, Case, Party
from roadwitness.crash.estimate import Estimate, estimate
from roadwitness.errors import InputError
from roadwitness.values import Array

DISCLAIMER = "Fault shares are an estimate under the stated rule, not a legal finding."


@dataclass(frozen=True)
class Role:
    name: str
    share: float
    description: str = ""
    side: str = ""
    light: str = ""
    """A vehicle with this damaged side, or this light, has the role unless the case says otherwise."""

    def suits(self, party: Party) -> bool:
        return (bool(self.side) and party.side == self.side) or (bool(self.light) and party.light == self.light)


@dataclass(frozen=True)
class Situation:
    description: str
    roles: tuple[Role, Role]
    points_per_kmh: float

    def share(self, role: Role, faster_kmh: Array) -> Array:
        return np.clip(role.share + self.points_per_kmh * faster_kmh, 0, 100)


@dataclass(frozen=True)
class Rule:
    name: str
    situations: Mapping[str, Situation]

    def situation(self, name: str) -> Situation:
        if name not in self.situations:
            raise InputError(f"situation: the rule has no {name!r}. It has {', '.join(self.situations)}.")
        return self.situations[name]


class Step(NamedTuple):
    text: str
    shares_pct: tuple[float, float]
    """After the step."""


@dataclass(frozen=True)
class Fault:
    rule: str
    situation: Situation
    roles: tuple[Role, Role]
    steps: list[Step]
    shares_pct: tuple[Estimate, Estimate]


def _roles(case: Case, situation: Situation) -> tuple[Role, Role]:
    names = " or ".join(role.name for role in situation.roles)
    for number, party in enumerate(case.vehicles, 1):
        if party.role and party.role not in (role.name for role in situation.roles):
            raise InputError(f"vehicle {number}, role: {party.role!r} is no role in {case.situation}. Write {names}.")
    orders = [
        (first, second)
        for first, second in permutations(situation.roles)
        if all(party.role in ("", role.name) for party, role in zip(case.vehicles, (first, second), strict=True))
    ]
    if not orders:
        raise InputError(f"vehicle 2, role: both vehicles are {case.vehicles[1].role}. Give one of {names} to each.")
    if len(orders) == 2:
        orders = [order for order in orders if any(map(Role.suits, order, case.vehicles))]
    if len(orders) != 1:
        raise InputError(f"vehicle 1, role: {case.situation} needs to know who is who. Write {names}.")
    return orders[0]


def _both(first_pct: float) -> tuple[float, float]:
    return round(first_pct, 1), round(100 - round(first_pct, 1), 1)


def find_fault(case: Case, rule: Rule, faster_m_s: Array | None) -> Fault | None:
    """`faster_m_s` is by how much the first vehicle was the faster, in each draw."""
    if not case.situation:
        return None
    situation = rule.situation(case.situation)
    roles = _roles(case, situation)
    parts = (f"{party.name}: {role.description or role.name}" for party, role in zip(case.vehicles, roles, strict=True))
    steps = [Step(f"Right of way. {'. '.join(parts)}.", _both(roles[0].share))]
    if faster_m_s is None:
        steps.append(Step("Speed. The speeds are not both known, so no points move.", steps[0].shares_pct))
        # Any difference in speed is possible, and with it any share.
        share = Estimate(roles[0].share, *situation.share(roles[0], np.array([-1e6, 1e6])).tolist())
    else:
        faster_kmh = KMH * faster_m_s
        share, points = estimate(situation.share(roles[0], faster_kmh)), situation.points_per_kmh * faster_kmh[0]
        text = (
            f"{case.vehicles[bool(faster_kmh[0] < 0)].name} was {abs(faster_kmh[0]):.1f} km/h faster, and at "
            f"{5 * situation.points_per_kmh:g} points for each 5 km/h takes {abs(points):.1f} more"
        )
        text = text if abs(faster_kmh[0]) >= 0.05 else "The speeds were equal, so no points move"
        steps.append(Step(f"Speed. {text}.", _both(roles[0].share + float(points))))
        if steps[-1].shares_pct != _both(share.value):
            steps.append(Step("Limit. A share stays between 0 and 100.", _both(share.value)))
    value, low, high = map(_both, share)
    shares = Estimate(value[0], low[0], high[0]), Estimate(value[1], high[1], low[1])
    return Fault(rule.name, situation, roles, steps, shares)
