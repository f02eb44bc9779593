"""Where the objects of a recorded drive went next, seen from later frames: truth that needs no labels."""

import cmath
import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from roadwitness.graph import topics
from roadwitness.graph.join import Join
from roadwitness.graph.topics import Published
from roadwitness.perception.tracking.stage import Tracker, TrackerParams
from roadwitness.risk.network import SLICE_S
from roadwitness.training.examples import Outcome
from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.objects import SIZES, Measurements, Track, Tracks

TOPICS = (topics.MOTION, topics.MEASUREMENTS)
SHORTEST_NS, LONGEST_NS = nanoseconds(0.9), nanoseconds(1.4)
MIN_AGE_S, MAX_SIDEWAYS_SIGMA_M = 0.5, 0.2
LEAST_GAP_NS = nanoseconds(0.9 * SLICE_S)


class _Posed(NamedTuple):
    """A frame, and where the vehicle was by dead reckoning. Places are complex numbers, x + iy."""

    tracks: Tracks
    place: complex
    heading: complex
    stretch: int
    """Poses compare only within one stretch of known motion."""

    @property
    def stamp_ns(self) -> int:
        return self.tracks.stamp_ns

    def centre(self, track: Track, label: str) -> complex:
        return self.place + self.heading * complex(track.x_m + SIZES[label].length_m / 2, track.y_m)


class _PosingTracker(Tracker):
    """Keeps the poses from the very steps that moved the tracks."""

    def __init__(self) -> None:
        super().__init__(TrackerParams())
        self._place, self._heading, self._stretch = 0j, 1 + 0j, 0

    def on_measurements(self, frame: Measurements) -> Iterator[Published]:
        for topic, tracks in super().on_measurements(frame):
            step = self.step
            self._place += self._heading * complex(step.forward_m, step.left_m)
            self._heading *= cmath.rect(1, step.turn_rad)
            self._stretch += not (step.speed_known and step.turn_known and step.elapsed_s > 0)
            yield topic, _Posed(tracks, self._place, self._heading, self._stretch)


def _slices(values: Iterable[Published]) -> Iterator[_Posed]:
    """Tracked anew, since the network has to suit this tracker and not the one that made the result."""
    join, last_ns = Join(_PosingTracker()), 0
    for topic, value in values:
        for _, frame in join.push(topic, value):
            if not 0 <= frame.stamp_ns - last_ns < LEAST_GAP_NS:
                last_ns = frame.stamp_ns
                yield frame


def _well_placed(track: Track) -> bool:
    """Otherwise its error would pass for travel."""
    return not track.unseen_s and track.age_s >= MIN_AGE_S and track.covariance[6] <= MAX_SIDEWAYS_SIGMA_M**2


def _outcome(now: _Posed, later: _Posed) -> Outcome:
    span_ns = later.stamp_ns - now.stamp_ns
    comparable = later.stretch == now.stretch and span_ns <= LONGEST_NS
    ends = {track.track_id: track for track in later.tracks.objects if comparable and _well_placed(track)}
    travel_m = [
        ((later.centre(end, track.label) - now.centre(track, track.label)) / now.heading).imag * SECOND_NS / span_ns
        if (end := ends.get(track.track_id)) and _well_placed(track)
        else math.nan
        for track in now.tracks.objects
    ]
    return now.tracks, np.array(travel_m), np.zeros(len(travel_m), bool)


def recorded_outcomes(values: Iterable[Published]) -> Iterator[Outcome]:
    """From a result's motion and measurements. Travel is unknown wherever the vehicle's own motion was."""
    waiting: deque[_Posed] = deque()
    for frame in _slices(values):
        while waiting and not 0 <= frame.stamp_ns - waiting[0].stamp_ns < SHORTEST_NS:
            yield _outcome(waiting.popleft(), frame)
        waiting.append(frame)
