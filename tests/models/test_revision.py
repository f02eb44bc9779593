import cv2
import numpy as np

from roadwitness.models.recipe import REVISION
from roadwitness.simulator.stills import FAMILIES, rendered_stills

# For each revision, the mean grey of each quarter of the first stills. A hash would differ between OpenCV's versions.
STILLS = {
    3: "112.0 101.5 50.8 55.4 91.3 81.4 59.3 61.8 163.6 174.8 121.5 149.9 "
    "128.3 118.0 76.4 77.4 233.0 217.1 211.8 208.8 162.7 162.3 140.9 134.8",
}


def test_a_change_to_the_int8_calibration_frames_raises_the_revision_so_that_cached_models_are_made_again():
    stills = rendered_stills(320, 96, len(FAMILIES))
    means = np.ravel([cv2.resize(still.mean(axis=2), (2, 2), interpolation=cv2.INTER_AREA) for still in stills])
    pinned = np.array(STILLS[max(known for known in STILLS if known <= REVISION)].split(), float)
    now = " ".join(f"{mean:.1f}" for mean in means)
    assert np.abs(means - pinned).max() < 0.15, f"Raise REVISION in models/recipe.py, and add it here with: {now}"
