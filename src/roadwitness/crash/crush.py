"""Crush energy by CRASH3: the force on a unit of width is A + B * depth."""

from typing import NamedTuple

import numpy as np

from roadwitness.values import Array

Number = float | Array
NO_DAMAGE_M_S = 8 / 3.6
MAX_OBLIQUE_SECANT2 = 2.0


class Stiffness(NamedTuple):
    a_n_m: Number
    b_n_m2: Number


class Dent(NamedTuple):
    """A crush profile, joined by straight lines."""

    mean_m: Array
    mean_square_m2: Array
    centre: Array
    """Of its area, from the middle of the damage, as a share of the width."""
    centre_depth_m: Array


def dent(depths_m: Array) -> Dent:
    """The last axis runs across the damage."""
    depths_m = np.repeat(depths_m, 2, axis=-1) if depths_m.shape[-1] == 1 else depths_m
    near, far, across = depths_m[..., :-1], depths_m[..., 1:], np.linspace(-0.5, 0.5, depths_m.shape[-1])
    mean, square = ((near + far) / 2).mean(axis=-1), ((near**2 + near * far + far**2) / 3).mean(axis=-1)
    moment = ((near * (2 * across[:-1] + across[1:]) + far * (across[:-1] + 2 * across[1:])) / 6).mean(axis=-1)
    area = np.maximum(mean, 1e-9)
    return Dent(mean, square, moment / area, square / area / 2)


def energy_j(stiffness: Stiffness, width_m: Number, crush: Dent) -> Array:
    a, b = stiffness
    return width_m * (a * crush.mean_m + b * crush.mean_square_m2 / 2 + a**2 / (2 * b))


def force_n(stiffness: Stiffness, width_m: Number, crush: Dent) -> Array:
    return width_m * (stiffness.a_n_m + stiffness.b_n_m2 * crush.mean_m)


def depth_m(stiffness: Stiffness, width_m: Number, absorbed_j: Array) -> Array:
    """The even crush that absorbs this energy."""
    a, b = stiffness
    return np.maximum(np.sqrt(2 * b * absorbed_j / width_m) - a, 0) / b


def secant(cosine: Array) -> Array:
    """How much longer than its normal part an oblique force is. CRASH3 stops at 45 degrees."""
    return np.maximum(cosine, MAX_OBLIQUE_SECANT2**-0.5) ** -1


def from_slope(mass_kg: Number, width_m: Number, slope_per_s: Number) -> Stiffness:
    """Campbell's line: the barrier speed is NO_DAMAGE_M_S + slope * depth."""
    return Stiffness(mass_kg * NO_DAMAGE_M_S * slope_per_s / width_m, mass_kg * slope_per_s**2 / width_m)


def from_barrier_test(mass_kg: Number, width_m: Number, speed_m_s: Number, crush: Dent) -> Stiffness:
    """The stiffness with which the test's profile absorbs all of the test's kinetic energy."""
    half = NO_DAMAGE_M_S * crush.mean_m
    root = np.sqrt(half**2 + crush.mean_square_m2 * (speed_m_s**2 - NO_DAMAGE_M_S**2))
    return from_slope(mass_kg, width_m, (root - half) / crush.mean_square_m2)


def ees_m_s(absorbed_j: Array, mass_kg: Number) -> Array:
    return np.sqrt(2 * absorbed_j / mass_kg)
