"""How each object and the vehicle approach one another, measured along and across the vehicle's predicted path.

Both parties keep braking as they are, until they stand.
"""

import math
from dataclasses import dataclass

import numpy as np

from roadwitness.risk.steering import EgoPath
from roadwitness.values import Array
from roadwitness.values.objects import SIZES, Tracks

TIMES_S = np.linspace(0, 8, 41)
NEVER_S = 99.0
SETTLING_S = 1.0  # In about this time, the sideways speed of a lane change dies away.
LENGTHWISE_COS2 = (0.5, 0.8)  # From 45° to 27° off the path.
SLOW_M_S = 1.5


@dataclass(frozen=True)
class Approach:
    """One entry for each track."""

    position_m: Array
    velocity_m_s: Array
    braking_m_s2: Array
    sideways_sigma_m_s: Array
    heading_rad: Array
    """Relative to the path; NaN for an object that is not clearly moving."""
    gap_m: Array
    closing_m_s: Array
    offset_m: Array
    drift_m_s: Array
    clearance_m: Array
    arrival_s: Array
    """When the bumper draws level with the object, or NEVER_S."""
    arrival_sigma_s: Array
    reach_m: Array
    """The offset at which the two would just touch."""
    arrival_offset_m: Array
    """Unsigned."""
    drift_sigma_m: Array
    path_sigma_m: Array

    @property
    def miss_m(self) -> Array:
        return self.arrival_offset_m - self.reach_m


def travel_m(speed_m_s: Array, braking_m_s2: Array, times_s: Array, *, stops: bool) -> Array:
    """Distance covered by each mover (rows) at each time (columns)."""
    speed, braking = speed_m_s[:, None], braking_m_s2[:, None]
    moving_s = np.minimum(times_s, np.abs(speed) / np.maximum(braking, 1e-9)) if stops else times_s
    return speed * moving_s - braking * moving_s**2 / 2


def _known(value: float) -> float:
    return value if math.isfinite(value) else 0.0


def approach(tracks: Tracks, path: EgoPath, front_m: float, width_m: float) -> Approach:
    x, y, vx, vy, ax, heading, length_m, object_width_m, x_var, y_var, vx_var, vy_var, ax_var = np.array(
        [
            (t.x_m, t.y_m, t.vx_m_s, t.vy_m_s, t.ax_m_s2, t.heading_rad, *SIZES[t.label][:2], *t.covariance[::6])
            for t in tracks.objects
        ]
    ).T
    # Without the vehicle's speed, velocities are relative ones, and nothing can be said to come to a stand.
    over_ground = math.isfinite(tracks.ego_speed_m_s)
    speed, curvature = _known(tracks.ego_speed_m_s), path.curvature

    angle = np.arctan2(curvature * x, 1 - curvature * y)
    along_m = angle / curvature if abs(curvature) > 1e-9 else x
    offset_m = (2 * y - curvature * (x * x + y * y)) / (1 + np.hypot(curvature * x, 1 - curvature * y))
    cos, sin = np.cos(angle), np.sin(angle)
    onward, drift = vx * cos + vy * sin, vy * cos - vx * sin
    heading = (heading - angle + math.pi) % math.tau - math.pi
    # What barely moves lies along the road, whichever way its noisy velocity points.
    side_on = np.where(np.isnan(heading), 0.0, drift**2 / (onward**2 + drift**2 + SLOW_M_S**2))
    reach_m = (width_m + object_width_m + side_on * (length_m - object_width_m)) / 2

    # A deceleration counts as far as it stands out from its own noise, or brake lights vouch for it.
    braking, lit = np.maximum(-ax, 0), np.array([track.lamp == "braking" for track in tracks.objects])
    braking *= np.where(lit, 1.0, ax**2 / (ax**2 + ax_var + 1e-9)) * ((onward > 0) | (not over_ground))
    ego_braking = max(-_known(tracks.ego_accel_m_s2), 0.0) * over_ground
    travelled = travel_m(np.append(onward, speed), np.append(braking, ego_braking), TIMES_S, stops=over_ground)
    gap_m = along_m - front_m
    gaps = gap_m[:, None] + travelled[:-1] - travelled[-1]
    step = np.maximum((gaps <= 0).argmax(axis=1), 1)
    before, after = gaps[np.arange(len(x)), np.array([step - 1, step])]
    meets = (before > 0) & (after <= 0)
    impact_m_s = np.maximum((before - after) / TIMES_S[1], 0.1)
    arrival_s = np.where(meets, TIMES_S[step - 1] + before / impact_m_s, NEVER_S)

    ahead_s = np.where(meets, arrival_s, 0.0)
    meeting_m = along_m + np.maximum(onward, -speed / 2) * ahead_s
    # Who travels along the road and drifts is changing lane, which ends, and ends in a lane. Who crosses goes on.
    lengthwise = np.interp(np.nan_to_num(np.cos(heading) ** 2), LENGTHWISE_COS2, (0, 1)) * over_ground
    drifting_s = ahead_s + lengthwise * (-SETTLING_S * np.expm1(-ahead_s / SETTLING_S) - ahead_s)
    return Approach(
        position_m=np.array([x, y]).T,
        velocity_m_s=np.array([vx, vy]).T,
        braking_m_s2=braking,
        sideways_sigma_m_s=np.sqrt(vy_var),
        heading_rad=heading,
        gap_m=gap_m,
        closing_m_s=speed - onward,
        offset_m=offset_m,
        drift_m_s=drift,
        clearance_m=np.abs(offset_m) - reach_m,
        arrival_s=arrival_s,
        arrival_sigma_s=np.sqrt(x_var + ahead_s**2 * vx_var) / np.where(meets, impact_m_s, 10.0),
        reach_m=reach_m,
        arrival_offset_m=np.abs(offset_m + drift * drifting_s),
        drift_sigma_m=np.sqrt(y_var + drifting_s**2 * vy_var),
        path_sigma_m=path.sigma_m(meeting_m, ahead_s),
    )
