"""The colour of a traffic light, and whether a vehicle's brake lights are lit."""

import cv2
import numpy as np

from roadwitness.values import Array
from roadwitness.values.objects import VEHICLES, Detection, View

COLOURS = ("red", "yellow", "green")
LIGHT_SIZE = (12, 24)
_hue_deg = np.arange(256) * 2
HUE_IS = np.array([(_hue_deg < 40) | (_hue_deg > 300), (_hue_deg >= 14) & (_hue_deg < 75), abs(_hue_deg - 152) < 44])
# An overexposed red lamp looks orange. So do foliage, sunlight and many housings, so orange has to glow more.
HUE_FLOOR = np.array([HUE_IS[1] * 0.12, HUE_IS[1] * 0.02, HUE_IS[1] * 0.0])
ACROSS_WEIGHT = np.exp(-0.5 * (np.linspace(-1, 1, LIGHT_SIZE[0]) / 0.5) ** 2)
# For each colour: the rows of its lamp, and the rows in which that hue cannot be the lamp.
OWN_ROWS = (np.r_[1:10], np.r_[8:16], np.r_[14:23])
OTHER_ROWS = (np.r_[13:24], np.r_[0:6, 18:24], np.r_[0:11])
BRIGHTEST_PIXELS = 5
MIN_GLOW = 0.008
MIN_LAMP_LEVEL = 80
MAX_LAMP_SHARE = 0.25
MIN_MARGIN = 1.5
# From blue, green and red to how red, yellow and green a pixel is.
TINTS = np.array([(0, -1, 1), (-1, 0.5, 0.5), (0, 1, -1)], np.float32)
LAMP_OVER_FRINGES = 3.2

REAR_SIZE = (96, 64)
MIN_LAMP_PIXELS, MAX_ROW_OFFSET = 4, 9
LAMP_OVER_BODY, SATURATED_LEVEL = 110, 240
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
    """Red, yellow or green when that colour glows in its own third of the housing and not in the rest."""
    if crop.shape[1] <= 1.3 * crop.shape[0]:
        return _upright_colour(crop)
    # A light that lies on its side has red on the left in some countries, and on the right in others.
    readings = {
        _upright_colour(cv2.rotate(crop, turn)) for turn in (cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_90_COUNTERCLOCKWISE)
    }
    readings.discard("unknown")
    return readings.pop() if len(readings) == 1 else "unknown"


def _upright_colour(crop: Array) -> str:
    small = cv2.resize(crop, LIGHT_SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
    cast = np.median(small[:, 2:-2].reshape(-1, 3), axis=0)
    balanced = np.clip(small - np.clip(cast - cast.mean(), -15, 15), 0, 255).astype(np.uint8)
    hue, saturation, value = cv2.split(cv2.cvtColor(balanced, cv2.COLOR_BGR2HSV))
    glow = HUE_IS[:, hue] * np.maximum(saturation / 255 * (value / 255) ** 2 - HUE_FLOOR[:, hue], 0) * ACROSS_WEIGHT
    glow *= value > MIN_LAMP_LEVEL
    if (orange := HUE_IS[1, hue] & (saturation > 70)).mean() > MAX_LAMP_SHARE:  # Paint, not a lamp.
        glow *= ~orange
    own, other = (
        np.array(
            [np.sort(plane[part], axis=None)[-BRIGHTEST_PIXELS:].mean() for plane, part in zip(glow, rows, strict=True)]
        )
        for rows in (OWN_ROWS, OTHER_ROWS)
    )
    scores = own - other
    second, best = np.sort(scores)[1:]
    colour = int(scores.argmax())
    return COLOURS[colour] if best > max(MIN_GLOW, MIN_MARGIN * second) and _is_lamp(small, colour) else "unknown"


def _is_lamp(small: Array, colour: int) -> bool:
    """A lens fringes every hard edge with colour. A lamp is a patch whose tint stands out from such fringes."""
    tint, rows = small @ TINTS[colour], OWN_ROWS[colour]
    down_the_middle = cv2.blur(tint, (3, 3))[:, 4:8].mean(axis=1)
    lamp = rows[down_the_middle[rows].argmax()]
    elsewhere = tint[2:22, 2:10][abs(np.arange(2, 22) - lamp) > 4]
    return down_the_middle[lamp] - np.median(down_the_middle) > LAMP_OVER_FRINGES * np.abs(np.diff(elsewhere)).mean()


def brake_lights(crop: Array, *, night: bool) -> str:
    """Braking when a lamp glows at each side of a vehicle's rear, and is not just more of its paint.

    Tail lamps glow at night as well, and sunlight makes unlit ones bright. So the high centre lamp has to be lit too,
    unless it is day and the lamps far outshine the body.
    """
    blue, green, red = cv2.split(cv2.resize(crop, REAR_SIZE).astype(np.int16))
    if ((red - green > 50) & (red - blue > 50)).mean() > 0.25:
        return "unknown"
    glowing = (red > 165) & (red - blue > 90) & (red - green > 65)
    left, middle, right = (red[16:56, part][glowing[16:56, part]] for part in np.s_[:28, 34:62, 68:])
    if min(len(left), len(right)) < max(MIN_LAMP_PIXELS, len(middle)):
        return "unlit"
    left_row, right_row = (np.nonzero(glowing[16:56, part])[0].mean() for part in np.s_[:28, 68:])
    if abs(left_row - right_row) > MAX_ROW_OFFSET:  # A pair of lamps is level.
        return "unknown"
    body = np.median(np.maximum(green, blue)[16:56:2, ::4])
    outshines = min(left.max(), right.max()) >= min(body + LAMP_OVER_BODY, SATURATED_LEVEL)
    return "braking" if glowing[:28, 34:62].any() or (outshines and not night) else "unknown"
