"""Collisions from the project's own physics, as examples for the networks."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from roadwitness.crash import crush, damage, predictors
from roadwitness.crash.case import KMH, Case, Measured, Party, Profile
from roadwitness.crash.classes import CLASSES
from roadwitness.crash.draws import Draws, draw
from roadwitness.crash.fault import Situation
from roadwitness.crash.outcome import Outcome, of_collision
from roadwitness.crash.speeds import collide
from roadwitness.values import Array

TRUTH = 1  # The draw that really happens; draw 0 is what a person would write down.
KINDS = [name for name, kind in CLASSES.items() if kind.faces]
LAYOUTS = (("left", -90, 40), ("right", 90, 40), ("rear", 0, 20), ("front", 180, 30))
"""The face that a front strikes, the struck vehicle's heading from the striker's, and how far that varies."""
MIN_EES_KMH, MAX_CRUSH_M, TAPE_M, TAPE_SHARE = 3.0, 1.2, 0.012, 0.09
# As in the paper: one speed is held while the other rises 20 times by 5 km/h, until there are 500 collisions.
HELD_KMH, RISING_KMH = range(5, 130, 5), range(5, 105, 5)


class Examples(NamedTuple):
    rows: Array
    targets: Array
    collisions: Array
    """Which collision each row belongs to, so that a fold holds both of its vehicles."""


def _party(rng: Generator, kind: str, side: str, speed_kmh: float) -> Party:
    size, on_end = CLASSES[kind], side in ("front", "rear")
    damage_m = rng.uniform(0.6, size.width_m) if on_end else rng.uniform(1.0, 2.6)
    free_m = (size.width_m if on_end else 0.9 * size.length_m) - damage_m
    return Party(
        name=kind,
        side=side,
        kind=kind,
        mass=Measured(size.mass_kg * rng.uniform(0.7, 1.35)),
        damage_width=Measured(damage_m),
        damage_offset=Measured(rng.uniform(-0.5, 0.5) * free_m),
        speed=Measured(speed_kmh / KMH, 0.0),
        yaw_rate=Measured(rng.normal(0, 0.15)),
    )


def _happen(case: Case, rng: Generator) -> tuple[Draws, Outcome]:
    draws = draw(case, int(rng.integers(2**32)), count=1)
    speeds_m_s = np.array([car.speed_m_s for car in draws.cars])
    return draws, of_collision(draws, speeds_m_s, collide(draws, speeds_m_s), [])


def _any_case(rng: Generator) -> Case:
    side, angle_deg, varies_deg = LAYOUTS[rng.choice(len(LAYOUTS))]
    kinds = ["car" if rng.random() < 0.5 else str(rng.choice(KINDS)) for _ in range(2)]
    striker = _party(rng, kinds[0], "front", rng.uniform(5, 90))
    struck = _party(rng, kinds[1], side, rng.uniform(0, 70) * (rng.random() < 0.8))
    return Case("", (striker, struck), angle=Measured(math.radians(angle_deg + varies_deg * rng.uniform(-1, 1))))


def _ees_rows(rng: Generator) -> Iterator[tuple[Array, Array, Array, Array]]:
    """The paper's predictors, the scene's, the true EES, and the EES that the physics makes of the scene."""
    while True:
        draws, outcome = _happen(case := _any_case(rng), rng)
        paper = predictors.paper_rows(draws, outcome, TRUTH)
        assert paper is not None
        energies_kj, depths_m = (paper[:, predictors.PAPER.index(name)] for name in ("energy_kj", "crush_m"))
        masses_kg = np.array([car.body.mass_kg for car in draws.cars])
        ees_kmh = KMH * crush.ees_m_s(1000 * energies_kj, masses_kg[:, TRUTH])
        if ees_kmh.min() < MIN_EES_KMH or depths_m.max() > MAX_CRUSH_M:
            continue
        taped_m = np.maximum(depths_m + (TAPE_M + TAPE_SHARE * depths_m) * rng.standard_normal(2) * (depths_m > 0), 0)
        first, second = (replace(p, crush=Profile((d,))) for p, d in zip(case.vehicles, taped_m.tolist(), strict=True))
        seen = draw(replace(case, vehicles=(first, second)), count=0)
        scene, physics_j = predictors.scene_rows(seen), damage.energies_j(seen, seen.direction)
        assert scene is not None
        yield paper, scene, ees_kmh[:, None], KMH * crush.ees_m_s(np.array(physics_j), masses_kg[:, :1])


def ees_examples(rng: Generator, count: int) -> tuple[Examples, Examples, Array]:
    """With the paper's predictors and with the scene's; and the physics' own answers to the latter."""
    rows = _ees_rows(rng)
    paper, scene, ees_kmh, physics_kmh = map(np.vstack, zip(*(next(rows) for _ in range(count)), strict=True))
    collisions = np.arange(count).repeat(2)
    return Examples(paper, ees_kmh, collisions), Examples(scene, ees_kmh, collisions), physics_kmh


def fault_examples(rng: Generator, situation: Situation) -> Examples:
    """Two cars at a right angle, either of which strikes the other's flank. The first has the first role."""
    rows = []
    for speeds_kmh in product(HELD_KMH, RISING_KMH):
        sides = ("front", "right") if rng.random() < 0.5 else ("left", "front")
        first, second = (_party(rng, "car", side, speed) for side, speed in zip(sides, speeds_kmh, strict=True))
        row = predictors.fault_row(*_happen(Case("", (first, second), angle=Measured(math.pi / 2)), rng), 0, TRUTH)
        assert row is not None
        rows.append(row[0])
    table = np.array(rows)
    share_pct = situation.share(situation.roles[0], table[:, 2] - table[:, 3])
    return Examples(table, np.column_stack([share_pct, 100 - share_pct]), np.arange(len(table)))
