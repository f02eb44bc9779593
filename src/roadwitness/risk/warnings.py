"""Raising and clearing collision warnings."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from roadwitness.values import nanoseconds
from roadwitness.values.objects import CollisionWarning, Risk, Track

RAISE_AFTER_NS = nanoseconds(0.09)
CLEAR_AFTER_NS = nanoseconds(0.7)
CLEAR_SHARE = 0.5
MIN_AGE_S = 0.25  # A younger track's velocity is mostly its prior.
MIN_CLOSING_M_S, CLOSING_SIGMAS = 1.0, 3.0


def warning_text(track: Track, risk: Risk) -> str:
    side = "left" if risk.path_offset_m > 0 else "right"
    coming = f", coming from the {side}" if risk.path_clearance_m > 0 else ""
    return (
        f"Collision risk: {track.label} {risk.gap_m:.0f} m ahead{coming}, "
        f"closing at {risk.closing_speed_m_s:.1f} m/s, {risk.ttc_s:.1f} s to impact."
    )


class Warnings:
    """A warning starts when danger has lasted a moment, and ends when the probability has stayed well below."""

    def __init__(self, probability: float, ttc_s: float) -> None:
        self._probability, self._ttc_s = probability, ttc_s
        self._dangerous_since_ns: dict[int, int] = {}
        self._active: dict[int, CollisionWarning] = {}
        """Each is stamped with the last time that it was still called for."""

    def update(self, stamp_ns: int, objects: Iterable[tuple[Track, Risk]]) -> Iterator[CollisionWarning]:
        earlier, self._dangerous_since_ns = self._dangerous_since_ns, {}
        for track, risk in objects:
            probability, key = risk.collision_probability, track.track_id
            if warning := self._active.get(key):
                if probability >= CLEAR_SHARE * self._probability:
                    peak = max(warning.peak_probability, probability)
                    self._active[key] = replace(warning, stamp_ns=stamp_ns, peak_probability=peak)
            elif probability >= self._probability and track.age_s >= MIN_AGE_S:
                since_ns = self._dangerous_since_ns[key] = earlier.get(key, stamp_ns)
                least_m_s = max(MIN_CLOSING_M_S, CLOSING_SIGMAS * math.sqrt(track.covariance[12]))
                urgent = risk.ttc_s <= self._ttc_s and risk.closing_speed_m_s >= least_m_s
                if urgent and stamp_ns - since_ns >= RAISE_AFTER_NS:
                    text = warning_text(track, risk)
                    self._active[key] = CollisionWarning(stamp_ns, stamp_ns, True, text, probability, track, risk)
                    yield self._active[key]
        for key in [key for key, warning in self._active.items() if stamp_ns - warning.stamp_ns >= CLEAR_AFTER_NS]:
            yield replace(self._active.pop(key), stamp_ns=stamp_ns, active=False)

    def end_all(self, stamp_ns: int) -> list[CollisionWarning]:
        ended, self._active = self._active.values(), {}
        return [replace(warning, stamp_ns=stamp_ns, active=False) for warning in ended]
