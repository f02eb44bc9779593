"""The network's observed variables, as a weight on each of their states."""

import math
from typing import NamedTuple

import numpy as np

from roadwitness.risk.approach import Approach
from roadwitness.values import Array

VELOCITY_EDGES_M_S = np.array([-1.5, -0.8, -0.5, -0.25, 0.25, 0.5, 0.8, 1.5])
ARRIVAL_EDGES_S = np.array([0.7, 1.2, 1.7, 2.1, 2.5, 3.2])
MISS_EDGES_M = np.array([-0.7, -0.2, 0.3, 1.0])
ORIENTATIONS = ("still", "along", "leftward", "oncoming", "rightward")
POSITIONS = ("left", "in_path", "right")
NEIGHBOURS = ("free", "go_left", "go_right", "block")
NEIGHBOUR_REACH_M = 15.0
NEIGHBOUR_SIDEWAYS_M_S = 0.6
TRAFFIC_M_S = 2.5  # Who is slower is on foot or turning in, and does not follow the flow.
LANE_HALF_M = 1.5
BLOCKED_WITHIN_S = 3.0
# The tables are fitted on estimates, so they hold much of the tracker's noise already.
TRACK_BLUR = 0.5


class Evidence(NamedTuple):
    """Arrays of (objects, states), whose rows sum to 1. In the paper's terms, `position` and `miss` are position."""

    velocity: Array
    orientation: Array
    neighbours: Array
    position: Array
    miss: Array
    distance: Array


STATE_COUNTS = {
    "velocity": len(VELOCITY_EDGES_M_S) + 1,
    "orientation": len(ORIENTATIONS),
    "neighbours": len(NEIGHBOURS),
    "position": len(POSITIONS),
    "miss": len(MISS_EDGES_M) + 1,
    "distance": len(ARRIVAL_EDGES_S) + 1,
}


def soft_bins(value: Array, sigma: Array, edges: Array) -> Array:
    """The share of a bell curve about each value that falls between the edges (a logistic stands in for it)."""
    below = np.empty((len(value), edges.shape[-1] + 2))
    below[:, 0], below[:, -1] = -1, 1
    below[:, 1:-1] = np.tanh(0.85 * (edges - value[:, None]) / (sigma[:, None] + 1e-9))
    return (below[:, 1:] - below[:, :-1]) / 2


def observe(near: Approach) -> Evidence:
    heading = near.heading_rad
    quarter = np.rint(np.where(np.isnan(heading), 0.0, heading) / (math.pi / 2)).astype(int) % 4
    position = np.where(near.clearance_m < 0, 1, np.where(near.offset_m > 0, 0, 2))
    return Evidence(
        velocity=soft_bins(near.velocity_m_s[:, 1], TRACK_BLUR * near.sideways_sigma_m_s, VELOCITY_EDGES_M_S),
        orientation=np.eye(len(ORIENTATIONS))[np.where(np.isnan(heading), 0, 1 + quarter)],
        neighbours=np.eye(len(NEIGHBOURS))[_neighbours(near)],
        position=np.eye(len(POSITIONS))[position],
        miss=_miss(near, np.hypot(TRACK_BLUR * near.drift_sigma_m, near.path_sigma_m)),
        distance=soft_bins(near.arrival_s, TRACK_BLUR * near.arrival_sigma_s, ARRIVAL_EDGES_S),
    )


def _miss(near: Approach, sigma_m: Array) -> Array:
    """An unsure path may pass on either side of an object, so the offset's bell is folded about zero."""
    edges_m = np.maximum(near.reach_m[:, None] + MISS_EDGES_M, 0)
    bins = soft_bins(near.arrival_offset_m, sigma_m, np.hstack([-edges_m[:, ::-1], edges_m]))
    folded = bins[:, len(MISS_EDGES_M) :].copy()
    folded[:, 1:] += bins[:, len(MISS_EDGES_M) - 1 :: -1]
    return folded


def _neighbours(near: Approach) -> Array:
    """Whether those who travel with an object move sideways, or something slower is in its way."""
    (x, y), (vx, vy) = near.position_m.T, near.velocity_m_s.T
    dx, dy, dvx = x - x[:, None], y - y[:, None], vx - vx[:, None]
    moving = ~np.isnan(near.heading_rad) & (vx * vx + vy * vy > TRAFFIC_M_S**2)
    company = (dx * dx + dy * dy < NEIGHBOUR_REACH_M**2) & (np.abs(dvx) < 3) & moving & moving[:, None]
    np.fill_diagonal(company, False)
    flow_m_s = company @ vy / np.maximum(company.sum(axis=1), 1)
    blocked = moving & ((np.abs(dy) < LANE_HALF_M) & (dx > 0) & (dx < -dvx * BLOCKED_WITHIN_S)).any(axis=1)
    return np.where(flow_m_s > NEIGHBOUR_SIDEWAYS_M_S, 1, np.where(flow_m_s < -NEIGHBOUR_SIDEWAYS_M_S, 2, 3 * blocked))
