"""Tracks drawn on their image."""

import math

import cv2

from roadwitness.values import Array
from roadwitness.values.objects import Risks, Tracks
from roadwitness.views.markers import risk_colour

FONT = cv2.FONT_HERSHEY_SIMPLEX
ARROWS = {"left": " <", "right": " >"}


def annotate(pixels: Array, tracks: Tracks, risks: Risks) -> Array:
    """A BGR copy with a box for each track, coloured by its risk, the nearest on top."""
    image = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if pixels.ndim == 2 else pixels.copy()
    scale = max(0.4, image.shape[1] / 2600)
    for track, risk in sorted(zip(tracks.objects, risks.objects, strict=True), key=lambda pair: -pair[0].x_m):
        colour = [255 * part for part in risk_colour(risk.collision_probability)[2::-1]]
        left, top, right, bottom = map(round, track.box)
        cv2.rectangle(image, (left, top), (right, bottom), colour, max(1, round(4 * scale)))
        text = track.label + (f" {risk.gap_m:.0f} m" if math.isfinite(risk.gap_m) else "")
        text += ARROWS.get(risk.intention, "")
        (width, height), below = cv2.getTextSize(text, FONT, scale, 1)
        top = max(top, height + below + 2)
        cv2.rectangle(image, (left, top - height - below - 2), (left + width + 4, top), colour, cv2.FILLED)
        cv2.putText(image, text, (left + 2, top - below), FONT, scale, (0, 0, 0), 1, cv2.LINE_AA)
    return image
