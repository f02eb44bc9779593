"""Dense disparity on the KITTI 2015 stereo pairs beside OpenCV's semi-global matching, as a Markdown table.

python benchmarks/disparity.py

D1 is the share of labelled pixels that are off by more than 3 px and 5%; an unknown pixel counts as wrong.
The times are on one thread, and need an otherwise idle machine.
"""

import time
from functools import partial

import cv2
import numpy as np
from measure import SHARED, heading, row

from roadwitness.perception.depth.stereo import dense_disparity

FOLDER = SHARED / "data/kitti-stereo-2015"
REPEATS = 3


def sgbm(left: np.ndarray, right: np.ndarray, shrink: int) -> np.ndarray:
    """With the peers' settings."""
    matcher = cv2.StereoSGBM.create(0, 128 // shrink, 5, P1=200, P2=800, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    sixteenths = matcher.compute(*(cv2.pyrDown(image) if shrink == 2 else image for image in (left, right)))
    return cv2.resize(sixteenths * np.float32(shrink / 16), left.shape[::-1], interpolation=cv2.INTER_NEAREST)


METHODS = {
    "SGBM, full resolution": partial(sgbm, shrink=1),
    "SGBM, half resolution": partial(sgbm, shrink=2),
    "roadwitness": dense_disparity,
}


def main() -> None:
    cv2.setNumThreads(1)
    paths = sorted((FOLDER / "disp_noc_0").iterdir())
    truths = [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) / 256 for path in paths]
    pairs = [
        [cv2.imread(str(FOLDER / side / path.name), cv2.IMREAD_GRAYSCALE) for side in ("image_2", "image_3")]
        for path in paths
    ]
    true_px = np.concatenate([truth[truth > 0] for truth in truths])
    heading(f"Method, {len(pairs)} pairs", "D1, %", "Of which unknown, %", "ms a pair")
    for name, method in METHODS.items():
        seconds = []
        for _ in range(REPEATS):
            started = time.perf_counter()
            found = [method(*pair) for pair in pairs]
            seconds.append((time.perf_counter() - started) / len(pairs))
        found_px = np.concatenate([pixels[truth > 0] for pixels, truth in zip(found, truths, strict=True)])
        wrong = (found_px < 0) | (np.abs(found_px - true_px) > np.maximum(3, 0.05 * true_px))
        row(
            name,
            *(
                f"{figure:.1f}"
                for figure in (100 * wrong.mean(), 100 * np.mean(found_px < 0), 1000 * np.median(seconds))
            ),
        )


if __name__ == "__main__":
    main()
