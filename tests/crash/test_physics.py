import cmath
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roadwitness.crash import crush, damage, impulse
from roadwitness.crash.case import SIDES, Case, Measured, Party, Profile
from roadwitness.crash.crush import Stiffness
from roadwitness.crash.draws import draw
from roadwitness.crash.impulse import Body, Movement, cross, dot
from roadwitness.crash.outcome import find_outcome
from roadwitness.crash.speeds import collide

examples = settings(max_examples=150, deadline=None, derandomize=True, database=None)
between = st.floats


def vectors(longest):
    return st.builds(cmath.rect, between(0, longest), between(-math.pi, math.pi)).map(np.array)


bodies = st.builds(lambda kg, m2, arm: Body(kg, kg * m2, arm), between(80, 4e4), between(0.1, 12), vectors(4))
movements = st.builds(Movement, vectors(50), between(-3, 3))
profiles = st.sampled_from((1, 2, 4, 6)).flatmap(lambda n: st.tuples(*[between(0.01, 1)] * n))


def totals(pair, moves):
    """Momentum, angular momentum about the point of contact, and kinetic energy."""
    return np.sum(
        [
            (kg * v, kg_m2 * spin + kg * cross(-arm, v), (kg * abs(v) ** 2 + kg_m2 * spin**2) / 2)
            for (kg, kg_m2, arm), (v, spin) in zip(pair, moves, strict=True)
        ],
        axis=0,
    )


@examples
@given(st.tuples(bodies, bodies), st.tuples(movements, movements), between(-4, 4), between(0, 3), between(0, 1))
def test_any_collision_keeps_its_momenta_and_loses_the_energy_that_it_reports(pair, before, turn, friction, e):
    normal, approach = np.exp(1j * turn), impulse.approach_m_s(pair, before)
    squeeze = impulse.compression_n_s(pair, approach, normal, friction)
    push = (1 + e) * squeeze
    start, end = totals(pair, before), totals(pair, impulse.after(pair, before, push))
    lost_j = impulse.energy_lost_j(pair, approach, push)
    assert end == pytest.approx(start - (0, 0, lost_j), rel=1e-9, abs=1e-4)
    assert lost_j >= -1e-4
    assert abs(cross(normal, push)) <= friction * dot(normal, push) + 1e-6
    deepest = impulse.approach_m_s(pair, impulse.after(pair, before, squeeze))
    assert dot(deepest, normal) == pytest.approx(min(dot(approach, normal), 0), abs=1e-6)


@st.composite
def cases(choose):
    sides = choose(st.tuples(st.sampled_from(SIDES), st.sampled_from(SIDES)))
    square_deg = 180 + 90 * (SIDES.index(sides[0]) - SIDES.index(sides[1]))
    vehicles = tuple(
        Party("", side, mass=Measured(choose(between(600, 3000))), crush=Profile(choose(profiles))) for side in sides
    )
    return Case("", vehicles, angle=Measured(math.radians(square_deg + choose(between(-60, 60)))))


@examples
@given(cases())
def test_from_damage_alone_the_momenta_cancel_and_the_energy_lost_is_that_of_the_crush(case):
    draws = draw(case, count=20)
    outcome = find_outcome(draws)
    first, second = (car.body.mass_kg * move.velocity_m_s for car, move in zip(draws.cars, outcome.after, strict=True))
    assert first == pytest.approx(-second)
    assert outcome.lost_j == pytest.approx(sum(outcome.absorbed_j), rel=1e-3)


@examples
@given(cases(), between(0, 40), between(0, 40), between(0.01, 5))
def test_no_correction_of_the_impulse_makes_a_collision_gain_energy(case, first_m_s, second_m_s, scale):
    draws = draw(case, count=20)
    found = collide(draws, np.array([[first_m_s], [second_m_s]]), scale)
    start, end = (totals(draws.bodies, moves)[2].real for moves in (found.before, found.after))
    assert start - end == pytest.approx(found.lost_j, abs=1e-4)


@examples
@given(profiles)
def test_crush_energy_is_the_work_of_the_force_over_every_strip(depths_m):
    stiffness, across = Stiffness(5e4, 4e5), np.linspace(0, 1, 4001)
    strips_m = np.interp(across, np.linspace(0, 1, len(depths_m)), depths_m)
    work_j = 1.5 * np.mean((5e4 + 4e5 * strips_m) ** 2 / (2 * 4e5))
    dent = crush.dent(np.array(depths_m))
    assert crush.energy_j(stiffness, 1.5, dent) == pytest.approx(work_j, rel=2e-3)
    assert dent.centre == pytest.approx(np.average(across - 0.5, weights=strips_m), abs=1e-3)


def test_a_straight_rear_end_collision_gives_the_textbooks_delta_v(answer):
    striker, struck = {"side": "front", "speed": "50 km/h"}, {"side": "rear", "speed": "20 km/h", "mass": "2000 kg"}
    result = answer(striker, struck, restitution=0.2)
    assert [v.delta_v_kmh.value for v in result.vehicles] == pytest.approx([1.2 * 30 * 2 / 3, 1.2 * 30 / 3])
    assert [v.speed_after_kmh.value for v in result.vehicles] == pytest.approx([26, 32])
    assert result.closing_speed_kmh.value == pytest.approx(30)
    assert result.energy_lost_kj.value == pytest.approx(2000 / 3 * (30 / 3.6) ** 2 * (1 - 0.2**2) / 2000)


def test_a_blow_behind_the_centre_from_the_left_spins_a_car_anticlockwise_and_pushes_it_right(answer):
    struck = {"side": "left", "speed": 0, "damage_offset": "-1.5 m"}
    figures = answer({"side": "front", "speed": "40 km/h"}, struck).vehicles[1]
    assert figures.yaw_rate_after_deg_s.high < 0
    assert figures.direction_after_deg.value == pytest.approx(90, abs=25)


def test_a_car_with_the_crush_of_its_barrier_test_has_that_tests_speed_as_its_ees(answer):
    """NHTSA test 10146, whose accelerometers gave a delta-v of 65.1 km/h."""
    depths, width = "380 466 511 518 489 370 mm", "1260 mm"
    tested = {"barrier_speed": "57.09 km/h", "barrier_crush": depths, "barrier_width": width}
    car = {"side": "front", "mass": "1719 kg", "crush": depths, "damage_width": width}
    figures = answer(car | tested, {"class": "barrier", "side": "front", "mass": "60 t"}).vehicles[0]
    assert figures.ees_kmh.value == pytest.approx(57.09, rel=1e-3)
    assert figures.delta_v_kmh.value == pytest.approx(65.1, rel=0.06)


def test_one_ees_gives_the_other_by_the_papers_first_equation(answer):
    known, other = {"side": "front", "ees": "30 km/h", "crush": "40 cm"}, {"side": "left", "crush": "10 cm"}
    first, second = answer(known, other | {"class": "truck", "mass": "4 t"}).vehicles
    assert first.ees_kmh.value / second.ees_kmh.value == pytest.approx(math.sqrt(4000 / 1000 * 40 / 10))


def test_a_like_car_whose_crush_was_not_measured_has_the_same_ees(answer):
    first, second = answer({"side": "front", "crush": "30 cm"}, {"side": "front"}).vehicles
    assert (second.ees_kmh.value, second.crush_cm.value) == pytest.approx((first.ees_kmh.value, 30))


def test_balancing_gives_each_vehicle_one_force():
    front, flank = Party("", "front", crush=Profile((0.03,))), Party("", "left", crush=Profile((0.5,)))
    draws = draw(Case("", (front, flank)), count=0)
    plain, balanced = (np.array(damage.energies_j(draws, draws.direction, m)) for m in (damage.CRASH3, damage.METHOD))
    first, second = np.array(damage.forces_n(draws, draws.direction)) * balanced / plain
    assert first == pytest.approx(second)
