"""Which of the observed factors account for a maneuver."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from roadwitness.context.history import History, as_factor
from roadwitness.context.som import Som
from roadwitness.values import nanoseconds
from roadwitness.values.driving import Cause, Factor, Maneuver
from roadwitness.values.objects import SEEING

BEFORE_NS, AFTER_NS = nanoseconds(2.0), nanoseconds(0.7)
# Once these have begun, whoever is in the path may be there because of them.
STEERED = ("swerving", "weaving", "sharp_turn", "side_slip")
ONSET_NS = nanoseconds(0.8)
MIN_WEIGHT = 0.25
FORCING_RELEVANCE = 0.5
SOM_SHARE = 0.35
PEAK_SPAN_NS = nanoseconds(0.15)

# How far a factor can account for a maneuver. From FORCING_RELEVANCE on it can force one; below, it only adds to it.
_CONDITIONS = {"weather": 0.4, "low_visibility": 0.4, "heavy_vehicle": 0.3}
_STOPPING = _CONDITIONS | {
    "pedestrian_crossing": 1.0,
    "cut_in": 1.0,
    "red_light": 1.0,
    "yellow_light": 0.9,
    "stop_sign": 0.9,
    "lead_braking": 0.9,
    "cyclist": 0.8,
    "congestion": 0.8,
    "pedestrian": 0.7,
    "lead_closing": 0.7,
    "road_bump": 0.6,
    "lead_close": 0.45,
}
_DODGING = _CONDITIONS | {
    "pedestrian_crossing": 1.0,
    "cut_in": 1.0,
    "cyclist": 0.9,
    "pedestrian": 0.9,
    "lead_braking": 0.7,
    "lead_closing": 0.7,
    "road_bump": 0.7,
    "congestion": 0.45,
    "lead_close": 0.4,
}
RELEVANCE = {
    "abrupt_stop": _STOPPING,
    "severe_jerk": _STOPPING | {"road_bump": 1.0},
    "swerving": _DODGING,
    "weaving": _DODGING,
    "side_slip": {"weather": 0.9, "road_bump": 0.7, "abrupt_stop": 0.45, "sharp_turn": 0.45, "swerving": 0.45},
    "sharp_turn": {"pedestrian_crossing": 0.6, "cut_in": 0.6, "low_visibility": 0.4, "road_type": 0.45},
    "harsh_acceleration": {"yellow_light": 0.45, "heavy_vehicle": 0.3},
}
# What the vehicle ahead does may itself be an answer to one of these, which then comes first.
UPSTREAM = ("red_light", "yellow_light", "stop_sign", "pedestrian_crossing", "congestion", "cut_in")
DOWNSTREAM = ("lead_braking", "lead_closing", "lead_close")


def is_forcing(maneuver: str, factor: str) -> bool:
    return RELEVANCE[maneuver].get(factor, 0.0) >= FORCING_RELEVANCE


def strongest(observations: Iterable[Factor], near_ns: int) -> list[Factor]:
    """One observation of each factor: of the strong ones, that nearest to `near_ns`, carrying the peak strength.

    The camera has to have shown a factor for more than an instant.
    """
    by_name: dict[str, list[Factor]] = defaultdict(list)
    for factor in observations:
        by_name[factor.name].append(factor)
    chosen = []
    for seen in by_name.values():
        peak = max(factor.strength for factor in seen)
        if seen[0].signal == "camera":
            first_ns = max(seen, key=lambda factor: factor.strength).seen_ns
            peak = max((f.strength for f in seen if abs(f.seen_ns - first_ns) >= PEAK_SPAN_NS), default=0.0)
        if peak > 0:
            strong = (factor for factor in seen if factor.strength >= 0.7 * peak)
            chosen.append(replace(min(strong, key=lambda factor: abs(factor.seen_ns - near_ns)), strength=peak))
    return chosen


def weighted(factor: Factor, relevance: float, support: dict[str, float]) -> Factor:
    return replace(factor, weight=factor.strength * relevance * (1 - SOM_SHARE + SOM_SHARE * support[factor.name]))


def find_cause(maneuver: Maneuver, history: History, som: Som, max_factors: int) -> Cause:
    """Only what was there just before the maneuver, or as it began, can have caused it."""
    from_ns = max(maneuver.start_ns - BEFORE_NS, history.start_ns or 0)
    to_ns = min(maneuver.start_ns + (0 if maneuver.name in STEERED else AFTER_NS), maneuver.stamp_ns)
    cell, support = som.match(history.grid_at(maneuver))
    relevance, camera = RELEVANCE[maneuver.name], history.camera(from_ns, to_ns)
    if camera in SEEING:  # What matters most is the moment before.
        camera = history.camera(max(maneuver.start_ns - ONSET_NS, from_ns), max(maneuver.start_ns, from_ns + 1))
    seeing = camera in SEEING
    observed = strongest(history.factors(from_ns, to_ns), maneuver.start_ns)
    factors = [weighted(f, relevance.get(f.name, 0.0), support) for f in observed if seeing or f.signal != "camera"]
    factors = [factor for factor in factors if factor.weight >= MIN_WEIGHT]
    names = {factor.name for factor in factors}
    factors = [factor for factor in factors if factor.name != "pedestrian" or "pedestrian_crossing" not in names]

    def rank(factor: Factor) -> tuple[bool, bool, float]:
        follows = factor.name in DOWNSTREAM and not names.isdisjoint(UPSTREAM)
        return not is_forcing(maneuver.name, factor.name), follows, -factor.weight

    factors.sort(key=rank)
    forced = bool(factors) and is_forcing(maneuver.name, factors[0].name)
    attribution = "unknown" if not seeing else "surroundings" if forced else "no_cause_seen"
    itself = weighted(as_factor(maneuver), 1.0, support)
    kept = factors[: max(max_factors - 1, 1)]
    ranked = [*kept, itself] if forced else [itself, *kept]
    return Cause(maneuver.stamp_ns, maneuver, attribution, camera, tuple(ranked[:max_factors]), cell)
