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
MIN_WEIGHT, MIN_CONDITION_STRENGTH = 0.25, 0.5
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
    "sharp_turn": {"pedestrian_crossing": 0.6, "low_visibility": 0.4, "road_type": 0.45},
    "harsh_acceleration": {"yellow_light": 0.45},
}
# What the vehicle ahead does may itself be an answer to one of these, or to someone beyond it, which then comes first.
UPSTREAM = ("red_light", "yellow_light", "stop_sign", "pedestrian_crossing", "congestion", "cut_in")
DOWNSTREAM = ("lead_braking", "lead_closing", "lead_close")
# The vehicle ahead often hides what it brakes for. These were there before, if they show while the maneuver lasts.
HIDDEN, HIDDEN_NS = ("stop_sign", "pedestrian_crossing", "congestion"), nanoseconds(2.5)
# What a factor brings with it is no cause of its own: the same thing's earlier phase, or the gap that it takes away.
ENTAILS = {
    "red_light": ("yellow_light",),
    "pedestrian_crossing": ("pedestrian",),
    "cyclist": ("pedestrian",),
    "cut_in": ("lead_closing", "lead_close"),
    "lead_braking": ("lead_closing",),
}
ROADSIDE, ROADSIDE_SHARE, IN_THE_WAY = ("pedestrian", "cyclist"), 0.6, 0.9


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


def _telling(maneuver: str, factors: list[Factor]) -> list[Factor]:
    """Without those that are weak, that follow from another, or that only stood by while something else happened."""
    forcing = [f for f in factors if is_forcing(maneuver, f.name) and f.weight >= MIN_WEIGHT]
    heaviest = max((factor.weight for factor in forcing), default=0.0)
    forcing = [
        f
        for f in forcing
        if f.name not in ROADSIDE or f.strength >= IN_THE_WAY or f.weight >= ROADSIDE_SHARE * heaviest
    ]
    conditions = [
        factor
        for factor in factors
        if not is_forcing(maneuver, factor.name)
        and factor.strength >= MIN_CONDITION_STRENGTH
        and (factor.name != "heavy_vehicle" or any(factor.track_id == cause.track_id for cause in forcing))
    ]

    def entails(cause: Factor, factor: Factor) -> bool:
        outweighed = cause.name == "lead_braking" and cause.weight < factor.weight  # Then it was far slower already.
        return factor.name in ENTAILS.get(cause.name, ()) and cause.track_id == factor.track_id and not outweighed

    return [factor for factor in forcing + conditions if not any(entails(cause, factor) for cause in forcing)]


def _ranked(maneuver: str, factors: list[Factor]) -> list[Factor]:
    def follows(lead: Factor) -> bool:
        return lead.name in DOWNSTREAM and any(
            f.name in UPSTREAM or (f.name in ROADSIDE and f.distance_m > lead.distance_m) for f in factors
        )

    return sorted(factors, key=lambda f: (not is_forcing(maneuver, f.name), follows(f), -f.weight))


def _observed(maneuver: Maneuver, history: History, from_ns: int, to_ns: int) -> list[Factor]:
    seen = list(history.factors(from_ns, to_ns))
    if maneuver.name not in STEERED and any(
        f.name == "lead_braking" and f.strength >= MIN_CONDITION_STRENGTH for f in seen
    ):
        later = history.factors(to_ns + 1, min(maneuver.start_ns + HIDDEN_NS, maneuver.end_ns))
        seen += (factor for factor in later if factor.name in HIDDEN)
    return strongest(seen, maneuver.start_ns)


def find_cause(maneuver: Maneuver, history: History, som: Som, max_factors: int) -> Cause:
    """Only what was there just before the maneuver, or as it began, can have caused it."""
    from_ns = max(maneuver.start_ns - BEFORE_NS, history.start_ns or 0)
    to_ns = min(maneuver.start_ns + (0 if maneuver.name in STEERED else AFTER_NS), maneuver.stamp_ns)
    cell, support = som.match(history.grid_at(maneuver))
    relevance, camera = RELEVANCE[maneuver.name], history.camera(from_ns, to_ns)
    if camera in SEEING:  # What matters most is the moment before.
        camera = history.camera(max(maneuver.start_ns - ONSET_NS, from_ns), max(maneuver.start_ns, from_ns + 1))
    seeing = camera in SEEING
    observed = _observed(maneuver, history, from_ns, to_ns)
    factors = [
        weighted(f, relevance[f.name], support)
        for f in observed
        if f.name in relevance and (seeing or f.signal != "camera")
    ]
    factors = _ranked(maneuver.name, _telling(maneuver.name, factors))
    forced = bool(factors) and is_forcing(maneuver.name, factors[0].name)
    attribution = "unknown" if not seeing else "surroundings" if forced else "no_cause_seen"
    itself = weighted(as_factor(maneuver), 1.0, support)
    kept = factors[: max(max_factors - 1, 1)]
    ranked = [*kept, itself] if forced else [itself, *kept]
    return Cause(maneuver.stamp_ns, maneuver, attribution, camera, tuple(ranked[:max_factors]), cell)
