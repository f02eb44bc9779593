import math
import re
from dataclasses import replace

import pytest

from roadwitness.context.causes import RELEVANCE, is_forcing
from roadwitness.context.text.explanations import explanation
from roadwitness.context.text.guidelines import Guidelines
from roadwitness.context.text.narration import narration
from roadwitness.training import guidelines
from roadwitness.values.driving import FACTORS, Cause, Factor, Maneuver, Neighbour, Window

STOP = Maneuver(0, "abrupt_stop", 0, 0, 5.12, "m/s²", 1.6, "", "imu", 10, 0)
WINDOW = Window(0, 0, 5, (), 5, "", True, "clear", 10, 10, 10, 10, 0, "unknown", (), ())
DETAILS = {"weather": "rain", "low_visibility": "night", "road_type": "highway"}


def factor(name, track_id=-1, detail="car", distance_m=9.2, accel_m_s2=-3.0):
    return Factor(name, 1, 0, "camera", track_id, DETAILS.get(name, detail), distance_m, 4.0, accel_m_s2)


def text(attribution, *factors, camera="clear", maneuver=STOP):
    return explanation(Cause(0, maneuver, attribution, camera, factors, (0, 0)))


def test_the_sentence_gives_the_measured_numbers():
    assert text("surroundings", factor("pedestrian_crossing", 1)) == (
        "Braked hard (5.1 m/s²) because a pedestrian was crossing 9 m ahead."
    )


def test_one_vehicle_gets_one_clause_and_conditions_their_own_sentence():
    factors = (
        factor("red_light", distance_m=30),
        factor("lead_braking", 1),
        factor("lead_closing", 1),
        factor("weather"),
    )
    assert text("surroundings", *factors) == (
        "Braked hard (5.1 m/s²) because the traffic light 30 m ahead was red and the car 9 m ahead was braking "
        "(3.0 m/s²). At the time, it was raining."
    )


def test_brake_lights_alone_claim_no_deceleration():
    assert text("surroundings", factor("lead_braking", 1, accel_m_s2=math.nan)).endswith("showed its brake lights.")


def test_no_cause_and_no_view_are_said_differently():
    assert text("no_cause_seen") == "Braked hard (5.1 m/s²), with no cause seen ahead."
    assert (
        text("unknown", camera="blocked")
        == "Braked hard (5.1 m/s²); the cause is unknown because the camera was blocked."
    )


@pytest.mark.parametrize(("maneuver", "name"), [(m, name) for m, table in RELEVANCE.items() for name in table])
def test_every_possible_factor_reads_as_a_sentence(maneuver, name):
    attribution = "surroundings" if is_forcing(maneuver, name) else "no_cause_seen"
    said = text(attribution, factor(name), maneuver=replace(STOP, name=maneuver))
    assert re.fullmatch(
        r"[A-Z][a-z ]+ \(5\.1 m/s²\)( because |, with no cause seen ahead\. At the time, )\w.+[a-z)]\.", said
    )
    assert not re.search(r"_|nan|None|  ", said)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"lowest_speed_m_s": 2.5}, "Drove at between 9 and 36 km/h, with no one seen nearby."),
        ({}, "Drove at about 36 km/h, with no one seen nearby."),
        ({"end_speed_m_s": 0, "traffic_light": "red"}, "Came to a stop from 36 km/h, with a red light in view."),
        (
            {"end_speed_m_s": 5, "turn_rad": 1.5, "camera": "dark"},
            "Slowed from 36 to 18 km/h through a left turn; the picture was too dark.",
        ),
        (
            {
                "neighbours": (
                    Neighbour(1, "truck", "lead", 20, 0),
                    *[Neighbour(2, "bus", "oncoming", 9, 20)] * 2,
                    Neighbour(3, "animal", "crossing", 30, 9),
                )
            },
            "Drove at about 36 km/h, 20 m behind a truck, with an animal crossing 30 m ahead and two oncoming buses.",
        ),
    ],
)
def test_a_calm_window_gets_one_line(changes, expected):
    assert narration(replace(WINDOW, **changes)) == expected


def test_each_factor_has_a_guideline_of_its_own():
    chosen = {name: Guidelines.read().best([factor(name), factor("abrupt_stop")]) for name in FACTORS}
    assert len(set(chosen.values())) == len(FACTORS)
    assert "pedestrian who is crossing" in chosen["pedestrian_crossing"]
    assert "two seconds" in chosen["lead_close"]


def test_the_shipped_table_is_the_tf_idf_of_the_corpus():
    assert Guidelines.read() == guidelines.fit()
