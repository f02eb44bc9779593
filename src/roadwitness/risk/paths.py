"""Where an object goes under each intention."""

import numpy as np

from roadwitness.risk.approach import SETTLING_S, Approach, travel_m
from roadwitness.values import Array

STEP_S = 0.5
TIMES_S = np.arange(1, 11) * STEP_S
SIDEWAYS_M_S = 0.5  # From this speed on, travel over a second counts as left or right.


def predicted_paths(near: Approach, *, over_ground: bool) -> Array:
    """(objects, intentions, times, 2): x and y in the vehicle's present axes.

    Left and right keep the object's sideways speed if that is what it is doing, and otherwise take the speed
    that it would most likely have if it were. Front lets any sideways speed die away.
    """
    vx, vy = near.velocity_m_s.T
    least_m_s = SIDEWAYS_M_S + np.minimum(near.sideways_sigma_m_s, SIDEWAYS_M_S) / 2
    paths = np.empty((len(vx), 3, len(TIMES_S), 2))
    paths[..., 0] = travel_m(vx, near.braking_m_s2, TIMES_S, stops=over_ground)[:, None]
    paths[:, 0, :, 1] = np.maximum(vy, least_m_s)[:, None] * TIMES_S
    settling_s = -SETTLING_S * np.expm1(-TIMES_S / SETTLING_S)
    paths[:, 1, :, 1] = np.minimum(np.maximum(vy, -SIDEWAYS_M_S), SIDEWAYS_M_S)[:, None] * settling_s
    paths[:, 2, :, 1] = np.minimum(vy, -least_m_s)[:, None] * TIMES_S
    return paths + near.position_m[:, None, None]
