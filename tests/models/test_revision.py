import cv2
import numpy as np

from roadwitness.models.recipe import REVISION
from roadwitness.simulator.stills import FAMILIES, rendered_stills

# For each revision, the mean grey of each quarter of the first stills. A hash would differ between OpenCV's versions.
STILLS = {
    1: "109.2 98.6 50.9 56.0 89.3 78.8 60.8 61.8 159.4 170.1 122.0 151.5 "
    "124.7 116.2 77.3 79.0 229.7 214.0 212.1 207.4 159.6 158.6 141.4 135.4",
}


def test_a_change_to_the_int8_calibration_frames_raises_the_revision_so_that_cached_models_are_made_again():
    stills = rendered_stills(320, 96, len(FAMILIES))
    means = np.ravel([cv2.resize(still.mean(axis=2), (2, 2), interpolation=cv2.INTER_AREA) for still in stills])
    pinned = np.array(STILLS[max(known for known in STILLS if known <= REVISION)].split(), float)
    now = " ".join(f"{mean:.1f}" for mean in means)
    assert np.abs(means - pinned).max() < 0.15, f"Raise REVISION in models/recipe.py, and add it here with: {now}"
