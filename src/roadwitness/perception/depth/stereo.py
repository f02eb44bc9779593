"""Disparity between rectified grey images: of one object, to a fraction of a pixel, or of every pixel."""

import math

import cv2
import numpy as np

from roadwitness.values import Array

BAND = (0.35, 0.88)  # Rows of the box: windows above mirror the sky, and the road shows below.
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
DENSE_MAX_PX = 128


def _gradient(image: Array, rows: slice, left: int, width: int, shrink: int) -> Array:
    """Horizontal gradient of `width` shrunken columns from `left` on, which ignores differences in exposure."""
    right = left + width * shrink
    inside = left >= 0 and right <= image.shape[1]
    strip = image[rows, left:right] if inside else image[rows].take(np.arange(left, right), axis=1, mode="clip")
    small = cv2.resize(strip, (width, len(strip)), interpolation=cv2.INTER_AREA) if shrink > 1 else strip
    gradient = cv2.Sobel(small, cv2.CV_32F, 1, 0)
    return gradient / np.sqrt(np.abs(gradient) + 16)  # Keeps one bright edge from deciding the match alone.


def _slid(band: Array, count: int) -> Array:
    """A view whose [row, column, k] is band[row, column + k]. NumPy's own helpers cost as much as the match."""
    shape = (len(band), band.shape[1] - count + 1, count)
    return np.ndarray(shape, band.dtype, band, strides=(*band.strides, band.strides[1]))


def strip_disparities(
    left: Array, right: Array, box: Array, expected_px: float, hidden: Array
) -> tuple[Array, Array, int]:
    """Disparity and normalised correlation of upright strips across a box, and by how much the image was shrunk.

    `hidden` holds the boxes of nearer objects, whose pixels are left out.
    """
    x1, y1, x2, y2 = box.tolist()
    shrink = max(1, round(expected_px / WORKING_DISPARITY_PX))
    start = max(0, round(x1 + SIDE_MARGIN * (x2 - x1)))
    width = (min(left.shape[1], round(x2 - SIDE_MARGIN * (x2 - x1))) - start) // shrink
    top, bottom = (min(max(round(y1 + share * (y2 - y1)), 0), len(left)) for share in BAND)
    if width < 3 or bottom - top < 2:
        return np.zeros(0), np.zeros(0), shrink
    step = -(-(bottom - top) // MAX_ROWS)
    rows = slice(top, bottom, step)
    low, high = int(SEARCH[0] * expected_px / shrink) - 1, math.ceil(SEARCH[1] * expected_px / shrink) + 2
    count = high - low + 1

    patch = _gradient(left, rows, start, width, shrink)
    band = _gradient(right, rows, start - high * shrink, width + count - 1, shrink)
    visible = np.ones_like(patch)
    for a, b, c, _ in hidden.tolist():
        visible[max(0, int(b - top) // step) :, max(0, int(a - start) // shrink) : max(0, int(c - start) // shrink)] = 0
    if len(hidden) and np.count_nonzero(visible) >= MIN_VISIBLE_SHARE * visible.size:
        patch *= visible
        column_energy = np.einsum("rc,rck->ck", visible, _slid(band * band, count))
    else:
        column_energy = _slid(np.einsum("rc,rc->c", band, band)[None], count)[0]

    shifted = _slid(band, count)  # [row, column, k] is the right image's pixel at disparity high - k.
    strips = max(1, min(STRIPS, width // MIN_STRIP_PX))
    starts = np.arange(strips) * width // strips
    products = np.add.reduceat(np.einsum("rc,rck->ck", patch, shifted), starts)
    right_energy = np.add.reduceat(column_energy, starts)
    left_energy = np.add.reduceat((patch * patch).sum(axis=0), starts)
    correlation = products / np.sqrt((left_energy[:, None] + 20) * (right_energy + 20))

    best = correlation[:, 1:-1].argmax(axis=1) + 1
    before, peak, after = correlation[np.arange(strips), best + np.array([[-1], [0], [1]])]
    offset = (before - after) / np.minimum(2 * (before - 2 * peak + after), -1e-6)
    return (high - best - offset) * shrink, np.where(np.abs(offset) <= 0.5, peak, 0.0), shrink


def object_disparity(
    left: Array, right: Array, box: Array, expected_px: float, hidden: Array, depth_share: float
) -> tuple[float, float]:
    """Disparity of an object's nearest visible surface and its variance, or NaN when nothing matches.

    `depth_share` is the object's length over its expected range, which bounds how far its own strips can differ.
    """
    disparities, correlations, shrink = strip_disparities(left, right, box, expected_px, hidden)
    strips = sorted(
        (d, c)
        for d, c in zip(disparities.tolist(), correlations.tolist(), strict=True)
        if c > MIN_CORRELATION and d > 0
    )
    if not strips:
        return math.nan, math.nan

    def body_from(nearest: float) -> list[tuple[float, float]]:
        return [(d, c) for d, c in strips if nearest / (1 + depth_share) - 0.5 * shrink <= d <= nearest]

    def support(body: list[tuple[float, float]]) -> float:
        plausibility = math.exp(-0.5 * (math.log(body[-1][0] / expected_px) / 0.45) ** 2)
        return plausibility * sum(c * c for _, c in body)

    body = max((body_from(d) for d, _ in strips), key=support)
    front_px = body[round(NEAREST_QUANTILE * (len(body) - 1))][0]
    face = [(d, c * c / (1.02 - c)) for d, c in body if abs(d - front_px) <= 0.35 * shrink + 0.02 * front_px]
    total = sum(weight for _, weight in face)
    disparity = sum(d * weight for d, weight in face) / total
    scatter = sum((d - disparity) ** 2 * weight for d, weight in face) / total
    return disparity, scatter / len(face) + (MATCH_SIGMA_PX * shrink) ** 2 * (1 + 3 / total)


def dense_disparity(left: Array, right: Array) -> Array:
    """Semi-global matching at half resolution, scaled back up; -1 where unknown."""
    matcher = cv2.StereoSGBM.create(0, DENSE_MAX_PX // 2, 5, P1=200, P2=800, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    sixteenths = matcher.compute(cv2.pyrDown(left), cv2.pyrDown(right))
    half = np.where(sixteenths > 0, sixteenths / np.float32(8), np.float32(-1))
    return cv2.resize(half, left.shape[::-1], interpolation=cv2.INTER_NEAREST)
