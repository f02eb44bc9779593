"""Raising and clearing collision warnings."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.objects import VEHICLES, CollisionWarning, Risk, Track

RAISE_AFTER_NS = nanoseconds(0.09)
CLEAR_AFTER_NS = nanoseconds(0.7)
CLEAR_SHARE = 0.5
USUAL_PERIOD_S, SLOW_PERIOD_S, LONGEST_PERIOD_S = 0.1, 0.15, 0.5
OUTSIDE_S, SQUARE_M = 0.3, -1.0  # So much later for what reaches less far than this into the path.
# What is about to be passed is cut off by the image, and its place is too poor to tell a graze from a pass.
PASSING_S, GRAZE_M = 0.45, -0.7
ANSWERED_S, ANSWERING_M_S2 = 0.4, 0.6  # So much later for a driver who is on the brake, and likely to press harder.
# A parked vehicle that the path only clips is often misplaced, so its threshold is that share of the way on to 1.
CLIPPING_M, CLIPPING_SHARE = -0.5, 0.35
MAX_PATH_SIGMA_M = 1.2
STANDING_M_S = 0.5
# A new track's box often jumps as the object comes into view. At a crawl there is time to let it settle.
MIN_AGE_S, CRAWL_M_S, CRAWL_MIN_AGE_S = 0.18, 4.5, 1.0
# The closing speed has to stand out from its noise, the more so while a young track's velocity is mostly its prior.
MIN_CLOSING_M_S, CLOSING_SIGMAS, YOUNG_SIGMAS, YOUNG_S = 1.0, 2.0, 3.0, 1.0
# A closing speed that rose faster than anything can brake comes from a wrong range. The tracker gets time to mend it.
HARDEST_BRAKING_M_S2, JUMP_M_S, SETTLE_NS = 10.0, 4.0, nanoseconds(0.65)
# An urgency alone counts for nothing where real boxes mislead it: of a new track, of what stands so near that the
# probability has had time to rise, and of what is far off in time and shows no brake lights.
NEW_S, NEAR_S, FAR_S = 0.5, 1.95, 3.6
SURE = 0.9  # From this probability on no urgency is needed, for the network may never have seen the like.


def warning_text(track: Track, risk: Risk) -> str:
    side = "left" if risk.path_offset_m > 0 else "right"
    coming = f", coming from the {side}" if risk.path_clearance_m > 0 else ""
    return (
        f"Collision risk: {track.label} {risk.gap_m:.0f} m ahead{coming}, "
        f"closing at {risk.closing_speed_m_s:.1f} m/s, {risk.ttc_s:.1f} s to impact."
    )


class Warnings:
    """A warning starts when danger has built up for a moment, and ends when the probability has stayed well below.

    What is not squarely in the path can still stop or be steered round, so its warning comes later. A slow camera
    or a long latency brings every warning forward by the time that it would lose.
    """

    def __init__(self, probability: float, ttc_s: float, latency_s: float = 0.0) -> None:
        self._probability, self._ttc_s, self._latency_s = probability, ttc_s, latency_s
        self._stamp_ns = 0
        self._doubtful_since_ns: dict[int, int] = {}
        self._closing_m_s: dict[int, dict[int, float]] = {}
        """By the stamp of each recent frame, then by track."""
        self._active: dict[int, CollisionWarning] = {}
        """Each is stamped with the last time that it was still called for."""

    def _remember(self, objects: list[tuple[Track, Risk]], speed_m_s: float) -> None:
        frames = {ns: speeds for ns, speeds in self._closing_m_s.items() if self._stamp_ns - ns <= SETTLE_NS}
        now = {track.track_id: risk.closing_speed_m_s for track, risk in objects}
        if frames:  # What is new, or back after a while, is taken to have stood until now.
            frames[max(frames)] |= dict.fromkeys(set(now).difference(*frames.values()), speed_m_s)
        self._closing_m_s = frames | {self._stamp_ns: now}

    def _jumped(self, key: int) -> bool:
        recent = [(ns / SECOND_NS, speeds[key]) for ns, speeds in self._closing_m_s.items() if key in speeds]
        return any(
            after_m_s - before_m_s > JUMP_M_S + HARDEST_BRAKING_M_S2 * (after_s - before_s)
            for (before_s, before_m_s), (after_s, after_m_s) in combinations(recent, 2)
        )

    def _urgent(self, track: Track, risk: Risk, period_s: float, accel_m_s2: float) -> bool:
        limit_s = self._ttc_s + self._latency_s + period_s - USUAL_PERIOD_S
        limit_s -= ANSWERED_S if accel_m_s2 < -ANSWERING_M_S2 else OUTSIDE_S * (risk.path_clearance_m > SQUARE_M)
        sigmas = CLOSING_SIGMAS + YOUNG_SIGMAS * math.exp(-track.age_s / YOUNG_S)
        clipped = track.label in VEHICLES and math.isnan(track.heading_rad) and risk.path_clearance_m > CLIPPING_M
        return (
            risk.collision_probability >= self._probability + clipped * CLIPPING_SHARE * (1 - self._probability)
            and risk.ttc_s <= limit_s
            and risk.closing_speed_m_s >= max(MIN_CLOSING_M_S, sigmas * math.sqrt(track.covariance[12]))
        )

    def _overruled(self, track: Track, risk: Risk) -> bool:
        doubtful = track.age_s < NEW_S or (math.isnan(track.heading_rad) and risk.ttc_s < NEAR_S)
        far_off = risk.ttc_s > FAR_S and track.lamp != "braking"
        return far_off or (doubtful and risk.collision_probability < self._probability)

    def _credible(self, track: Track, risk: Risk, speed_m_s: float) -> bool:
        return (
            (risk.ttc_s >= PASSING_S or risk.path_clearance_m < GRAZE_M)
            and risk.path_sigma_m <= MAX_PATH_SIGMA_M
            and track.age_s >= (CRAWL_MIN_AGE_S if speed_m_s < CRAWL_M_S else MIN_AGE_S)
            and not speed_m_s < STANDING_M_S
            and not self._jumped(track.track_id)
        )

    def update(
        self,
        stamp_ns: int,
        objects: list[tuple[Track, Risk]],
        speed_m_s: float = math.nan,
        accel_m_s2: float = math.nan,
        urgencies: dict[int, float] | None = None,
    ) -> Iterator[CollisionWarning]:
        """The speed and acceleration are the vehicle's own. Below `SURE`, `urgencies` by track replace thresholds."""
        earlier, self._doubtful_since_ns = self._doubtful_since_ns, {}
        period_s = (stamp_ns - self._stamp_ns) / SECOND_NS if self._stamp_ns else USUAL_PERIOD_S
        period_s, self._stamp_ns = min(period_s, LONGEST_PERIOD_S), stamp_ns
        self._remember(objects, speed_m_s)
        for track, risk in objects:
            probability, key = risk.collision_probability, track.track_id
            urgent = bool(urgencies and urgencies.get(key, 0) > self._probability)
            if urgent and math.isnan(risk.ttc_s):  # The tracker lags, and still expects it to pass.
                risk = replace(risk, ttc_s=risk.gap_m / risk.closing_speed_m_s)
            urgent = urgent and not self._overruled(track, risk)
            if probability < CLEAR_SHARE * self._probability and not urgent:
                continue
            since_ns = self._doubtful_since_ns[key] = earlier.get(key, stamp_ns)
            lasted = stamp_ns - since_ns >= RAISE_AFTER_NS or period_s > SLOW_PERIOD_S
            if lasted and (urgencies is None or probability >= SURE):
                urgent = urgent or self._urgent(track, risk, period_s, accel_m_s2)
            if warning := self._active.get(key):
                peak = max(warning.peak_probability, probability)
                self._active[key] = replace(warning, stamp_ns=stamp_ns, peak_probability=peak)
            elif urgent and self._credible(track, risk, speed_m_s):
                text = warning_text(track, risk)
                self._active[key] = CollisionWarning(stamp_ns, stamp_ns, True, text, probability, track, risk)
                yield self._active[key]
        for key in [key for key, warning in self._active.items() if stamp_ns - warning.stamp_ns >= CLEAR_AFTER_NS]:
            yield replace(self._active.pop(key), stamp_ns=stamp_ns, active=False)

    def end_all(self, stamp_ns: int) -> list[CollisionWarning]:
        ended, self._active = self._active.values(), {}
        return [replace(warning, stamp_ns=stamp_ns, active=False) for warning in ended]
