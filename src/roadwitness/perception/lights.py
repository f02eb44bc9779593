"""The colour of a traffic light, and whether a vehicle's brake lights are lit."""

import cv2
import numpy as np

from roadwitness.values import Array
from roadwitness.values.objects import VEHICLES, Detection, View

COLOURS = ("red", "yellow", "green")
LIGHT_SIZE = (12, 24)
_hue_deg = np.arange(256) * 2
HUE_IS = np.array([(_hue_deg < 16) | (_hue_deg > 305), (_hue_deg >= 16) & (_hue_deg < 75), abs(_hue_deg - 150) < 42])
# In an upright housing each colour has its third; a lamp of that hue elsewhere is probably background.
_rows = np.linspace(0, 1, LIGHT_SIZE[1])
UPRIGHT_WEIGHT = 0.1 + np.exp(-0.5 * ((_rows - np.array([[0.22], [0.5], [0.78]])) / 0.17) ** 2)
MIN_GLOW = 0.015
MIN_MARGIN = 1.5

REAR_SIZE = (48, 40)
MIN_REAR_PX = 22


def read_lamp(pixels: Array, item: Detection, view: View) -> str:
    left, top, right, bottom = map(round, item.box)
    crop = pixels[top:bottom, left:right]
    if pixels.ndim == 2 or not crop.size:
        return "unknown"
    if item.label == "traffic_light":
        return light_colour(crop)
    if item.label in VEHICLES and min(crop.shape[:2]) >= MIN_REAR_PX:
        return brake_lights(crop, night=view.lighting != "day")
    return "unknown"


def light_colour(crop: Array) -> str:
    """Red, yellow or green when one of them clearly outshines the others in a BGR crop, else unknown."""
    height, width = crop.shape[:2]
    upright = height > 1.2 * width
    inner = crop[:, width // 6 : width - width // 6] if upright else crop
    small = cv2.resize(inner, LIGHT_SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
    cast = np.median(small.reshape(-1, 3), axis=0)
    balanced = np.clip(small - np.clip(cast - cast.mean(), -15, 15), 0, 255).astype(np.uint8)
    hue, saturation, value = cv2.split(cv2.cvtColor(balanced, cv2.COLOR_BGR2HSV))
    glow = saturation / 255 * (value / 255) ** 2
    evidence = HUE_IS[:, hue] * glow * (UPRIGHT_WEIGHT[:, :, None] if upright else 1.0)
    scores = np.sort(evidence.reshape(3, -1), axis=1)[:, -6:].mean(axis=1)
    second, best = np.sort(scores)[1:]
    return COLOURS[int(scores.argmax())] if best > max(MIN_GLOW, MIN_MARGIN * second) else "unknown"


def brake_lights(crop: Array, *, night: bool) -> str:
    """Braking when a lamp glows at each side of a vehicle's rear, and is not just more of its paint.

    At night tail lamps glow as well, so the high centre lamp has to be lit too.
    """
    blue, green, red = cv2.split(cv2.resize(crop, REAR_SIZE).astype(np.int16))
    glowing = (red > 190) & (red - blue > 90) & (red - green > 60)
    band = glowing[10:30]
    left, middle, right = band[:, :14].sum(), band[:, 17:31].sum(), band[:, 34:].sum()
    if ((red - green > 50) & (red - blue > 50)).mean() > 0.25:
        return "unknown"
    if min(left, right) < 2 or middle > min(left, right):
        return "unlit"
    return "braking" if not night or glowing[:18, 17:31].any() else "unknown"
