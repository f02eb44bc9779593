"""The speeds at contact that best fit every stated fact, by weighted least squares in each draw."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from roadwitness.crash import damage, impulse
from roadwitness.crash.case import KMH
from roadwitness.crash.draws import MAX_RESTITUTION, Draws
from roadwitness.crash.impulse import Movement, Movements, dot, unit
from roadwitness.errors import InputError
from roadwitness.values import Array
from roadwitness.values.sensors import GRAVITY_M_S2

IMPULSE_SIGMA = 0.12
"""Of the logarithm of the impulse: what treating a collision as an instant at one point costs."""
MIN_SCALE = 0.2
# A speed about which the facts are silent follows this vague guess, and is then known not to be fixed by them.
VAGUE_M_S, VAGUE_SIGMA_M_S, MAX_FOLLOWING = 60 / KMH, 60 / KMH, 0.4
MAX_SPEED_M_S = 300 / KMH
STARTS_M_S = {0: np.zeros(1), 1: 60 * np.linspace(0, 1, 30) ** 2, 2: 50 * np.linspace(0, 1, 10) ** 2}
STEPS, NUDGE = 10, 1e-4
CONFLICT_SIGMAS = 2.6


class Collision(NamedTuple):
    before: Movements
    approach_m_s: Array
    impulse_n_s: Array
    after: Movements
    lost_j: Array


class Fit(NamedTuple):
    speeds_m_s: Array
    collision: Collision
    conflicts: list[str]
    """The fields that disagree with the rest."""


def collide(draws: Draws, speeds_m_s: Array, scale: Array | float = 1.0) -> Collision:
    """Each vehicle moves along its heading. `scale` corrects the impulse, but never so far that it adds energy."""
    first, second = (
        Movement(speed * car.heading, car.yaw_rate_rad_s) for car, speed in zip(draws.cars, speeds_m_s, strict=True)
    )
    bodies, before = draws.bodies, (first, second)
    approach = impulse.approach_m_s(bodies, before)
    squeeze = impulse.compression_n_s(bodies, approach, draws.normal, draws.friction)
    restitution = draws.restitution(dot(approach, unit(squeeze)))
    push = squeeze * np.clip((1 + restitution) * scale, MIN_SCALE, 1 + MAX_RESTITUTION)
    lost_j = np.maximum(impulse.energy_lost_j(bodies, approach, push), 0)
    return Collision(before, approach, push, impulse.after(bodies, before, push), lost_j)


def _misses(draws: Draws, collision: Collision) -> Iterator[tuple[str, Array, float]]:
    """For each fact: its field, by how much the collision misses it, and the standard deviation of the fact."""

    def turned(vector: Array, fact: Array) -> tuple[Array, float]:
        return np.angle(vector / fact), float(np.angle(fact / fact[0]).std()) + 0.05

    push = collision.impulse_n_s
    if (absorbed := damage.energies_j(draws, unit(push))) and (stated := damage.energies_j(draws, draws.direction)):
        spread = float(np.log(stated[0] + stated[1] + 1).std())
        yield "the damage", np.log((collision.lost_j + 1) / (absorbed[0] + absorbed[1] + 1)), spread + 0.05
    for number, (car, move, sign) in enumerate(zip(draws.cars, collision.after, (1, -1), strict=True), 1):
        whose, delta_v_m_s = f"vehicle {number}'s", np.abs(push) / car.body.mass_kg
        if car.delta_v_m_s is not None:
            yield f"{whose} delta_v", delta_v_m_s - car.delta_v_m_s, float(car.delta_v_m_s.std()) + 0.02
        if car.min_delta_v_m_s:
            yield f"{whose} min_delta_v", np.minimum(delta_v_m_s - car.min_delta_v_m_s, 0), 0.02 * car.min_delta_v_m_s
        if car.force is not None:
            yield f"{whose} force_direction", *turned(sign * push, car.force)
        if car.runout is not None:
            yield f"{whose} runout_direction", *turned(move.velocity_m_s, car.runout)
        if car.runout_m is not None:
            leaving_m_s = np.sqrt(2 * car.drag * GRAVITY_M_S2 * car.runout_m)
            yield f"{whose} runout_distance", np.abs(move.velocity_m_s) - leaving_m_s, float(leaving_m_s.std()) + 0.2


class _Problem:
    """The unknowns, a row each, are the speeds that were not given and then the logarithm of the impulse's scale."""

    def __init__(self, draws: Draws) -> None:
        self.draws = draws
        self.unknown = [n for n, car in enumerate(draws.cars) if car.speed_m_s is None]
        vague = [VAGUE_M_S + VAGUE_SIGMA_M_S * draws.errors[2 + n] for n in self.unknown]
        self.guesses = np.array([*vague, IMPULSE_SIGMA * draws.errors[4]])
        self.sigmas = np.array([*[VAGUE_SIGMA_M_S] * len(vague), IMPULSE_SIGMA])[:, None]
        if not self.unknown:  # The less sure the speeds, the further a measured delta-v may move the impulse.
            size_n_s = np.abs(self.collide(self.guesses).impulse_n_s)
            self.sigmas[-1] = max(size_n_s.std() / max(size_n_s[0], 1e-9), IMPULSE_SIGMA)

    def speeds_m_s(self, unknowns: Array) -> Array:
        free = iter(unknowns)
        return np.array([next(free) if car.speed_m_s is None else car.speed_m_s for car in self.draws.cars])

    def collide(self, unknowns: Array) -> Collision:
        return collide(self.draws, self.speeds_m_s(unknowns), np.exp(unknowns[-1]))

    def residuals(self, unknowns: Array) -> Array:
        facts = [miss / sigma for _, miss, sigma in _misses(self.draws, self.collide(unknowns))]
        return np.vstack([*facts, (unknowns - self.guesses) / self.sigmas])

    def start(self) -> Array:
        """Each draw's best point of a grid, since there can be two answers."""
        grid = np.array(
            [
                np.broadcast_arrays(*speeds, self.guesses[-1])
                for speeds in product(STARTS_M_S[len(self.unknown)], repeat=len(self.unknown))
            ]
        )
        best = np.argmin([(self.residuals(point) ** 2).sum(axis=0) for point in grid], axis=0)
        return np.take_along_axis(grid, best[None, None], axis=0)[0]

    def descend(self, unknowns: Array) -> Array:
        """Levenberg-Marquardt, in every draw at once."""
        identity, here = np.eye(len(unknowns)), self.residuals(unknowns)
        damping = np.full(unknowns.shape[1], 0.01)
        for _ in range(STEPS):
            slopes = np.array([(self.residuals(unknowns + NUDGE * axis[:, None]) - here) / NUDGE for axis in identity])
            curvature = np.einsum("afn,bfn->nab", slopes, slopes) * (1 + damping[:, None, None] * identity)
            trial = unknowns - np.linalg.solve(curvature, np.einsum("afn,fn->na", slopes, here)[..., None])[..., 0].T
            trial[:-1], trial[-1] = np.clip(trial[:-1], 0, MAX_SPEED_M_S), np.clip(trial[-1], -2, 1)
            there = self.residuals(trial)
            better = (there**2).sum(axis=0) < (here**2).sum(axis=0)
            unknowns, here = np.where(better, trial, unknowns), np.where(better, there, here)
            damping = np.where(better, damping / 4, damping * 8)
        return unknowns


def _has_enough(draws: Draws) -> bool:
    """Whether any fact ties the collision to the road, and for a missing speed any other measures it."""
    speeds = sum(car.speed_m_s is not None for car in draws.cars)
    runs_out = any(car.runout_m is not None or car.runout is not None for car in draws.cars)
    felt = any(car.delta_v_m_s is not None for car in draws.cars)
    return runs_out or speeds + (felt or bool(damage.energies_j(draws, draws.direction))) >= 2


def fit_speeds(draws: Draws) -> Fit | None:
    """None when the facts leave a speed open, as damage alone always does."""
    if not _has_enough(draws):
        return None
    problem = _Problem(draws)
    unknowns = problem.descend(problem.start())
    for found, guess in zip(unknowns[:-1], problem.guesses[:-1], strict=True):
        # A speed stops at 0, so only the guesses above that can be followed.
        if np.polyfit(guess[guess > 0], found[guess > 0], 1)[0] > MAX_FOLLOWING:
            return None
    if problem.unknown:  # The facts do fix them, so the guess must not pull them its way.
        problem.guesses[:-1] += unknowns[:-1, :1] - VAGUE_M_S
        unknowns = problem.descend(unknowns)
    collision = problem.collide(unknowns)
    if not collision.impulse_n_s[0]:
        if problem.unknown:
            return None
        raise InputError(
            f"speed: at these speeds and this angle, the {draws.cars[0].side} of vehicle 1 and the "
            f"{draws.cars[1].side} of vehicle 2 do not close on each other. Check each speed and side, and the angle."
        )
    uncorrected = problem.collide(np.vstack([unknowns[:-1], problem.guesses[-1]]))
    conflicts = [
        field
        for field, miss, sigma in _misses(draws, uncorrected)
        if abs(miss[0]) > CONFLICT_SIGMAS * max(sigma, miss.std())
    ]
    return Fit(problem.speeds_m_s(unknowns), collision, conflicts)
