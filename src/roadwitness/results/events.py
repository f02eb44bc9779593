"""Events as the objects of events.jsonl."""

import math
from dataclasses import asdict
from typing import Any

from roadwitness.crash.recorded import sentence
from roadwitness.graph import topics
from roadwitness.graph.topics import Topic
from roadwitness.values import SECOND_NS
from roadwitness.values.crash import Impact
from roadwitness.values.driving import NO_TRACK, Explanation, Factor, Maneuver, Narration, Window
from roadwitness.values.fleet import DrivingMinute
from roadwitness.values.objects import CollisionWarning

EVENT_TOPICS: tuple[Topic[Any], ...] = (
    topics.MANEUVERS,
    topics.ROAD_BUMPS,
    topics.WARNINGS,
    topics.IMPACTS,
    topics.MINUTES,
    topics.EXPLANATIONS,
    topics.WINDOWS,
    topics.NARRATION,
    topics.SCORE_CHANGES,
)
Event = dict[str, Any]


def plain(value: Any) -> Any:
    """With floats rounded to three places, and NaN as null."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return round(value, 3) if math.isfinite(value) else None
    return value


def _fields(value: Any, names: str) -> Event:
    return {name: getattr(value, name) for name in names.split()}


class Events:
    def __init__(self, start_ns: int) -> None:
        self._start_ns = start_ns

    def seconds(self, stamp_ns: int) -> float:
        return (stamp_ns - self._start_ns) / SECOND_NS

    def describe(self, topic: Topic[Any], value: Any) -> Event | None:
        """None for the start of a warning, which is written once, when its end is known."""
        if isinstance(value, Maneuver):
            event = self._head(
                "maneuver" if topic is topics.MANEUVERS else "micro_event", value.name, value.start_ns, value.end_ns
            )
            event |= _fields(value, "peak unit direction source speed_before_m_s speed_after_m_s")
        elif isinstance(value, CollisionWarning):
            if value.active:
                return None
            event = self._head("warning", "collision", value.start_ns, value.stamp_ns) | _fields(
                value, "text peak_probability"
            )
            event["evidence"] = _fields(value.track, "track_id label box source") | _fields(
                value.risk, "collision_probability ttc_s gap_m closing_speed_m_s path_offset_m intention table"
            )
        elif isinstance(value, DrivingMinute):
            event = self._head("minute", value.label, value.start_ns, value.end_ns) | _fields(value, "abnormality text")
        elif isinstance(value, Impact):
            event = self._head("impact", "impact", value.start_ns, value.end_ns) | {
                "text": sentence(value),
                "delta_v_kmh": 3.6 * value.delta_v_m_s,
            }
            event |= _fields(value, "direction_rad peak_m_s2 clipped cut_short sample_rate_hz speeds_m_s traffic_light")
            others = (_fields(track, "track_id label x_m y_m heading_rad") for track in value.other)
            event["other"] = next((other | {"speed_m_s": value.other_speed_m_s} for other in others), None)
        elif isinstance(value, Explanation):
            cause, maneuver = value.cause, value.cause.maneuver
            event = self._head("explanation", maneuver.name, maneuver.start_ns, maneuver.end_ns) | _fields(
                value, "text guideline"
            )
            event |= _fields(cause, "attribution camera som_cell") | {"factors": list(map(self._factor, cause.factors))}
        elif isinstance(value, Window):
            event = self._head("score", "window", value.start_ns, value.stamp_ns)
            event |= {"score": value.score, "terms": list(map(asdict, value.terms))}
        else:
            event = self._narration(topic, value)
        return plain(event)

    def _head(self, kind: str, name: str, start_ns: int, end_ns: int) -> Event:
        return {"kind": kind, "name": name, "start_s": self.seconds(start_ns), "end_s": self.seconds(end_ns)}

    def _narration(self, topic: Topic[Any], value: Narration) -> Event:
        window = value.window
        if topic is topics.NARRATION:
            return self._head("narration", "calm", window.start_ns, window.stamp_ns) | {"text": value.text}
        event = self._head("score_change", window.change, window.start_ns, window.stamp_ns) | {"text": value.text}
        return event | _fields(window, "score earlier_mean") | {"factors": list(map(self._factor, window.factors))}

    def _factor(self, factor: Factor) -> Event:
        evidence: Event = {"time_s": self.seconds(factor.seen_ns)}
        evidence |= plain(_fields(factor, "signal strength detail distance_m speed_m_s accel_m_s2"))
        if factor.track_id != NO_TRACK:
            evidence |= _fields(factor, "track_id brake_lights" if factor.brake_lights else "track_id")
        return {
            "name": factor.name,
            "weight": factor.weight,
            "evidence": {k: v for k, v in evidence.items() if v not in (None, "")},
        }
