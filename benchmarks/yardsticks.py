"""Plain ways to predict sideways travel, to compare the network with."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr
from sequences import FRAME_S, LATERAL_SIGMA_M, Sequence

from roadwitness.simulator.drive import SimulatedDrive

TRAVEL_M = 0.5
LINE_FRAMES = 15  # They span 1.4 s.
MIN_AGE_FRAMES = 5
FIRST_SPEED_SIGMA_M_S = (9.0, 2.5)


class Series(NamedTuple):
    """One object's measured places on the ground, frame by frame, as complex numbers."""

    place: np.ndarray
    heading: np.ndarray
    """The vehicle's, as a unit number."""
    sight: np.ndarray
    """The error of one standard deviation in range."""
    travel_m: np.ndarray
    """The true sideways travel over the next second; NaN in a frame that is not scored."""


def scored(place: complex, age_frames: int) -> bool:
    return 4 <= place.real <= 40 and abs(place.imag) <= 10 and age_frames >= MIN_AGE_FRAMES


def side(travel_m: np.ndarray) -> np.ndarray:
    """0 for left, 1 for front, 2 for right."""
    return 1 - (travel_m > TRAVEL_M) + (travel_m < -TRAVEL_M)


def brier(probabilities: np.ndarray, travel_m: np.ndarray) -> float:
    return float(((probabilities - np.eye(3)[side(travel_m)]) ** 2).sum(axis=1).mean())


def labelled_series(sequence: Sequence) -> Iterator[tuple[int, list[int], Series]]:
    """Each unbroken run of an object's labels, with its identity and frames."""
    for key in sorted({key for frame in sequence.frames for key in frame}):
        for present, run in itertools.groupby(range(len(sequence.frames)), lambda n, k=key: k in sequence.frames[n]):
            if present:
                frames, rows = list(run), []
                for n in frames:
                    # The ground is the plane of the run's first frame, so that a slope shortens nothing.
                    item, pose = sequence.frames[n][key], sequence.poses[n]
                    ahead = sequence.in_axes_of(frames[0], pose[:, 3] + pose[:, 2])
                    heading = np.exp(1j * np.angle(ahead - sequence.in_axes_of(frames[0], pose[:, 3])))
                    place = sequence.in_axes_of(frames[0], sequence.measured_world(n, key))
                    travel_m = sequence.travel(n, key, 1).imag if scored(item.place, n - frames[0]) else math.nan
                    rows.append((place, heading, heading * item.range_sigma_m * item.place / item.place.real, travel_m))
                *columns, travel = np.array(rows).T
                yield key, frames, Series(*columns, travel.real)


def simulated_series(drive: SimulatedDrive, range_sigma_per_m2: float, rng: np.random.Generator) -> Iterator[Series]:
    """The same for each road user of a training drive, with the same noise."""
    world = drive.world
    now = np.arange(0, world.index(world.duration_s), world.index(FRAME_S))
    heading = np.exp(1j * world.ego_yaw_rad[now])
    for centres in world.centres[world.base_m == 0]:
        place = (centres[now] - world.ego[now]) / heading - drive.rig.camera_forward_m
        seen = np.flatnonzero((place.real > 1) & (place.real < 60) & (np.abs(place.imag) < place.real))
        if len(seen) and (np.diff(seen) == 1).all():
            sight = (heading * place * place.real * range_sigma_per_m2)[seen]
            noise = sight * rng.normal(size=len(seen)) + 1j * heading[seen] * rng.normal(0, LATERAL_SIGMA_M, len(seen))
            travel_m = ((centres[now + world.index(1)] - centres[now]) / heading).imag[seen]
            counts = [scored(at, age) for age, at in enumerate(place[seen])]
            yield Series(centres[now[seen]] + noise, heading[seen], sight, np.where(counts, travel_m, math.nan))


def line_velocity(series: Series) -> np.ndarray:
    """The slope of a line through the last 1.4 s, in each frame's axes."""
    velocity = np.zeros(len(series.place), complex)
    for n in range(1, len(velocity)):
        recent = series.place[max(n + 1 - LINE_FRAMES, 0) : n + 1]
        times_s = (np.arange(len(recent)) - (len(recent) - 1) / 2) * FRAME_S
        velocity[n] = times_s @ recent / (times_s @ times_s)
    return velocity / series.heading


def _plane(numbers: np.ndarray) -> np.ndarray:
    return np.stack([numbers.real, numbers.imag], axis=-1)


def _outer(numbers: np.ndarray) -> np.ndarray:
    return _plane(numbers)[:, :, None] * _plane(numbers)[:, None]


class Kalman(NamedTuple):
    """Constant velocity. The travel over a second is normal, with the filter's own variance scaled and widened."""

    forward_density: float
    sideways_density: float
    scale: float = 1.0
    widening_m: float = 0.0

    def filter(self, many: list[Series]) -> tuple[np.ndarray, np.ndarray]:
        """Velocity in each frame's axes and its sideways variance, for all frames of all series end to end."""
        place, heading, sight, _ = map(np.concatenate, zip(*many, strict=True))
        lengths = np.array([len(series.place) for series in many])
        first, dt = np.cumsum(lengths) - lengths, FRAME_S
        along, across = _outer(heading), _outer(1j * heading)
        noise = _outer(sight) + LATERAL_SIGMA_M**2 * across
        density = self.forward_density * along + self.sideways_density * across
        move = np.kron([[1, dt], [0, 1]], np.eye(2))
        state, covariance = np.zeros((len(place), 4)), np.zeros((len(place), 4, 4))
        state[first, :2], covariance[first, :2, :2] = _plane(place[first]), noise[first]
        covariance[first, 2:, 2:] = (FIRST_SPEED_SIGMA_M_S[0] ** 2 * along + FIRST_SPEED_SIGMA_M_S[1] ** 2 * across)[
            first
        ]
        for age in range(1, lengths.max()):
            now = first[lengths > age] + age
            x = state[now - 1] @ move.T
            p = move @ covariance[now - 1] @ move.T + np.kron([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], density[now])
            gain = p[:, :, :2] @ np.linalg.inv(p[:, :2, :2] + noise[now])
            state[now] = x + (gain @ (_plane(place[now]) - x[:, :2])[:, :, None])[:, :, 0]
            covariance[now] = p - gain @ p[:, :2]
        return (state[:, 2] + 1j * state[:, 3]) / heading, (covariance[:, 2:, 2:] * across).sum(axis=(1, 2))

    def probabilities(self, velocity: np.ndarray, variance: np.ndarray) -> np.ndarray:
        sigma = np.sqrt(self.scale**2 * variance + self.widening_m**2)
        left, right = ndtr((velocity.imag - TRAVEL_M) / sigma), ndtr((-velocity.imag - TRAVEL_M) / sigma)
        return np.column_stack([left, 1 - left - right, right])

    @classmethod
    def tuned(cls, many: list[Series]) -> "Kalman":
        """The one with the best Brier score on these series."""
        travel_m, scores = np.concatenate([series.travel_m for series in many]), {}
        counts = np.isfinite(travel_m)
        for densities in itertools.product((0.3, 3.0), (0.01, 0.03, 0.06, 0.1, 0.2, 0.4, 0.8)):
            velocity, variance = cls(*densities).filter(many)
            for spread in itertools.product((0.2, 0.35, 0.5, 0.65, 0.8, 1.0), (0.0, 0.1, 0.2)):
                kalman = cls(*densities, *spread)
                scores[kalman] = brier(kalman.probabilities(velocity[counts], variance[counts]), travel_m[counts])
        return min(scores, key=scores.__getitem__)
