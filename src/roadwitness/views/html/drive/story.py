"""The drive in a few figures and sentences. Nothing is said to be absent where it could not have been seen."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from roadwitness.context.text.words import NUMBERS, listed, one
from roadwitness.views.html.drive.journal import SPEED, Journal
from roadwitness.views.html.drive.kinds import noun
from roadwitness.views.html.figures import clock, duration, number

MOSTLY = 0.9
SLACK_S = 3.0  # Signals begin a moment after the recording does.
MIN_WATCHED_S = 0.5  # Tracks have to be followed for about this long before they can raise a warning.
MAX_NAMED = 3
UNCOUNTABLE = ("bad weather", "low visibility")


@dataclass(frozen=True)
class Totals:
    """NaN is unknown."""

    length_s: float
    timed_s: float
    scored_s: float
    watched_s: float
    distance_m: float
    top_speed_m_s: float
    mean_score: float
    maneuvers: float
    warnings: float

    @classmethod
    def of(cls, journal: Journal, summary: dict[str, Any]) -> "Totals":
        stretches = journal.clock.stretches
        timed_s, scored_s, watched_s = journal.motion.known_s[SPEED], journal.score.known_s[0], journal.risk.known_s[0]
        return cls(
            length_s=sum(part.length_s for part in stretches) if stretches[1:] else summary["duration_s"],
            timed_s=timed_s,
            scored_s=scored_s,
            watched_s=watched_s,
            distance_m=journal.motion.integral[SPEED] if timed_s else math.nan,
            top_speed_m_s=max(journal.motion.known(SPEED)[1], default=math.nan),
            mean_score=journal.score.integral[0] / scored_s if scored_s else math.nan,
            maneuvers=journal.total("explanation") or (0 if scored_s else math.nan),
            warnings=journal.total("warning") or (0 if watched_s >= MIN_WATCHED_S else math.nan),
        )

    def is_partial(self, known_s: float) -> bool:
        return 0 < known_s < min(MOSTLY * self.length_s, self.length_s - SLACK_S)

    def share(self, known_s: float) -> str:
        """For a figure that does not speak for the whole drive."""
        return f"in {duration(known_s)} of {duration(self.length_s)}" if self.is_partial(known_s) else ""

    @property
    def distance(self) -> str:
        if self.distance_m >= 999.5:
            return number(self.distance_m / 1000, 1, "km")
        return number(self.distance_m, 0, "m")


def _spelled(times: int) -> str:
    return "one" if times == 1 else NUMBERS[times] if times < len(NUMBERS) else f"{times:,}"


def _most_common(names: Counter[str], phrase: Callable[[str, int], str]) -> str:
    ranked = names.most_common()
    named = ranked if len(ranked) <= MAX_NAMED + 1 else ranked[:MAX_NAMED]
    rest = sum(times for _, times in ranked[len(named) :])
    return listed([phrase(noun(name), times) for name, times in named] + [f"{_spelled(rest)} others"] * bool(rest))


def _how_many(name: str, times: int) -> str:
    return f"{_spelled(times)} {name}{'' if times == 1 else 'es' if name.endswith('ch') else 's'}"


def _how_often(name: str, times: int) -> str:
    return (name if name in UNCOUNTABLE else one(name)) + f" ({_spelled(times)} times)" * (times > 1)


def _outline(totals: Totals, simulated: bool, parts: int) -> str:
    text = f"This {'simulated drive' if simulated else 'recording'} lasted {duration(totals.length_s)}"
    text += f" in {_spelled(parts)} parts" if parts > 1 else ""
    if not totals.timed_s:
        return f"{text}; the distance is unknown."
    least = "at least " if totals.is_partial(totals.timed_s) else ""
    return f"{text} and covered {least}{totals.distance}, at up to {number(3.6 * totals.top_speed_m_s, 0, 'km/h')}."


def _maneuvers(journal: Journal, totals: Totals) -> Iterator[str]:
    if math.isnan(totals.maneuvers):
        yield "The driving cannot be judged, because too little is known of the vehicle's motion."
        return
    part = f" in the {duration(totals.scored_s)} that could be judged" if totals.is_partial(totals.scored_s) else ""
    if not totals.maneuvers:
        yield f"No harsh maneuver was found{part}."
        return
    yield f"It had {_most_common(journal.counts['explanation'], _how_many)}{part}."


def _causes(journal: Journal) -> Iterator[str]:
    def some(attribution: str) -> str:
        times, total = journal.attributions[attribution], journal.total("explanation")
        return _spelled(times) if times < total else {1: "it", 2: "both"}.get(total, "all of them")

    if journal.attributions["surroundings"]:
        yield f"The surroundings explain {some('surroundings')}: {_most_common(journal.root_causes, _how_often)}."
    if journal.attributions["no_cause_seen"]:
        yield f"For {some('no_cause_seen')} no cause was seen, but the camera looks only ahead."
    if journal.attributions["unknown"]:
        yield f"For {some('unknown')} the cause is unknown, because the camera could not see."


def _warnings(totals: Totals) -> str:
    if math.isnan(totals.warnings):
        return "The risk of a collision is unknown, because the camera showed too little."
    partial = totals.is_partial(totals.watched_s)
    part = f" in the {duration(totals.watched_s)} that the camera could see" if partial else ""
    if totals.warnings > 1:
        return f"There were {_spelled(int(totals.warnings))} collision warnings{part}."
    return f"There was {_spelled(int(totals.warnings))} collision warning{part}."


def _score(journal: Journal, totals: Totals) -> str:
    places_s, scores = journal.score.known()
    if scores.min() == scores.max():
        return f"The driving score stayed at {scores[0]:.1f} out of 5."
    when = clock(journal.clock.own_s(places_s[scores.argmin()]))
    return f"The driving score averaged {totals.mean_score:.1f} out of 5, with a low of {scores.min():.1f} at {when}."


def story(journal: Journal, totals: Totals, summary: dict[str, Any]) -> Iterator[str]:
    yield _outline(totals, summary["simulated"], len(journal.clock.stretches))
    yield from _maneuvers(journal, totals)
    if "camera" in summary["missing"]:
        causes = "the causes and the risk of a collision are" if totals.maneuvers > 0 else "the risk of a collision is"
        yield f"There was no camera, so {causes} unknown."
    else:
        yield from _causes(journal)
        yield _warnings(totals)
    if totals.scored_s:
        yield _score(journal, totals)
    if judged := journal.minutes["normal"] + journal.minutes["abnormal"]:
        found = _how_many("abnormal minute", journal.minutes["abnormal"])
        yield f"The fleet model found {found} in the {_spelled(judged)} that it could judge."
