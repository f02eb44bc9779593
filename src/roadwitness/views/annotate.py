"""Tracks drawn on their image."""

import math
from collections.abc import Collection

import cv2

from roadwitness.context.signals import governing
from roadwitness.values import Array
from roadwitness.values.objects import Box, Risk, Risks, Tracks
from roadwitness.views.markers import risk_colour

Rgb = tuple[int, int, int]
FONT = cv2.FONT_HERSHEY_SIMPLEX
ARROWS = {"left": " <", "right": " >"}
UNKNOWN_COLOUR = (175, 182, 190)
LAMP_COLOURS = {"red": (255, 70, 60), "yellow": (255, 205, 30), "green": (25, 215, 25), "unknown": UNKNOWN_COLOUR}
WORTH_SHOWING = 0.1


def colour_of(risk: Risk) -> Rgb:
    if math.isnan(risk.collision_probability):
        return UNKNOWN_COLOUR
    red, green, blue = (round(255 * part) for part in risk_colour(risk.collision_probability)[:3])
    return red, green, blue


def fitted(pixels: Array, within: tuple[int, int] | None = None) -> Array:
    """A BGR copy, scaled down to fit a width and height."""
    height, width = pixels.shape[:2]
    scale = min(within[0] / width, within[1] / height) if within else 1.0
    if scale < 1:
        size = (max(round(width * scale), 1), max(round(height * scale), 1))
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale <= 0.5 else cv2.INTER_LINEAR)
    elif pixels.ndim == 3:
        pixels = pixels.copy()
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if pixels.ndim == 2 else pixels


def text_scale(image: Array) -> float:
    return max(0.42, max(image.shape[:2]) / 2600)


def tag_size(image: Array, text: str) -> tuple[int, int]:
    scale = text_scale(image)
    return cv2.getTextSize(text, FONT, scale, 1)[0][0] + 6, round(38 * scale)


def draw_tag(image: Array, text: str, left: int, top: int, colour: Rgb) -> None:
    """ASCII text on a patch of colour, in black or white as the colour needs."""
    (width, height), ink = tag_size(image, text), (0, 0, 0) if sum(colour) > 250 else (255, 255, 255)
    cv2.rectangle(image, (left, top), (left + width, top + height), colour[::-1], cv2.FILLED)
    cv2.putText(image, text, (left + 3, top + round(0.75 * height)), FONT, text_scale(image), ink, 1, cv2.LINE_AA)


def annotate(
    pixels: Array, tracks: Tracks, risks: Risks, *, within: tuple[int, int] | None = None, focus: Collection[int] = ()
) -> Array:
    """A BGR copy with a box for each track, coloured by its risk, and for each light and stop sign of its road.

    Where labels would overlap, the tracks in `focus` keep theirs, then the riskiest, then the nearest.
    """
    image = fitted(pixels, within)
    shrink, line_px = image.shape[1] / pixels.shape[1], max(1, round(3 * text_scale(image)))
    things: list[tuple[Box, str, Rgb, int]] = []
    for track, risk in sorted(
        zip(tracks.objects, risks.objects, strict=True),
        key=lambda pair: (pair[0].track_id not in focus, -round(pair[1].collision_probability, 1), pair[0].x_m),
    ):
        text = track.label + (f" {max(risk.gap_m, 0):.0f} m" if math.isfinite(risk.gap_m) else "")
        text += f" {risk.collision_probability:.0%}" if risk.collision_probability >= WORTH_SHOWING else ""
        thickness = line_px + (track.track_id in focus)
        things.append((track.box, text + ARROWS.get(risk.intention, ""), colour_of(risk), thickness))
    for seen in (signal.detection for signal in governing(tracks)):
        text = seen.label.replace("_", " ") if seen.lamp == "unknown" else f"{seen.lamp} light"
        things.append((seen.box, text, LAMP_COLOURS[seen.lamp], line_px))
    tags: list[tuple[int, int, int, str, Rgb]] = []
    for box, text, colour, thickness in things:
        left, top, right, bottom = (round(edge * shrink) for edge in box)
        cv2.rectangle(image, (left, top), (right, bottom), colour[::-1], thickness)
        width, height = tag_size(image, text)
        left, top = max(min(left, image.shape[1] - width), 0), max(top - height, 0)
        if not any(abs(top - y) < height and x - width < left < x + other for x, y, other, _, _ in tags):
            tags.append((left, top, width, text, colour))
    for left, top, _, text, colour in tags:
        draw_tag(image, text, left, top, colour)
    return image
