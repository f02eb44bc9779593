"""Fitting a model to the minutes of a fleet."""

import math

import numpy as np

from roadwitness.fleet import paper
from roadwitness.fleet.clusters import two_components, two_means
from roadwitness.fleet.model import FleetModel, Method, along, projected
from roadwitness.fleet.statistics import MIN_MOVING_S, Statistics, harshness
from roadwitness.values import Array

SEGMENT_THRESHOLD, THRESHOLD = 2.0, 1.5
PAPER_THRESHOLD = 0.5
MIN_DRIVING_S = 120
"""For a trip, a day or a driver to be judged."""
PRIOR_TRIPS = 5
USUAL_RANGE = 0.7, 1.4
MIN_SIGMAS = 3.0


def _usual(levels: Array) -> float:
    """The median trip, drawn towards ordinary driving when trips are few, and never far from it.

    The least calm of very calm drivers is still calm, and a fleet of racers does not make racing normal.
    """
    level = float(np.median(levels)) if len(levels) else 1.0
    return float(np.clip(level ** (len(levels) / (len(levels) + PRIOR_TRIPS)), *USUAL_RANGE))


def _compare_clusters(harsh: Array, weights_s: Array, second: Array, trips: Array) -> tuple[bool, float | None, float]:
    """Whether the clusters are two kinds of driving, how far apart they are, and the harshness that is usual.

    Every trip has gentler and harsher minutes, so k-means parts any fleet. The clusters differ only if the harsher one
    gathers in some trips beyond chance (chi-squared), and those trips are abnormal beside the others.
    """
    driven_s = np.bincount(trips, weights_s)
    judged = driven_s >= MIN_DRIVING_S
    levels = np.bincount(trips, harsh * weights_s)[judged] / driven_s[judged]
    minutes, in_second = np.bincount(trips)[judged], np.bincount(trips, second)[judged]
    share = in_second.sum() / max(minutes.sum(), 1)
    harsher = in_second > share * minutes + 1e-9
    if not harsher.any():
        return False, None, _usual(levels)
    chi_squared, freedom = np.sum((in_second - share * minutes) ** 2 / (minutes * share * (1 - share))), len(levels) - 1
    gentle, harsh_level = _usual(levels[~harsher]), float(np.median(levels[harsher]))
    differ = bool(chi_squared > freedom + MIN_SIGMAS * math.sqrt(2 * freedom) and harsh_level >= THRESHOLD * gentle)
    contrast = harsh_level / max(float(np.median(levels[~harsher])), 0.1)
    return differ, contrast, gentle if differ else _usual(levels)


def fit(method: Method, rows: Array, statistics: Statistics, trips: Array) -> FleetModel:
    """`trips` numbers each segment's trip."""
    is_paper, usable = method == "paper", statistics.moving_s >= MIN_MOVING_S
    rows, trips, harsh = rows[usable], trips[usable], harshness(statistics.features[usable])
    if is_paper:
        mean, scale = paper.normalisation(rows)
    else:  # The features share a unit. Scaled to one variance each, the rarest would count the most.
        mean, scale = rows.sum(axis=0, dtype=float) / max(len(rows), 1), np.ones(rows.shape[1])
    axes = two_components(rows, mean, scale)
    points = projected(rows, mean, scale, axes)
    centres = two_means(points)
    second = along(points, centres) > 0.5
    if second.any() and (second.mean() > 0.5 if is_paper else harsh[second].mean() < harsh.mean()):
        centres, second = centres[::-1], ~second
    weights_s = statistics.moving_s[usable]
    differ, contrast, usual = (None, None, 1.0) if is_paper else _compare_clusters(harsh, weights_s, second, trips)
    return FleetModel(
        method=method,
        mean=mean.tolist(),
        scale=scale.tolist(),
        axes=tuple(axes.tolist()),
        centres=tuple(map(tuple, centres.tolist())),  # type: ignore[arg-type]
        clusters_differ=differ,
        contrast=contrast,
        usual=usual,
        segment_threshold=PAPER_THRESHOLD if is_paper else SEGMENT_THRESHOLD,
        threshold=PAPER_THRESHOLD if is_paper else THRESHOLD,
        minutes=len(rows),
        trips=len(np.unique(trips)),
    )
