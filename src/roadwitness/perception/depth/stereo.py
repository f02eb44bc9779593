"""Disparity between rectified grey images: of one object, to a fraction of a pixel, or of every pixel."""

import math
from bisect import bisect_left
from itertools import accumulate

import cv2
import numpy as np

from roadwitness.values import Array

BAND = (0.27, 0.83)  # Rows of the box: windows above mirror the sky, and the road shows below.
SIDE_MARGIN = 0.05
MAX_ROWS = 16
WORKING_DISPARITY_PX = 28
SEARCH = (0.35, 2.2)
STRIPS = 8
MIN_STRIP_PX = 6
MIN_VISIBLE_SHARE = 0.15
MIN_CORRELATION = 0.5
MATCH_SIGMA_PX = 0.12
NEAREST_QUANTILE = 0.8
FACE_PX, FACE_SHARE = 0.8, 0.02  # Strips this close in disparity differ by noise, or by the curve of one face.
DENSE_MAX_PX = 128


def _columns(image: Array, rows: slice, left: int, width: int, shrink: int) -> Array:
    """`width` shrunken columns from `left` on."""
    right = left + width * shrink
    inside = left >= 0 and right <= image.shape[1]
    strip = image[rows, left:right] if inside else image[rows].take(np.arange(left, right), axis=1, mode="clip")
    return cv2.resize(strip, (width, len(strip)), interpolation=cv2.INTER_AREA) if shrink > 1 else strip


def _gradients(left: Array, right: Array) -> tuple[Array, Array]:
    """Horizontal gradients, which ignore differences in exposure, as [column, row] without the outer columns."""
    gradient: Array = cv2.Sobel(np.concatenate([left.T, right.T]), cv2.CV_32F, 0, 1)
    gradient /= np.sqrt(np.abs(gradient) + 16)  # Keeps one bright edge from deciding the match alone.
    return gradient[1 : left.shape[1] - 1], gradient[left.shape[1] + 1 : -1]


def _slid(band: Array, strips: int, count: int) -> Array:
    """A view whose [strip, k] holds all pixels of that strip, k columns further right. They are adjacent in memory."""
    columns, (column_step, step) = (len(band) - count + 1) // strips, band.strides
    shape = (strips, count, columns * band.shape[1])
    return np.ndarray(shape, band.dtype, band, strides=(columns * column_step, column_step, step))


def strip_disparities(
    left: Array, right: Array, box: Array, expected_px: float, hidden: Array
) -> tuple[list[tuple[float, float]], int]:
    """Disparity and normalised correlation of a box's upright strips that match, furthest first; and the shrinking.

    `hidden` holds the boxes of nearer objects, whose pixels are left out.
    """
    x1, y1, x2, y2 = box.tolist()
    shrink = max(1, round(expected_px / WORKING_DISPARITY_PX))
    start = max(0, round(x1 + SIDE_MARGIN * (x2 - x1)))
    width = (min(left.shape[1], round(x2 - SIDE_MARGIN * (x2 - x1))) - start) // shrink
    top, bottom = (min(max(round(y1 + share * (y2 - y1)), 0), len(left)) for share in BAND)
    if width < 3 or bottom - top < 2:
        return [], shrink
    step = -(-(bottom - top) // MAX_ROWS)
    rows = slice(top, bottom, step)
    low, high = int(SEARCH[0] * expected_px / shrink) - 1, math.ceil(SEARCH[1] * expected_px / shrink) + 2
    count = high - low + 1
    strips = max(1, min(STRIPS, width // MIN_STRIP_PX))
    start, width = start + width % strips * shrink // 2, width - width % strips

    patch, band = _gradients(
        _columns(left, rows, start - shrink, width + 2, shrink),
        _columns(right, rows, start - (high + 1) * shrink, width + count + 1, shrink),
    )
    visible: Array = np.ones(patch.shape, np.float32)
    for a, b, c, _ in hidden.tolist():
        visible[max(0, int(a - start) // shrink) : max(0, int(c - start) // shrink), max(0, int(b - top) // step) :] = 0
    if np.count_nonzero(visible) < MIN_VISIBLE_SHARE * visible.size:
        visible[:] = 1
    patch, visible = (patch * visible).reshape(strips, -1), visible.reshape(strips, -1)
    products = np.einsum("sn,skn->sk", patch, _slid(band, strips, count))  # At disparity high - k.
    right_energy = np.einsum("sn,skn->sk", visible, _slid(band * band, strips, count))
    correlation = products / np.sqrt((np.einsum("sn,sn->s", patch, patch)[:, None] + 20) * (right_energy + 20))

    peaks = []
    for row, best in zip(correlation, correlation[:, 1:-1].argmax(axis=1).tolist(), strict=True):
        before, peak, after = row[best : best + 3].tolist()
        offset = (before - after) / min(2 * (before - 2 * peak + after), -1e-6)
        disparity = (high - best - 1 - offset) * shrink
        if peak > MIN_CORRELATION and abs(offset) <= 0.5 and disparity > 0:
            peaks.append((disparity, peak))
    return sorted(peaks), shrink


def object_disparity(
    left: Array, right: Array, box: Array, expected_px: float, hidden: Array, depth_share: float
) -> tuple[float, float]:
    """Disparity of an object's nearest visible surface and its variance, or NaN when nothing matches.

    `depth_share` is the object's length over its expected range, which bounds how far its own strips can differ.
    """
    strips, shrink = strip_disparities(left, right, box, expected_px, hidden)
    if not strips:
        return math.nan, math.nan

    disparities, totals = [d for d, _ in strips], [0.0, *accumulate(c * c for _, c in strips)]
    best, body = -1.0, strips
    for end, nearest in enumerate(disparities, 1):
        first = bisect_left(disparities, nearest / (1 + depth_share) - 0.5 * shrink)
        plausibility = math.exp(-0.5 * (math.log(nearest / expected_px) / 0.45) ** 2)
        if (support := plausibility * (totals[end] - totals[first])) > best:
            best, body = support, strips[first:end]
    front_px = body[round(NEAREST_QUANTILE * (len(body) - 1))][0]
    face = [(d, c * c / (1.02 - c)) for d, c in body if abs(d - front_px) <= FACE_PX * shrink + FACE_SHARE * front_px]
    total = sum(weight for _, weight in face)
    disparity = sum(d * weight for d, weight in face) / total
    scatter = sum((d - disparity) ** 2 * weight for d, weight in face) / total
    return disparity, scatter / len(face) + (MATCH_SIGMA_PX * shrink) ** 2 * (1 + 3 / total)


def dense_disparity(left: Array, right: Array) -> Array:
    """Semi-global matching at half resolution, scaled back up; -1 where unknown."""
    reach = DENSE_MAX_PX // 2
    matcher = cv2.StereoSGBM.create(0, reach, 3, P1=200, P2=800, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    # OpenCV skips the columns in which the largest disparity would leave the right image, though most are smaller.
    padded = (cv2.copyMakeBorder(cv2.pyrDown(image), 0, 0, reach, 0, cv2.BORDER_REPLICATE) for image in (left, right))
    sixteenths = matcher.compute(*padded)[:, reach:]
    known = (sixteenths > 0) & (sixteenths <= 16 * np.arange(sixteenths.shape[1]))  # Padding is no match.
    half = np.where(known, sixteenths / np.float32(8), np.float32(-1))
    return cv2.resize(half, left.shape[::-1], interpolation=cv2.INTER_NEAREST)
