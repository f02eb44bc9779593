"""Boxes on a frame."""

import numpy as np
import pytest
from helpers import run_stages, track, tracks

from roadwitness.graph import topics
from roadwitness.risk.stage import RiskParams, RiskStage
from roadwitness.views.annotate import annotate


def annotated(pixels, x_m, y_m, **options):
    frames = [tracks(n / 10, track(x_m + 9 - n, y_m)) for n in range(10)]
    risks = run_stages([RiskStage(RiskParams())], [(topics.TRACKS, frame) for frame in frames])[topics.RISKS]
    return annotate(pixels, frames[-1], risks[-1], **options)


@pytest.mark.parametrize("shape", [(352, 960), (352, 960, 3)])
def test_a_car_in_the_way_is_red_one_beside_the_road_green_and_the_frame_is_untouched(shape):
    pixels = np.zeros(shape, np.uint8)
    (_, green, red), (_, safe_green, safe_red) = (annotated(pixels, 12, y_m)[150, 425] for y_m in (0, 8))
    assert red > green
    assert safe_green > safe_red
    assert not pixels.any()


def test_a_box_shrinks_with_its_picture():
    image = annotated(np.zeros((352, 960), np.uint8), 12, 8, within=(480, 480))
    assert image.shape == (176, 480, 3)
    assert np.flatnonzero(image[65].any(axis=1)).tolist() == [200, 225]
