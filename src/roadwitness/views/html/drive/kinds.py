"""The kinds of event that the report shows, and its names for things."""

from typing import Any, NamedTuple

from roadwitness.views.html import svg
from roadwitness.views.html.figures import words


class Kind(NamedTuple):
    noun: str
    colour: str
    has_card: bool
    severity: str = ""
    """The field by which events of this kind are ranked, unless they are maneuvers."""


# By `kind` in events.jsonl, gravest first.
KINDS = {
    "impact": Kind("impact", svg.INK, True, "delta_v_kmh"),
    "warning": Kind("collision warning", svg.RED, True, "peak_probability"),
    "explanation": Kind("harsh maneuver", svg.AMBER, True),
    "minute": Kind("abnormal minute", svg.PURPLE, False, "abnormality"),
    "micro_event": Kind("road bump", svg.GREY, False),
}
NOUNS = {
    "abrupt_stop": "hard stop",
    "harsh_acceleration": "hard acceleration",
    "swerving": "swerve",
    "weaving": "weave",
    "side_slip": "skid",
    "severe_jerk": "lurch",
    "lead_braking": "braking vehicle ahead",
    "lead_close": "short gap ahead",
    "lead_closing": "closing gap ahead",
    "cut_in": "cut-in",
    "congestion": "traffic queue",
    "pedestrian_crossing": "crossing pedestrian",
    "weather": "bad weather",
}


def noun(name: str) -> str:
    """For a maneuver or a factor."""
    return NOUNS.get(name) or words(name)


def title(event: dict[str, Any]) -> str:
    kind = event["kind"]
    if kind == "warning":
        return f"Collision warning: {event['evidence']['label']}"
    return (noun(event["name"]) if kind in ("explanation", "micro_event") else KINDS[kind].noun).capitalize()
