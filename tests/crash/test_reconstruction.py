import math

import numpy as np
import pytest
import ricsac

from roadwitness.casework import RULE, SHIPPED
from roadwitness.casework.documents import read_rule
from roadwitness.crash.estimate import Estimate
from roadwitness.errors import InputError

FRONT, LEFT = {"side": "front", "crush": "20 cm"}, {"side": "left", "crush": "25 cm"}


def shares(result):
    return [figures.fault_pct.value for figures in result.vehicles]


def test_the_papers_example_gives_its_shares_and_an_ees_that_momentum_allows(answer):
    result = answer((SHIPPED / "equal_arm_junction.yaml").read_text())
    assert shares(result) == [20, 80]
    assert [figure.value for figure in result.networks["fault"].feed_forward] == pytest.approx([20, 80], abs=0.5)
    # The common centre of gravity keeps half of the energy, so the paper's 19 km/h for each is out of reach.
    assert 10 < math.sqrt(np.mean([figures.ees_kmh.value**2 for figures in result.vehicles])) < 20 / math.sqrt(2)


def test_crush_alone_leaves_the_speeds_open_and_says_what_would_fix_them(answer):
    result = answer(FRONT, LEFT)
    assert [figures.speed_kmh for figures in result.vehicles] == [None, None]
    assert all(fact in result.notes[0] for fact in ("one speed", "runout_distance", "runout_direction"))


@pytest.mark.parametrize(
    "facts",
    [
        ("ees_kmh", "ees_kmh speed_kmh"),
        ("delta_v_kmh speed_kmh", "direction_after_deg"),
        ("runout_m direction_after_deg", "runout_m direction_after_deg"),
        ("ees_kmh runout_m", "ees_kmh runout_m"),
        ("ees_kmh direction_after_deg", "ees_kmh direction_after_deg"),
    ],
    ids=str,
)
def test_each_extra_fact_recovers_the_speeds_that_led_to_it(answer, facts):
    fields = {"runout_m": "runout_distance_m", "direction_after_deg": "runout_direction_deg"}
    sides = ({"side": "front"}, {"side": "left"})
    forward = answer(sides[0] | {"speed": "55 km/h"}, sides[1] | {"speed": "30 km/h"})
    stated = [
        side | {fields.get(name, name): f"{getattr(figures, name).value:.4f}" for name in names.split()}
        for side, figures, names in zip(sides, forward.vehicles, facts, strict=True)
    ]
    for figures, true_kmh in zip(answer(*stated).vehicles, (55, 30), strict=True):
        assert figures.speed_kmh.value == pytest.approx(true_kmh, rel=0.08)
        assert figures.speed_kmh.low < true_kmh < figures.speed_kmh.high


def test_against_a_standing_vehicle_the_closing_speed_is_the_others_speed(answer):
    moving = answer(FRONT, {"side": "rear", "speed": "parked"}).vehicles[0].speed_kmh.value
    assert moving == pytest.approx(answer(FRONT, {"side": "rear"}).closing_speed_kmh.value, rel=0.03)


def test_directions_of_run_out_in_a_straight_line_fix_no_speed(answer):
    result = answer(FRONT | {"runout_direction": 0}, {"side": "rear", "runout_direction": 0})
    assert (result.basis, result.vehicles[0].speed_kmh) == ("severity", None)


def test_a_reversing_car_strikes_with_its_rear(answer):
    backing = {"side": "rear", "speed": "10 km/h", "reversing": "yes"}
    result = answer(backing, {"side": "front", "speed": 0}, restitution=0)
    assert result.vehicles[1].delta_v_kmh.value == pytest.approx(5)


def test_every_result_lies_in_its_interval_and_a_vaguer_input_widens_it(answer):
    sure, vague = (answer(FRONT | {"speed": speed}, LEFT | {"speed": 0}) for speed in ("50 +- 1 km/h", "50 km/h ± 40%"))
    figures = [figure for own in sure.vehicles for figure in own if figure] + [sure.closing_speed_kmh]
    assert all(type(figure) is Estimate and figure.low <= figure.value <= figure.high for figure in figures)
    assert vague.vehicles[0].speed_kmh == pytest.approx((50, 30, 70), abs=2)
    assert np.ptp(vague.closing_speed_kmh) > 3 * np.ptp(sure.closing_speed_kmh)


@pytest.mark.parametrize("fact", [{"speed": "160 km/h"}, {"delta_v": "3 km/h"}])
def test_facts_that_disagree_are_pointed_out(answer, fact):
    second = LEFT | ({"speed": 0} if "speed" in fact else {})
    assert "the damage cannot be squared" in answer(FRONT | fact, second).warnings[0]
    assert not answer(FRONT, second).warnings


def test_plain_crash3_gives_the_published_energies(shared):
    assert (np.abs(ricsac.energy_ratios() - 1) <= 0.02).sum() == 23


def test_the_staged_collisions_are_met_with_one_left_out(shared):
    data = ricsac.read_ricsac()
    found, guess = ricsac.damage_left_out(data), ricsac.constant_left_out(data.truth_m_s)
    assert found.error <= 0.25
    assert found.covered >= 18
    assert found.width_m_s < guess.width_m_s
    assert ricsac.speeds_left_out(data).error <= 0.15


@pytest.mark.parametrize(("speed", "expected"), [(25, [23, 77]), (10, [14, 86]), (42.5, [33.5, 66.5]), (170, [100, 0])])
def test_each_5_kmh_moves_3_points_to_the_faster_vehicle(answer, speed, expected):
    first, second = {"side": "front", "speed_kmh": speed, "role": "has priority"}, {"side": "right", "speed_kmh": 20}
    result = answer(first, second, situation="Equal-arm junction")
    assert shares(result) == expected
    steps = [step.shares_pct for step in result.fault.steps]
    assert (steps[0], list(steps[-1]), {sum(step) for step in steps}) == ((20, 80), expected, {100})


@pytest.mark.parametrize(
    ("situation", "first", "expected"),
    [
        ("lane_change", {"role": "keeps_lane"}, 20),
        ("turning", {"role": "turns"}, 75),
        ("red_light", {"light": "red"}, 100),
    ],
)
def test_without_speeds_a_situation_gives_its_base_shares_and_says_so(answer, situation, first, expected):
    result = answer(FRONT | first, LEFT, situation=situation)
    assert shares(result) == [expected, 100 - expected]
    assert "not both known" in result.fault.steps[-1].text


def test_in_a_rear_end_collision_the_damage_tells_who_followed_and_how_much_faster(answer):
    result = answer({"side": "rear"}, {"side": "front", "ees": "5 km/h"}, situation="rear_end")
    assert shares(result)[1] == pytest.approx(90 + 3 / 5 * result.closing_speed_kmh.value, abs=0.1)


def test_a_users_rule_replaces_the_shipped_one_and_silences_the_network(answer, tmp_path):
    (path := tmp_path / "rule.yaml").write_text(RULE.read_text().replace("per_speed: 5 km/h", "per_speed: 10 mph"))
    first, second = {"side": "front", "speed": "30 mph", "role": "gives_way"}, {"side": "left", "speed": "10 mph"}
    result = answer(first, second, situation="equal_arm_junction", rule=read_rule(path))
    assert shares(result) == [86, 14]
    assert "another situation or rule" in result.networks["fault"].withheld


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("share: 25", "share: 30", "roles: turning needs two, whose shares sum to 100"),
        ("points: 3\n", "", "points: it is missing"),
        ("per_speed: 5 km/h", "per_speed: 5", "per_speed: '5' needs a unit"),
        ("side: front", "side: nose", "side: 'nose' is none of"),
        ("format_version: 1", "format_version: 2", "format_version: '2' is not 1"),
    ],
)
def test_a_faulty_rule_is_refused_by_field(tmp_path, old, new, message):
    (path := tmp_path / "rule.yaml").write_text(RULE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_rule(path)
