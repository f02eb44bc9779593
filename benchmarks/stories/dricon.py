"""The methods of the DriCon paper, on the same observations as the product's, and its average treatment effect."""

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

from roadwitness.context.causes import strongest
from roadwitness.context.history import COLUMN
from roadwitness.context.score import BEST
from roadwitness.graph import topics
from roadwitness.training import som
from roadwitness.values import Array, nanoseconds
from roadwitness.values.driving import FACTORS, MANEUVERS, MICRO_EVENTS, Factor
from stories.playing import Answer, Played

TREES, LIME_SAMPLES = 20, 500
PRESENT = 0.5
ALL, NO_MANEUVERS, NO_MICRO_EVENTS = (np.isin(FACTORS, kept) for kept in (FACTORS, MICRO_EVENTS, MANEUVERS))


def grid(played: Played) -> Array:
    """At the maneuver, or where one would have been. The paper has no notion of unobserved, so that is zero."""
    history, cause = played.history(), played.cause
    end_ns = played.drive.start_ns + nanoseconds(played.story.at_s + 2.5)
    return np.nan_to_num(history.grid_at(cause.maneuver) if cause else history.grid(end_ns))


def worst_score(played: Played) -> float:
    return float(np.nanmin([window.score for window in played.values[topics.WINDOWS]]))


def top(played: Played, weights: Array, k: int) -> Answer | None:
    """The k heaviest factors, micro-events first. The surroundings are blamed when one of those is among them."""
    if not played.cause:
        return None
    maneuver = played.cause.maneuver
    around = played.history().factors(maneuver.start_ns - nanoseconds(2.5), maneuver.start_ns + nanoseconds(2.5))
    observed = {factor.name: factor for factor in strongest(around, maneuver.start_ns)}
    names = sorted((FACTORS[n] for n in np.argsort(-weights)[:k] if weights[n] > 0), key=MANEUVERS.__contains__)
    factors = [observed.get(name) or Factor(name, 0.0, 0, "") for name in names]
    return Answer(factors, "surroundings" if set(names) & set(MICRO_EVENTS) else "no_cause_seen")


class PlainMap:
    """The weights of the best matching unit. An ablation leaves some columns out of training and matching."""

    def __init__(self, grids: Array, columns: Array = ALL) -> None:
        self._columns, self._som = columns, som.fit(grids * columns, seed=0)

    def weights(self, grid: Array) -> Array:
        return self._som.codebook[self._som.match(grid * self._columns)[0]][-1]


class ForestWithLime:
    """A forest from the present window to its score, and a local linear model of it (Ribeiro et al., 2016)."""

    def __init__(self, grids: Array, scores: list[float]) -> None:
        self._windows, self._rng = grids[:, -1], np.random.default_rng(0)
        self._forest = RandomForestRegressor(TREES, random_state=0).fit(self._windows, scores)

    def weights(self, grid: Array) -> Array:
        """Each factor's part in the score, if it is present. Each sample takes some factors from other windows."""
        window, shape = grid[-1], (LIME_SAMPLES, len(FACTORS))
        kept = self._rng.random(shape) < 0.5
        others = np.take_along_axis(self._windows, self._rng.integers(len(self._windows), size=shape), axis=0)
        nearness = np.exp(-(~kept).sum(axis=1) / (0.75**2 * len(FACTORS)))
        local = Ridge().fit(kept, self._forest.predict(np.where(kept, window, others)), nearness)
        return np.abs(local.coef_) * (window > 0)


def treatment_effects(grids: Array, scores: list[float]) -> dict[str, tuple[int, float]]:
    """For each factor: the drives that show it, and the points of score that it costs, by regression adjustment.

    A micro-event is adjusted for the other micro-events only, since it acts through the maneuvers.
    """
    present, lost = grids[:, -1] >= PRESENT, BEST - np.array(scores)
    effects = {}
    for names, columns in ((MICRO_EVENTS, NO_MANEUVERS), (MANEUVERS, ALL)):
        slopes = np.linalg.lstsq(np.column_stack([present * columns, np.ones(len(lost))]), lost, rcond=None)[0]
        effects |= {name: (int(present[:, COLUMN[name]].sum()), float(slopes[COLUMN[name]])) for name in names}
    return effects
