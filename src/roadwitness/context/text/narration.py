"""The sentences for a calm window and for a change of score."""

import math
from collections import Counter
from itertools import pairwise

from roadwitness.context.text.words import BLIND, ahead, counted, kmh, listed, one, sentence
from roadwitness.values.driving import Neighbour, Window

STANDING_M_S = 0.5
STEADY_M_S = 1.4
BEND_RAD, TURN_RAD = math.radians(15), math.radians(55)
MAX_GROUPS = 4
TERMS = {
    "abrupt_stop": "hard braking",
    "harsh_acceleration": "hard acceleration",
    "sharp_turn": "a sharp turn",
    "swerving": "a swerve",
    "weaving": "weaving",
    "side_slip": "a skid",
    "severe_jerk": "a lurch",
    "lead_close": "following closely",
    "collision_risk": "a risk of collision",
}
VULNERABLE = ("pedestrian", "cyclist", "animal")


def _driving(window: Window) -> str:
    start, end, turn = window.start_speed_m_s, window.end_speed_m_s, window.turn_rad
    if math.isnan(start):
        text = "drove at an unknown speed" if abs(turn) > BEND_RAD else "the speed was unknown"
    elif window.highest_speed_m_s < STANDING_M_S:
        text = "stood still"
    elif window.highest_speed_m_s - window.lowest_speed_m_s > abs(end - start) + 2 * STEADY_M_S:
        text = f"drove at between {3.6 * window.lowest_speed_m_s:.0f} and {kmh(window.highest_speed_m_s)}"
    elif max(start, end) < STANDING_M_S:
        text = "crept forward"
    elif end < STANDING_M_S:
        text = f"came to a stop from {kmh(start)}"
    elif start < STANDING_M_S:
        text = f"moved off and reached {kmh(end)}"
    elif abs(end - start) < STEADY_M_S:
        text = f"drove at about {kmh((start + end) / 2)}"
    else:
        text = f"{'sped up' if end > start else 'slowed'} from {3.6 * start:.0f} to {kmh(end)}"
    if abs(turn) > BEND_RAD:
        side = "left" if turn > 0 else "right"
        text += f" through a {side} turn" if abs(turn) > TURN_RAD else f" through a bend to the {side}"
    return text


def _group(role: str, label: str, members: list[Neighbour]) -> str:
    if role == "stationary" and label not in VULNERABLE:
        return counted(len(members), f"stationary {label}")
    if role == "oncoming":
        return counted(len(members), f"oncoming {label}")
    crossing = " crossing" if role == "crossing" else ""
    if len(members) == 1 and (role == "ahead" or label in VULNERABLE or crossing):
        return f"{one(label)}{crossing} {ahead(members[0].gap_m) if members[0].gap_m >= 1 else 'alongside'}"
    return f"{counted(len(members), label)}{crossing or (' ahead' if role == 'ahead' else ' nearby')}"


def _company(neighbours: list[Neighbour]) -> list[str]:
    """Groups of the same kind and role, people first."""

    def key(neighbour: Neighbour) -> tuple[str, str]:
        plain = neighbour.label in VULNERABLE and neighbour.role != "crossing"
        return "nearby" if plain else neighbour.role, neighbour.label

    groups = sorted(Counter(map(key, neighbours)), key=lambda group: (group[1] not in VULNERABLE, group[0] == "nearby"))
    phrases = [_group(*group, [n for n in neighbours if key(n) == group]) for group in groups[:MAX_GROUPS]]
    return [
        phrase.removesuffix(" nearby") if following.endswith(" nearby") else phrase
        for phrase, following in pairwise([*phrases, ""])
    ]


def narration(window: Window) -> str:
    text = _driving(window)
    if window.camera in BLIND:
        return sentence(f"{text}; {BLIND[window.camera]}")
    lead = next((neighbour for neighbour in window.neighbours if neighbour.role == "lead"), None)
    seen = _company([neighbour for neighbour in window.neighbours if neighbour.role != "lead"])
    if window.traffic_light != "unknown":
        seen.insert(0, f"a {window.traffic_light} light in view")
    if lead:
        text += "; the vehicle was" if text.endswith("unknown") else ","
        text += f" {max(lead.gap_m, 1):.0f} m behind {one(lead.label)}"
    if seen or not lead:
        text += f", with {listed(seen) if seen else 'no one seen nearby'}"
    return sentence(text)


def score_change(window: Window) -> str:
    verb = "fell" if window.change == "worse" else "rose"
    text = f"the driving score {verb} to {window.score:.1f} from an average of {window.earlier_mean:.1f}"
    costs = [f"{term.points:.1f} off for {TERMS[term.name]}" for term in window.terms]
    return sentence(f"{text}, with {listed(costs) if costs else 'nothing taken off'}")
