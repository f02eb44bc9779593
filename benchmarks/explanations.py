"""Explanations of simulated drives against their scripted causes, beside other methods, as Markdown tables.

python benchmarks/explanations.py [--tuning] [--rendered 0]

The rendered drives need the checkpoint in ../shared. Takes about six minutes, half of it for those.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from measure import heading, row
from stories import calm_stories, dricon, held_out_stories, stories
from stories.playing import Answer, Played, mean, play, published, scored

from roadwitness.context.causes import find_cause
from roadwitness.context.som import Som
from roadwitness.context.stage import ContextParams
from roadwitness.graph import topics
from roadwitness.values import Array
from roadwitness.values.driving import FACTORS

DRIVES, TUNING_DRIVES, HELD_OUT_DRIVES, CALM_DRIVES, RENDERED = 580, 330, 80, 60, 50
COLUMNS = ("Drives", "Dice", "Root first, %", "Bystander named, %", "Attribution right, %")
Method = Callable[[Played], Answer | None]


@dataclass(frozen=True)
class NoMap(Som):
    def match(self, grid: Array) -> tuple[tuple[int, int], dict[str, float]]:
        return (0, 0), dict.fromkeys(FACTORS, 1.0)


def without_the_map(played: Played) -> Answer | None:
    if not played.cause:
        return None
    cause = find_cause(played.cause.maneuver, played.history(), NoMap(np.zeros(0)), ContextParams().max_factors)
    return Answer(cause.factors, cause.attribution)


def report(title: str, drives: list[Played], method: Method = published) -> None:
    if drives:
        dice, *shares = mean(scored(played, method(played)) for played in drives)
        row(title, len(drives), f"{dice:.3f}", *("" if np.isnan(share) else f"{100 * share:.1f}" for share in shares))


def compare(drives: list[Played], training: list[Played]) -> None:
    grids = np.array([dricon.grid(played) for played in training])
    forest = dricon.ForestWithLime(grids, list(map(dricon.worst_score, training)))
    models = {
        "Plain map": dricon.PlainMap(grids),
        "Random forest with LIME": forest,
        "Plain map without maneuvers": dricon.PlainMap(grids, dricon.NO_MANEUVERS),
        "Plain map without micro-events": dricon.PlainMap(grids, dricon.NO_MICRO_EVENTS),
    }
    for title, model in models.items():
        weights = {id(played): model.weights(dricon.grid(played)) for played in drives}
        for k in (2, 3, 5):
            report(f"{title}, top {k}", drives, partial(lambda p, w, k: dricon.top(p, w[id(p)], k), w=weights, k=k))


def effects(drives: list[Played], calm: list[Played]) -> None:
    """The scripts assign causes at random, so a plain difference from the calm drives is an effect as well."""
    heading("Factor", "Drives that show it", "Effect of showing", "Drives scripted with it", "Effect of scripting")
    grids, scores = zip(*((dricon.grid(p), dricon.worst_score(p)) for p in drives + calm), strict=True)
    for name, (count, effect) in dricon.treatment_effects(np.array(grids), list(scores)).items():
        scripted = [score for played, score in zip(drives, scores, strict=False) if name in played.story.factors]
        lost = f"{np.mean(scores[len(drives) :]) - np.mean(scripted):.2f}" if scripted else ""
        row(f"`{name}`", count, f"{effect:.2f}" if count else "", len(scripted), lost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="the drives that the rules may be tuned on")
    parser.add_argument("--rendered", type=int, default=RENDERED, help="how many to run from pixels as well")
    options = parser.parse_args()
    training = list(map(play, stories(TUNING_DRIVES, tuning=True) + calm_stories(CALM_DRIVES, tuning=True)))
    drives = training[:TUNING_DRIVES] if options.tuning else list(map(play, stories(DRIVES)))
    calm = training[TUNING_DRIVES:] if options.tuning else list(map(play, calm_stories(CALM_DRIVES)))
    held_out = [] if options.tuning else list(map(play, held_out_stories(HELD_OUT_DRIVES)))
    sighted = [played for played in drives if played.story.camera == "clear"][: options.rendered]
    rendered = [play(played.story, rendered=True) for played in sighted]

    heading("Method", *COLUMNS)
    report("roadwitness", drives)
    report("Four further kinds", held_out)
    report("One camera only", [played for played in drives if not played.story.rig.baseline_m])
    report("From rendered pixels", rendered)
    report("The same drives without pixels", sighted)
    report("The same rules without the map", drives, without_the_map)
    compare(drives, training)

    heading("Kind", *COLUMNS)
    for kind in dict.fromkeys(played.story.scenario.name for played in drives + held_out):
        report(kind, [played for played in drives + held_out if played.story.scenario.name == kind])

    effects(drives, calm)
    first = [p for p in drives if p.cause and p.drive.seconds(p.cause.maneuver.end_ns) < ContextParams().window_s]
    heading("Measure", "Result")
    row("Longest delay from a maneuver's end, s", f"{max(d for p in drives + rendered for d in p.delays_s):.2f}")
    row(f"The same for the {len(first)} in the first window", f"{max(d for p in first for d in p.delays_s):.2f}")
    row("Scripted maneuvers missed", sum(not played.cause for played in drives))
    unscripted = sum(len(played.values[topics.CAUSES]) - bool(played.cause) for played in drives)
    row("Explanations of no scripted maneuver", unscripted)
    row(f"Explanations in {len(calm)} calm drives", sum(len(played.values[topics.CAUSES]) for played in calm))


if __name__ == "__main__":
    main()
