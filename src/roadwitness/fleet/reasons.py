"""Why driving is flagged, in words and numbers."""

from collections.abc import Sequence

import numpy as np

from roadwitness.fleet.model import FleetModel
from roadwitness.fleet.statistics import MIN_MOVING_S, harshness
from roadwitness.values import Array

PHRASES = (
    "uneven speed ({:.2f} m/s² RMS)",
    "hard braking (up to {:.1f} m/s²)",
    "hard acceleration (up to {:.1f} m/s²)",
    "abrupt changes of pedal (up to {:.1f} m/s³)",
    "weaving (swings of up to {:.1f} m/s²)",
    "hard cornering (up to {:.1f} m/s²)",
)
MOST_CAUSES = 3
MIN_SHARE_OF_FIRST = 0.3


def parts(features: Array) -> Array:
    """Each segment's harshness, shared out among its features."""
    powers = np.square(features)
    return powers * (harshness(features) / np.maximum(powers.sum(axis=1), 1e-12))[:, None]


def causes(shared: Sequence[float], evidence: Sequence[float], usual: float) -> str:
    """The features that add the most to what is usual, which is speed changes alone."""
    excess = [shared[0] - usual, *shared[1:]]
    ranked = sorted(range(len(excess)), key=lambda feature: -excess[feature])[:MOST_CAUSES]
    named = [ranked[0], *(f for f in ranked[1:] if excess[f] >= MIN_SHARE_OF_FIRST * excess[ranked[0]] > 0)]
    return ", ".join(PHRASES[feature].format(evidence[feature]) for feature in named)


def too_little(moving_s: float, needed_s: float = MIN_MOVING_S) -> str:
    return f"{moving_s:.0f} s in motion with good fixes; {needed_s:.0f} s are needed."


def of_segment(
    model: FleetModel, abnormality: float, speed_m_s: float, shared: Sequence[float], evidence: Sequence[float]
) -> str:
    if model.method == "paper":
        return f"In the smaller of the two clusters: at {abnormality:.2f}, where their centres are at 0 and 1."
    why = causes(shared, evidence, model.usual)
    return f"{abnormality:.1f} times as harsh as is usual at about {3.6 * speed_m_s:.0f} km/h: {why}."


def of_many(
    model: FleetModel, abnormality: float, flagged: int, judged: int, shared: Sequence[float], evidence: Sequence[float]
) -> str:
    """For a trip, a day or a driver."""
    if model.method == "paper":
        return f"{flagged} of {judged} minutes are in the smaller of the two clusters."
    why = causes(shared, evidence, model.usual)
    return f"{abnormality:.1f} times as harsh as is usual, with {flagged} of {judged} minutes abnormal: {why}."
