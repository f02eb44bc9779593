"""How much an image can show: light, haze, a covered lens, and the little that it tells of the weather."""

import cv2
import numpy as np

from roadwitness.values import Array
from roadwitness.values.objects import View

THUMBNAIL = (96, 48)
DARK_LEVEL = 30
NIGHT_LEVEL = 70
DUSK_LEVEL = 115
MIN_DETAIL = 2.0
HAZE_LEVEL = 85
HAZE_CONTRAST = 110
BLUE_SKY_SHARE = 0.2


def assess_view(pixels: Array) -> View:
    """Levels are 8-bit grey values. Weather is clear under a blue sky; no other kind shows reliably in one image."""
    small = cv2.resize(pixels, THUMBNAIL)
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY) if small.ndim == 3 else small
    levels = np.sort(grey, axis=None, kind="stable")
    darkest, upper, brightest = (int(levels[int(share * levels.size)]) for share in (0.02, 0.9, 0.98))
    if brightest < DARK_LEVEL:
        return View("dark")
    smooth = cv2.blur(grey, (2, 2))
    if np.abs(cv2.Laplacian(smooth, cv2.CV_16S)).mean() < MIN_DETAIL:
        return View("blocked")
    lighting = "night" if upper < NIGHT_LEVEL else "dusk" if upper < DUSK_LEVEL else "day"
    if darkest > HAZE_LEVEL and brightest - darkest < HAZE_CONTRAST:
        return View("hazy", lighting)
    blue_sky = False
    if small.ndim == 3 and lighting == "day":
        sky = cv2.cvtColor(small[: THUMBNAIL[1] // 4], cv2.COLOR_BGR2HSV)
        blue_sky = cv2.inRange(sky, (95, 80, 170), (118, 255, 255)).mean() > 255 * BLUE_SKY_SHARE
    return View("clear", lighting, "clear" if blue_sky else "unknown")
