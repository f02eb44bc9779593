"""What describes a minute of driving, whatever the heading, the place, the kind of road and the moment within it."""

from typing import NamedTuple

import numpy as np

from roadwitness.fleet.motion import Motion, motion, shifted
from roadwitness.fleet.seconds import INSIDE, Seconds
from roadwitness.values import Array

FEATURES = ("speed_changes", "braking", "acceleration", "jerk", "weaving", "cornering")
MIN_MOVING_S = 15
CREEPING_M_S = 1.0
TOWN_M_S2, POWER_W_KG = 1.0, 8.0
MOST_TIMES_ORDINARY = 6.0
MAX_HARSHNESS = 5.0
"""With these two limits, no one second decides a minute, and no one minute a trip."""
WEAVING_M_S = 8.0
"""Below this, left-right-left is a roundabout or a car park."""
HALF_PERIODS_S = (2, 3, 4)
HARD_CORNERING_M_S2 = 3.0
# The root mean square of each excess that weighs as much as all the speed changes of ordinary driving.
BRAKING_UNIT, ACCELERATION_UNIT, JERK_UNIT, WEAVING_UNIT, CORNERING_UNIT = 0.12, 0.12, 0.11, 0.11, 0.3


class Statistics(NamedTuple):
    """A row for each segment."""

    moving_s: Array
    speed_m_s: Array
    features: Array
    """A column for each of FEATURES. Ordinary driving has about 1 in the first, and 0 in the others."""
    evidence: Array
    """The same in m/s2, and m/s3 for the jerk: the root mean square of the first, and the peak of the others."""
    place_deg: Array
    """Latitude and longitude at the harshest second."""


def ordinary_m_s2(speed_m_s: Array) -> Array:
    """The root mean square of ordinary acceleration: limited by comfort in town, and by power at speed."""
    return np.sqrt(np.sqrt(1 / (TOWN_M_S2**-4 + np.square(np.square(speed_m_s / POWER_W_KG)))))


def harshness(features: Array) -> Array:
    """About 1 for ordinary driving."""
    return np.minimum(np.linalg.norm(features, axis=1), MAX_HARSHNESS)


def _sway_m_s2(moved: Motion) -> Array:
    """The weakest of three swings to alternate sides. A bend has one swing and a lane change two, so both give 0."""
    right = moved.right_m_s2
    other_side, sway = -np.sign(right), np.zeros_like(right)
    for half_s in HALF_PERIODS_S:
        flanks = np.minimum(other_side * shifted(right, half_s, 0), other_side * shifted(right, -half_s, 0))
        sway = np.maximum(sway, np.minimum(flanks, np.abs(right)))
    return np.where(moved.speed_m_s > WEAVING_M_S, sway, 0)


def describe(seconds: Seconds) -> Statistics:
    moved = motion(seconds)
    usable = (~np.isnan(moved.forward_m_s2) & (moved.speed_m_s > CREEPING_M_S))[:, INSIDE]
    moving_s = usable.sum(axis=1)

    def inside(values: Array) -> Array:
        return np.where(usable, np.nan_to_num(values[:, INSIDE]), 0)

    def mean(values: Array) -> Array:
        return values.sum(axis=1) / np.maximum(moving_s, 1)

    speed, forward = inside(moved.speed_m_s), inside(moved.forward_m_s2)
    jerk = np.abs(inside(shifted(moved.forward_m_s2, 1) - shifted(moved.forward_m_s2, -1))) / 2
    sideways = np.abs(inside(moved.right_m_s2 + shifted(moved.right_m_s2, 1, 0))) / 2
    ordinary, noise, sway = ordinary_m_s2(speed), moved.forward_noise_m_s2[:, None], inside(_sway_m_s2(moved))
    # Each quantity, the limit that ordinary driving and this receiver's noise seldom pass, and the unit.
    limited = (
        (-forward, np.hypot(1.5 + 1.2 * ordinary, 3 * noise), BRAKING_UNIT),
        (forward, np.hypot(0.7 + 1.8 * ordinary, 3 * noise), ACCELERATION_UNIT),
        (jerk, np.hypot(0.5 + 0.5 * ordinary, 2.5 * noise), JERK_UNIT),
        (sway, moved.right_noise_m_s2[:, None], WEAVING_UNIT),
        (sideways, np.hypot(HARD_CORNERING_M_S2, 3 * moved.right_noise_m_s2[:, None]), CORNERING_UNIT),
    )
    changes = np.minimum(np.abs(forward) / ordinary, MOST_TIMES_ORDINARY) ** 2
    excesses = [(np.maximum(value - limit, 0) / unit) ** 2 for value, limit, unit in limited]
    powers = [np.maximum(mean(changes - usable * (noise / ordinary) ** 2), 0), *map(mean, excesses)]
    evidence = [np.sqrt(mean(forward**2)), *(value.max(axis=1, initial=0) for value, _, _ in limited)]
    worst = np.arange(len(speed)), INSIDE.start + np.argmax(changes + sum(excesses) + usable, axis=1)
    return Statistics(
        moving_s,
        mean(speed),
        np.sqrt(np.column_stack(powers)),
        np.column_stack(evidence),
        np.column_stack([seconds.latitude_deg[worst], seconds.longitude_deg[worst]]),
    )
