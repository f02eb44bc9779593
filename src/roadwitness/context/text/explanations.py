"""The sentence for a maneuver. It names nothing but the factors that were observed."""

import math

from roadwitness.context.causes import is_forcing
from roadwitness.context.text.words import BLIND, ahead, kmh, listed, one, sentence
from roadwitness.values.driving import NO_TRACK, Cause, Factor, Maneuver

MAX_REASONS = 2
ACTIONS = {
    "abrupt_stop": "braked hard",
    "harsh_acceleration": "accelerated hard",
    "sharp_turn": "turned sharply",
    "swerving": "swerved",
    "weaving": "wove from side to side",
    "side_slip": "slid sideways",
    "severe_jerk": "lurched",
}
WEATHER = {"rain": "it was raining", "snow": "it was snowing", "fog": "it was foggy"}
ROADS = {"highway": "a highway", "city_street": "a city street", "residential": "a residential street"}


def action(maneuver: Maneuver) -> str:
    direction = f" to the {maneuver.direction}" if maneuver.direction else ""
    undirected = maneuver.name == "severe_jerk" and maneuver.unit == "m/s²"  # The IMU's mount is not known yet.
    verb = "braked or accelerated hard" if undirected else ACTIONS[maneuver.name]
    return f"{verb}{direction} ({maneuver.peak:.1f} {maneuver.unit})"


def clause(factor: Factor) -> str:
    thing, where = factor.detail, ahead(factor.distance_m) if math.isfinite(factor.distance_m) else ""
    match factor.name:
        case "pedestrian_crossing":
            return f"a pedestrian was crossing {where}"
        case "pedestrian" | "cyclist":
            return f"{one(factor.name)} was in or near the lane {where}"
        case "cut_in":
            return f"{one(thing)} was moving into the lane {where}"
        case "lead_braking":
            measured = math.isfinite(factor.accel_m_s2)
            return f"the {thing} {where} " + (
                f"was braking ({-factor.accel_m_s2:.1f} m/s²)" if measured else "showed its brake lights"
            )
        case "lead_closing":
            return f"the gap to the {thing} {where} was closing at {kmh(factor.speed_m_s)}"
        case "lead_close":
            return f"the {thing} in the lane was only {where}"
        case "congestion":
            return f"traffic was queueing {where}"
        case "heavy_vehicle":
            return f"{one(thing)} was {where}"
        case "red_light" | "yellow_light":
            return f"the traffic light {where} was {factor.name.removesuffix('_light')}"
        case "stop_sign":
            return f"there was a stop sign {where}"
        case "road_bump":
            return f"the road gave a jolt ({factor.accel_m_s2:.1f} m/s²)"
        case "weather":
            return WEATHER[thing]
        case "low_visibility":
            return "it was dark" if thing == "night" else "the view was hazy"
        case "road_type":
            return f"the road was {ROADS[thing]}"
    return f"the vehicle {ACTIONS[factor.name]}"


def _about_different_things(factors: list[Factor]) -> list[str]:
    """A clause for each factor, but only the first about any one track or about the light."""
    subjects: dict[int | str, Factor] = {}
    for factor in factors:
        subject = factor.track_id if factor.track_id != NO_TRACK else factor.name.replace("yellow_", "red_")
        subjects.setdefault(subject, factor)
    return [clause(factor) for factor in subjects.values()][:MAX_REASONS]


def explanation(cause: Cause) -> str:
    name = cause.maneuver.name
    others = [factor for factor in cause.factors if factor.name != name]
    if cause.attribution == "surroundings":
        reasons = _about_different_things([factor for factor in others if is_forcing(name, factor.name)])
        conditions = _about_different_things(
            [f for f in others if not is_forcing(name, f.name) and f.track_id == NO_TRACK]
        )
        main = f"{action(cause.maneuver)} because {listed(reasons)}"
    else:
        conditions = _about_different_things(others)
        unknown = f"; the cause is unknown because {BLIND.get(cause.camera)}"
        main = action(cause.maneuver) + (unknown if cause.attribution == "unknown" else ", with no cause seen ahead")
    return sentence(main) + (f" {sentence('at the time, ' + listed(conditions))}" if conditions else "")
