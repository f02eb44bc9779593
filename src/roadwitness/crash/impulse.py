"""Planar impulse and momentum of two rigid bodies. A vector is a complex number; the impulse is that on the first."""

from typing import NamedTuple

import numpy as np

from roadwitness.values import Array

# About 0.1 at medium and high speeds, and 0.2 to 0.4 in bumper contacts (SAE paper 931842).
FAST_RESTITUTION, SLOW_RESTITUTION, SLOW_M_S = 0.1, 0.4, 4.0


class Body(NamedTuple):
    mass_kg: Array
    inertia_kg_m2: Array
    arm_m: Array
    """From the centre of gravity to the point of contact."""


class Movement(NamedTuple):
    velocity_m_s: Array
    yaw_rate_rad_s: Array


Bodies = tuple[Body, Body]
Movements = tuple[Movement, Movement]


def dot(a: Array, b: Array) -> Array:
    return a.real * b.real + a.imag * b.imag


def cross(a: Array, b: Array) -> Array:
    return a.real * b.imag - a.imag * b.real


def unit(vector: Array) -> Array:
    return np.exp(1j * np.angle(vector))


def mobility(bodies: Bodies, a: Array, b: Array) -> Array:
    """By how much the impulse `b` slows the approach of the points of contact along `a`."""
    first, second = (
        dot(a, b) / body.mass_kg + cross(body.arm_m, a) * cross(body.arm_m, b) / body.inertia_kg_m2 for body in bodies
    )
    return first + second


def approach_m_s(bodies: Bodies, before: Movements) -> Array:
    """The velocity of the second body's point of contact, seen from the first's."""
    first, second = (
        move.velocity_m_s + 1j * move.yaw_rate_rad_s * body.arm_m for body, move in zip(bodies, before, strict=True)
    )
    return second - first


def compression_n_s(bodies: Bodies, approach: Array, normal: Array, friction: Array) -> Array:
    """The impulse up to the deepest crush; the whole is 1 + e times this. `normal` points into the first body.

    The points of contact reach one velocity if friction allows, and otherwise slide at its limit.
    """
    tangent = 1j * normal
    nn, nt, tt = (mobility(bodies, a, b) for a, b in ((normal, normal), (normal, tangent), (tangent, tangent)))
    closing, slip = dot(approach, normal), dot(approach, tangent)
    pressing, gripping = tt * closing - nt * slip, nn * slip - nt * closing  # To stick, times the determinant.
    sticks = np.abs(gripping) < friction * pressing
    ratio = np.where(sticks, gripping / np.where(sticks, pressing, 1.0), np.sign(gripping) * friction)
    return np.where(closing > 0, closing / np.maximum(nn + ratio * nt, 1e-30), 0.0) * (normal + ratio * tangent)


def after(bodies: Bodies, before: Movements, impulse_n_s: Array) -> Movements:
    first, second = (
        Movement(
            move.velocity_m_s + push / body.mass_kg, move.yaw_rate_rad_s + cross(body.arm_m, push) / body.inertia_kg_m2
        )
        for body, move, push in zip(bodies, before, (impulse_n_s, -impulse_n_s), strict=True)
    )
    return first, second


def energy_lost_j(bodies: Bodies, approach: Array, impulse_n_s: Array) -> Array:
    return dot(impulse_n_s, approach) - mobility(bodies, impulse_n_s, impulse_n_s) / 2


def usual_restitution(closing_m_s: Array) -> Array:
    return FAST_RESTITUTION + (SLOW_RESTITUTION - FAST_RESTITUTION) * np.exp(-np.maximum(closing_m_s, 0) / SLOW_M_S)
