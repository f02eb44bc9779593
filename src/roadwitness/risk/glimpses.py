"""A track's last few frames, and the features that the urgency network reads from them."""

import math
from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np

from roadwitness.risk.warnings import SLOW_PERIOD_S
from roadwitness.values import SECOND_NS, Array
from roadwitness.values.objects import VEHICLES, Risk, Track, Tracks

FRAMES = 8
GROWTH_TIMES_S, DRIFT_TIMES_S = (0.25, 0.6, 3.0), (0.12, 0.3, 1.0)
EDGE_PX = 2


class Glimpse(NamedTuple):
    """A track in one frame. The box is in tangents, so that any camera gives the same."""

    time_s: float
    probability: float
    ttc_s: float
    gap_m: float
    closing_m_s: float
    offset_m: float
    drift_m_s: float
    clearance_m: float
    miss_m: float
    path_sigma_m: float
    accel_m_s2: float
    age_s: float
    unseen_s: float
    lit: float
    vehicle: float
    walker: float
    mono: float
    standing: float
    x_variance: float
    y_variance: float
    vx_variance: float
    vy_variance: float
    own_speed_m_s: float
    own_accel_m_s2: float
    own_turn_rad_s: float
    bearing: float
    width: float
    height: float
    height_m: float
    cut: float


def _glimpse(frame: Tracks, track: Track, risk: Risk) -> Glimpse:
    view, (left, top, right, bottom) = frame.viewpoint, track.box
    return Glimpse._make(
        (
            frame.stamp_ns / SECOND_NS,
            *(risk.collision_probability, risk.ttc_s, risk.gap_m, risk.closing_speed_m_s, risk.path_offset_m),
            *(risk.path_drift_m_s, risk.path_clearance_m, risk.miss_m, risk.path_sigma_m),
            *(track.ax_m_s2, track.age_s, track.unseen_s, track.lamp == "braking"),
            *(track.label in VEHICLES, track.label == "pedestrian", track.source == "mono"),
            *(math.isnan(track.heading_rad), *track.covariance[:24:6]),
            *(frame.ego_speed_m_s, frame.ego_accel_m_s2, frame.ego_yaw_rate_rad_s),
            (view.ahead_column_px - (left + right) / 2) / view.focal_px,
            *(max(side_px, 1) / view.focal_px for side_px in (right - left, bottom - top)),
            track.height_m,
            min(left, top, view.width - right, view.height - bottom) < EDGE_PX,
        )
    )


class Recent:
    """The last frames, with each track's risk."""

    def __init__(self) -> None:
        self.frames: deque[tuple[Tracks, tuple[Risk, ...]]] = deque(maxlen=FRAMES)
        self._steps_s: deque[float] = deque(maxlen=FRAMES - 1)

    def add(self, frame: Tracks, risks: tuple[Risk, ...]) -> None:
        if self.frames:
            self._steps_s.append((frame.stamp_ns - self.frames[-1][0].stamp_ns) / SECOND_NS)
            if max(self._steps_s) < SLOW_PERIOD_S:  # Holding on to them would slow a fast camera down for nothing.
                self.frames.clear()
        self.frames.append((frame, risks))

    @property
    def period_s(self) -> float:
        """The usual time between frames, whatever a lost one makes of the last."""
        return median(self._steps_s) if self._steps_s else math.nan

    def past(self, key: int) -> list[Glimpse]:
        """Of one track, newest first. The oldest is repeated to make up the number."""
        seen = [
            _glimpse(frame, track, risk)
            for frame, risks in reversed(self.frames)
            for track, risk in zip(frame.objects, risks, strict=True)
            if track.track_id == key
        ]
        return seen + seen[-1:] * (FRAMES - len(seen))


def _line(ago_s: Array, values: Array, weights: Array) -> tuple[Array, Array]:
    """The present value of a weighted line through each row, and how much more it was a second ago."""
    weights = weights + 1e-6
    mean_s, mean = (np.average(each, axis=1, weights=weights) for each in (ago_s, values))
    spread_s = ago_s - mean_s[:, None]
    slope = (weights * spread_s * values).sum(axis=1) / ((weights * spread_s**2).sum(axis=1) + 1e-3)
    return mean - slope * mean_s, slope


def features(pasts: Array, period_s: Array, notice_s: Array) -> Array:
    """A row for each of `pasts`, which are (tracks, FRAMES, the fields of a glimpse)."""
    past = Glimpse(*np.moveaxis(np.nan_to_num(pasts), 2, 0))
    now = Glimpse(*np.nan_to_num(pasts[:, 0]).T)
    ago_s, side = (now.time_s - np.transpose(past.time_s)).T, np.sign(now.offset_m)[:, None]
    gaps_s = np.diff(ago_s, axis=1, prepend=-1)
    seen = (gaps_s > 0) & np.equal(past.unseen_s, 0)
    states = np.array(
        [
            past.probability,
            np.greater(past.ttc_s, 0) / np.maximum(past.ttc_s, 0.8),
            np.clip(past.closing_m_s / np.maximum(past.gap_m, 0.5), 0, 1.2),
            np.clip(past.miss_m, -2, 3),
            np.clip(past.clearance_m, -2, 10),
            np.clip(-side * past.drift_m_s, -5, 5),
            np.clip(past.accel_m_s2, -6, 4),
            np.clip(past.closing_m_s, -2, 25),
            past.own_accel_m_s2,
        ]
    )
    columns = [*states[..., 0], *(states[..., 0] - states[..., 1]), *(states[..., 1] - states[..., 2])]

    for size in (np.asarray(past.height), np.asarray(past.width)):
        for time_s in GROWTH_TIMES_S:  # The inverse size is in proportion to the range, whatever the object's own.
            present, slope = _line(ago_s, size[:, :1] / size, seen * np.exp(-ago_s / time_s))
            columns += [np.clip(slope / np.maximum(present, 0.3), -0.5, 1.2), np.clip(present, 0.8, 1.2)]
    turned_rad = np.cumsum(past.own_turn_rad_s * np.maximum(gaps_s, 0), axis=1)
    across_m = side * (past.bearing - turned_rad) * past.height_m / past.height
    columns += [np.clip(_line(ago_s, across_m, seen * np.exp(-ago_s / time_s))[1], -7, 7) for time_s in DRIFT_TIMES_S]

    lit_s = (np.cumprod(past.lit, axis=1) * ago_s).max(axis=1)
    variances = (now.x_variance, now.y_variance, now.vx_variance, now.vy_variance)
    columns += [
        *(np.log(np.maximum(now.gap_m, 1)), now.own_speed_m_s, now.own_speed_m_s - now.closing_m_s),
        *(np.minimum(now.age_s, 1.5), now.unseen_s, now.lit, np.minimum(lit_s, 1.5)),
        *(now.vehicle, now.walker, now.mono, now.standing, now.cut, *np.log(np.add(variances, 1e-3))),
        *(now.path_sigma_m, np.abs(now.own_turn_rad_s), np.log(now.height), period_s, notice_s),
    ]
    return np.column_stack(columns)
