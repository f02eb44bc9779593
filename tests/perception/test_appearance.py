import cv2
import numpy as np
import pytest

from roadwitness.perception.lights import COLOURS, brake_lights, light_colour, read_lamp
from roadwitness.perception.visibility import assess_view
from roadwitness.simulator.render import Renderer
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import Actor, Scenario, Script, SpeedChange
from roadwitness.simulator.sightings import true_boxes
from roadwitness.simulator.world import World
from roadwitness.values.objects import Detection, View


def picture(actor, time_s=1.0):
    """The rendered image, and the actor's part of it."""
    world = World(Scenario("still", 2, Script(), (actor,)), np.random.default_rng(0))
    image = Renderer(world, Rig(), 0).render(time_s)
    left, top, right, bottom = np.rint(true_boxes(world, Rig(), time_s)[0][0]).astype(int)
    return image, image[top:bottom, left:right]


@pytest.mark.parametrize("colour", [*COLOURS, "unknown"])
@pytest.mark.parametrize("turns", [0, 1, 3])
def test_a_light_is_read_upright_and_on_its_side(colour, turns):
    _, crop = picture(Actor("traffic_light", Script(18, -2), phases=((0, colour),)))
    assert light_colour(np.ascontiguousarray(np.rot90(crop, turns))) == colour


def test_colour_fringes_on_an_unlit_housing_are_no_lamp():
    crop = np.full((48, 24, 3), 245, np.uint8)
    for row in (8, 24, 40):
        cv2.circle(crop, (12, row), 7, (25, 25, 25), -1)
    crop[..., 2] = np.roll(crop[..., 2], (2, 2), (0, 1))
    assert light_colour(crop) == "unknown"


def test_a_grey_camera_knows_no_colours():
    light = Detection("traffic_light", 0.9, (0, 0, 10, 30))
    assert read_lamp(np.full((40, 40), 200, np.uint8), light, View("clear", "day")) == "unknown"


@pytest.mark.parametrize(
    ("paint", "rate_m_s2", "expected"),
    [((140, 90, 50), 3.0, "braking"), ((140, 90, 50), 0.0, "unlit"), ((30, 30, 230), 0.0, "unknown")],
)
def test_brake_lights_are_told_from_unlit_lamps_and_red_paint(paint, rate_m_s2, expected):
    _, crop = picture(Actor("car", Script(8, 0, 6, (SpeedChange(0, 0, rate_m_s2),)), colour=paint))
    assert brake_lights(crop, night=False) == expected


@pytest.mark.parametrize(
    ("spoil", "state", "lighting"),
    [
        (lambda image: image, "clear", "day"),
        (lambda image: image * 0.25, "clear", "night"),
        (lambda image: image * 0.05, "dark", "unknown"),
        (lambda image: image * 0.35 + 130, "hazy", "day"),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 60), "blocked", "unknown"),
    ],
)
def test_the_view_is_judged_from_a_real_frame(kitti_drive, spoil, state, lighting):
    view = assess_view(spoil(cv2.imread(str(kitti_drive("0009") / "image_02/data/0000000020.jpg"))).astype(np.uint8))
    assert (view.state, view.lighting) == (state, lighting)


def test_weather_is_unknown_unless_the_sky_is_blue():
    image, _ = picture(Actor("car", Script(30)))
    assert assess_view(image).weather == "clear"
    assert assess_view(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)).weather == "unknown"
