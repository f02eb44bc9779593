"""Whatever the camera saw and the vehicle did, an explanation says nothing that was not observed."""

import re

from helpers import at, run_stages
from hypothesis import given, settings
from hypothesis import strategies as st

from roadwitness.context.stage import Context, ContextParams
from roadwitness.context.text.stage import Explainer
from roadwitness.graph import topics
from roadwitness.graph.params import Params
from roadwitness.values.driving import MANEUVERS, MICRO_EVENTS, NO_TRACK, Factor, Maneuver, Scene
from roadwitness.values.objects import View

STAGES = [Context(ContextParams()), Explainer(Params())]
BLIND = ("absent", "dark", "blocked", "stale")
UNTRACKED = {"weather": "rain", "low_visibility": "night", "road_type": "highway"}
UNTRACKED |= dict.fromkeys(("red_light", "yellow_light", "stop_sign"), "")
LABELS = {"pedestrian": "pedestrian", "pedestrian_crossing": "pedestrian", "cyclist": "cyclist", "heavy_vehicle": "bus"}
# The words that stand for something in a sentence, and the factors that can justify them.
WORDS = {
    "pedestrian": {"pedestrian", "pedestrian_crossing"},
    "crossing": {"pedestrian_crossing"},
    "cyclist": {"cyclist"},
    "bus": {"heavy_vehicle"},
    "car": {"lead_braking", "lead_close", "lead_closing", "cut_in"},
    "braking": {"lead_braking"},
    "closing": {"lead_closing"},
    "moving into": {"cut_in"},
    "queueing": {"congestion"},
    "red": {"red_light"},
    "yellow": {"yellow_light"},
    "stop sign": {"stop_sign"},
    "jolt": {"road_bump"},
    "raining": {"weather"},
    "it was dark": {"low_visibility"},
    "highway": {"road_type"},
}
moments = st.floats(0, 8)
sightings = st.tuples(st.sampled_from(sorted(set(MICRO_EVENTS) - {"road_bump"})), moments, moments, st.floats(0.05, 1))
drives = st.tuples(st.sampled_from(MANEUVERS), st.floats(0.5, 6), st.lists(sightings, max_size=8), st.none() | moments)


def _factor(name, strength, number, stamp_ns):
    track_id, detail = (NO_TRACK, UNTRACKED[name]) if name in UNTRACKED else (number, LABELS.get(name, "car"))
    signal = "setting" if name == "weather" else "camera"
    return Factor(name, strength, stamp_ns, signal, track_id, detail, 10.0 + number, 3.0, -3.0)


def explained(drive, camera=lambda time_s: "clear"):
    """The explanation, and the name, time and track of everything that was observed."""
    name, start_s, seen, bump_s = drive
    felt = [(topics.MANEUVERS, name, start_s, 1.0), *[(topics.ROAD_BUMPS, "road_bump", bump_s, 0.1)] * bool(bump_s)]
    samples = [
        (topic, Maneuver(at(s + span_s + 0.3), kind, at(s), at(s + span_s), 5.0, "m/s²", 1.5, "", "imu", 10, 5))
        for topic, kind, s, span_s in felt
    ]
    observed = {(event.name, event.start_ns, NO_TRACK) for _, event in samples}
    for time_s in (n / 5 for n in range(40) if camera(n / 5) != "absent"):
        factors = tuple(
            _factor(kind, strength, number, at(time_s))
            for number, (kind, from_s, for_s, strength) in enumerate(seen)
            if from_s <= time_s <= from_s + for_s
        )
        observed |= {(factor.name, factor.seen_ns, factor.track_id) for factor in factors}
        samples.append((topics.SCENE, Scene(at(time_s), View(camera(time_s)), "unknown", "unknown", 0.0, (), factors)))
    for stage in STAGES:
        stage.reset()
    (said,) = run_stages(STAGES, sorted(samples, key=lambda sample: sample[1].stamp_ns))[topics.EXPLANATIONS]
    return said, observed


@settings(max_examples=150, deadline=None, derandomize=True)
@given(drives)
def test_each_factor_was_observed_around_the_start_and_the_sentence_names_nothing_else(drive):
    said, observed = explained(drive)
    factors = said.cause.factors
    assert {(factor.name, factor.seen_ns, factor.track_id) for factor in factors} <= observed
    assert all(factor.signal and at(drive[1] - 2.2) <= factor.seen_ns <= at(drive[1] + 0.71) for factor in factors)
    for words, names in WORDS.items():
        assert not re.search(rf"\b{words}\b", said.text) or names & {factor.name for factor in factors}
    assert ("because" in said.text) == (said.cause.attribution == "surroundings")


@settings(max_examples=100, deadline=None, derandomize=True)
@given(drives, st.sampled_from(BLIND), st.floats(1, 7))
def test_a_camera_that_goes_blind_before_the_maneuver_leaves_the_attribution_unknown(drive, state, before_s):
    said, _ = explained(drive, lambda time_s: state if time_s >= drive[1] - before_s else "clear")
    assert said.cause.attribution == "unknown"
    assert "the cause is unknown" in said.text
    assert all(factor.signal != "camera" for factor in said.cause.factors)
