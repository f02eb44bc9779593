"""The error that all disparities share, learned from how the still world grows as the camera moves towards it.

A point's image spreads from the direction of travel in proportion to its true disparity, whatever the speed. So the
disparity at which the spreading would stop is that of infinity, and should be zero. A yaw of one camera moves it in
every column, and what rectification leaves of a lens's distortion moves it most at the sides.
"""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from roadwitness.perception.depth.alignment import Matches, Misalignment, shrunk
from roadwitness.perception.depth.flow import MAX_GAP_S, flow
from roadwitness.values import SECOND_NS, Array

MIN_GAP_S = 0.06
MIN_POINTS = 25
MIN_SIGMA_PX = 0.05
FIT_ROUNDS = 7
MIN_TRAVEL_BASELINES = 0.2
LOOSE_RAD = math.radians(1)
FEW_FITS, ENOUGH_FITS, MANY_FITS = 2, 10, 30
# Of the two terms: before any fit, what fits may make of them, and how far a fit is off beyond its own noise.
UNKNOWN_RAD, PRIOR_RAD, SCATTER_RAD = np.radians([[0.02, 0.05], [0.15, 0.3], [0.015, 0.05]])
OUTLIER_SIGMAS = 3.0
YAW_SHARE = 0.4  # Of the rows' divergence that shows in the middle: all if a camera is turned, none if a lens is off.


class Fit(NamedTuple):
    terms_rad: Array
    covariance: Array


def _basis(x: Array) -> Array:
    """A term that is odd in x is left out, because a turn of the vehicle would pass for it."""
    return np.column_stack([np.ones_like(x), x * x])


def fit_bias(before: Array, disparity_rad: Array, after: Array, min_sigma_rad: float) -> Fit | None:
    """Stereo odometry by Gauss-Newton, with the bias as two more unknowns. None if the camera hardly moved.

    Points are tangents, right and down; the translation is in baselines. Those that move are weighted down.
    """
    rays, basis, zero = np.column_stack([before, np.ones(len(before))]), _basis(before[:, 0]), np.zeros(len(before))
    rotation, shift, terms = np.eye(3), np.zeros(3), np.zeros(2)
    for _ in range(FIT_ROUNDS):
        nearness = disparity_rad + basis @ terms
        x, y, z = (rays @ rotation.T + nearness[:, None] * shift).T
        z = np.maximum(z, 0.1)
        u, v, near = x / z, y / z, nearness / z
        jacobian = np.hstack(
            [
                [-u * v, 1 + u * u, -v, near, zero, -u * near, *((shift[0] - u * shift[2]) / z * basis.T)],
                [-1 - v * v, u * v, u, zero, near, -v * near, *((shift[1] - v * shift[2]) / z * basis.T)],
            ]
        )
        residual = after.T - (u, v)
        miss = np.hypot(*residual)
        sigma = max(float(np.sort(miss)[len(miss) // 2]), min_sigma_rad)
        weighted = jacobian * np.tile((sigma * (1 + (miss / (1.5 * sigma)) ** 2)) ** -2, 2)
        covariance = np.linalg.inv(weighted @ jacobian.T + np.diag([1e-6] * 6 + [LOOSE_RAD**-2] * 2))
        step = covariance @ (weighted @ residual.ravel() - np.concatenate([np.zeros(6), terms / LOOSE_RAD**2]))
        rotation, shift, terms = cv2.Rodrigues(step[:3])[0] @ rotation, shift + step[3:6], terms + step[6:]
    if abs(shift[2]) < MIN_TRAVEL_BASELINES:
        return None
    return Fit(terms, covariance[6:, 6:] + np.diag(SCATTER_RAD**2))


def combined(fits: list[Fit]) -> Fit:
    """The mean of the fits, by their covariances, in which one that disagrees with the rest counts for little."""
    terms, information = np.array([fit.terms_rad for fit in fits]), np.linalg.inv([fit.covariance for fit in fits])
    mean = np.median(terms, axis=0)
    for _ in range(3):
        surprise = np.einsum("ni,nij,nj->n", terms - mean, information, terms - mean)
        weighted = information / (1 + surprise[:, None, None] / OUTLIER_SIGMAS**2) ** 2
        covariance = np.linalg.inv(weighted.sum(axis=0) + np.diag(PRIOR_RAD**-2))
        mean = covariance @ np.einsum("nij,nj->i", weighted, terms)
    return Fit(mean, covariance)


class DisparityBias:
    def __init__(self) -> None:
        self._fits: deque[Fit] = deque(maxlen=MANY_FITS)
        self._estimate = Fit(np.zeros(2), np.diag(UNKNOWN_RAD**2))
        self._earlier: tuple[int, Matches] | None = None
        self.learning = False
        """The last points gave a fit and more fits are needed, so new points are wanted at once."""

    @property
    def ahead_rad(self) -> float:
        """What the vehicle's motion shows to be missing from a disparity in the image's middle; NaN while unknown."""
        return float(self._estimate.terms_rad[0]) if len(self._fits) >= FEW_FITS else math.nan

    def suspect(self, rows: Misalignment) -> None:
        """Until the vehicle moves, go by the rows' yaw. It is the second term, and hints at the first."""
        if len(self._fits) < FEW_FITS:
            yaw_rad = rows.yaw_rad**3 / (rows.yaw_rad**2 + rows.yaw_sigma_rad**2)
            terms_rad, doubt_rad = np.array([YAW_SHARE * yaw_rad, yaw_rad]), (YAW_SHARE * yaw_rad, rows.yaw_sigma_rad)
            self._estimate = Fit(terms_rad, np.diag(np.hypot(UNKNOWN_RAD, doubt_rad) ** 2))

    def correction(self, x: Array) -> tuple[Array, Array]:
        """The angle to add to disparities at these sideways tangents, and its variance."""
        basis = _basis(x)
        return basis @ self._estimate.terms_rad, (basis @ self._estimate.covariance * basis).sum(axis=1)

    def start(self, stamp_ns: int, matches: Matches, boxes: Array) -> None:
        """Keep a pair's matches until a later image, but for those in the boxes of road users."""
        pixels = matches.pixels(matches.left)[:, None]
        free = ~np.any(np.all((pixels > boxes[:, :2]) & (pixels < boxes[:, 2:]), axis=2), axis=1)
        self._earlier = self._earlier or (
            stamp_ns,
            matches._replace(left=matches.left[free], right=matches.right[free]),
        )

    def update(self, stamp_ns: int, left: Array) -> None:
        self.learning = False
        if self._earlier is None or (gap_s := (stamp_ns - self._earlier[0]) / SECOND_NS) < MIN_GAP_S:
            return
        (_, earlier), self._earlier, image = self._earlier, None, shrunk(left)[0]
        if gap_s > MAX_GAP_S or image.shape != earlier.image.shape:
            return
        later, found = flow(earlier.image, image, earlier.left.astype(np.float32))
        if np.count_nonzero(found) < MIN_POINTS:
            return
        before, right = earlier.tangents()
        disparity_rad, after = (before - right)[found, 0], earlier._replace(left=later).tangents()[0]
        if fit := fit_bias(before[found], disparity_rad, after[found], MIN_SIGMA_PX * earlier.pixel_rad):
            self._fits.append(fit)
            self.learning = len(self._fits) < ENOUGH_FITS
            if len(self._fits) >= FEW_FITS:
                self._estimate = combined(list(self._fits))
