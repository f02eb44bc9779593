"""The targets of benchmarks/lights.py."""

import lights
import pytest

from roadwitness.perception.lights import COLOURS

pytestmark = pytest.mark.usefixtures("shared")


def test_real_traffic_lights_are_read_and_red_is_never_green():
    read = lights.colours_read()
    assert sum(read[colour, colour] for colour in COLOURS) >= 0.98 * read.total()
    assert read["red", "green"] == 0


def test_the_lead_car_and_not_the_truck_beside_it_is_the_lead_and_its_brake_lights_are_lit():
    frames, _, lit = lights.lead_car()
    assert lit >= frames - 4  # A track is believed after a quarter of a second.


def test_parked_cars_are_not_braking_and_shop_signs_are_no_traffic_light():
    counts = lights.unlit(lights.UNLIT_DRIVES[-1])
    assert (counts["braking"], counts["governed"]) == (0, 0)
    assert min(counts["vehicles"], counts["lights"]) > 20
