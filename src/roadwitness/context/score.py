"""The driving score of a window: 5, less a term for each thing that was wrong, and at least 1."""

import math

from roadwitness.values.driving import Cause, Scene, ScoreTerm

BEST, WORST = 5.0, 1.0
POINTS_AT_THRESHOLD = 1.5
MAX_MANEUVER_POINTS = 3.0
FORCED_SHARE = 0.6
TAILGATING_POINTS = 1.5
COLLISION_RISK_POINTS = 1.0
MIN_COLLISION_PROBABILITY = 0.5
MIN_POINTS = 0.05


def score_terms(causes: list[Cause], scenes: list[Scene]) -> tuple[ScoreTerm, ...]:
    """A maneuver costs by its severity, and less when the surroundings forced it."""
    terms = [
        ScoreTerm(
            cause.maneuver.name,
            min(POINTS_AT_THRESHOLD * cause.maneuver.severity, MAX_MANEUVER_POINTS)
            * (FORCED_SHARE if cause.attribution == "surroundings" else 1.0),
        )
        for cause in causes
    ]
    if scenes:
        close = sum(factor.strength for scene in scenes for factor in scene.factors if factor.name == "lead_close")
        terms.append(ScoreTerm("lead_close", TAILGATING_POINTS * close / len(scenes)))
        risks = [s.collision_probability for s in scenes if s.collision_probability >= MIN_COLLISION_PROBABILITY]
        terms.append(ScoreTerm("collision_risk", COLLISION_RISK_POINTS * max(risks) if len(risks) > 1 else 0.0))
    rounded = (ScoreTerm(term.name, round(term.points, 1)) for term in terms if term.points >= MIN_POINTS)
    return tuple(sorted(rounded, key=lambda term: -term.points))


def score(terms: tuple[ScoreTerm, ...]) -> float:
    return round(max(BEST - sum(term.points for term in terms), WORST), 1)


class Fluctuation:
    """DriCon's rule: a score that is further than `limit` from the mean of all before it. A run of them is one."""

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._total, self._count, self._state = 0.0, 0, ""

    def update(self, value: float) -> tuple[float, str]:
        """The mean before this score, and `worse`, `better` or nothing."""
        mean = self._total / self._count if self._count else math.nan
        if math.isnan(value):
            return mean, ""
        self._total, self._count = self._total + value, self._count + 1
        before = self._state
        self._state = "worse" if value < mean - self._limit else "better" if value > mean + self._limit else ""
        return mean, self._state if self._state != before else ""
