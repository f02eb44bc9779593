"""The tracks as one array with a record each: their birth, their motion, and what a detection does to them."""

import math

import numpy as np

from roadwitness.perception.boxes import clipped
from roadwitness.perception.tracking import kalman, kinds, modes
from roadwitness.perception.tracking.kalman import AGILE, AX, AY, HEIGHT, MODES, RANGE_ERROR, SIZE, VX, VY, X, Y
from roadwitness.perception.tracking.kinds import LABELS, VOTE
from roadwitness.perception.tracking.odometry import EgoStep
from roadwitness.values import Array
from roadwitness.values.objects import Measurement, Viewpoint

LAMPS = {"braking": 1.0, "unlit": 0.0, "unknown": math.nan}

RELABEL_MAJORITY = 1.5
LASTING_SHARE = 0.45  # Of a measurement's variance, from frame to frame.
BOX_TIME_S = 0.09
SCORE_TIME_S = 0.25
LAMP_TIME_S = 0.15
LOST_RANGE_S = 0.35
EDGE_SIGMA_PX = 1.0
HEIGHT_SIGMA_SHARE = 0.03
SLOW_M_S = 2.0
OWN_JERK_DENSITY = 3.0
LIGHTING_UP = 0.3

SIGHTING = np.dtype(
    [
        ("label", int),
        ("score", float),
        ("box", float, 4),
        ("measured", float, 3),
        ("error", float, (2, 2)),
        ("noise", float, (3, 3)),
        ("lasting", float, (2, 2)),
        ("mono", bool),
        ("lamp", float),
    ]
)
TRACK = np.dtype(
    [
        ("id", int),
        ("label", int),
        ("votes", float, len(LABELS)),
        ("score", float),
        ("evidence", float),
        ("box", float, 4),
        ("weights", float, MODES),
        ("state", float, (MODES, SIZE)),
        ("covariance", float, (MODES, SIZE, SIZE)),
        ("mono", bool),
        ("recent", bool),  # Seen in the frame before.
        ("lamp", float),
        ("lit_s", float),
        ("age_s", float),
        ("unseen_s", float),
        ("hidden_s", float),
        ("outlying_s", float),
    ]
)


def sightings(measurements: list[Measurement], viewpoint: Viewpoint) -> Array:
    seen = np.zeros(len(measurements), SIGHTING)
    if not measurements:
        return seen
    seen["label"], seen["score"], seen["box"], seen["lamp"], seen["mono"] = zip(
        *(
            (LABELS.index((d := m.detection).label), d.score, d.box, LAMPS[d.lamp], m.source == "mono")
            for m in measurements
        ),
        strict=True,
    )
    range_m, lateral_m, ratio, range_variance, lateral_variance = np.array(
        [(m.range_m, m.lateral_m, m.height_ratio, m.range_variance_m2, m.lateral_variance_m2) for m in measurements]
    ).T
    seen["measured"] = np.array([range_m + viewpoint.x_m, lateral_m + viewpoint.y_m, ratio]).T
    # The columns are one standard deviation each: along the line of sight, and sideways.
    axes = np.zeros((len(seen), 2, 2))
    axes[:, 0, 0], axes[:, 1, 1] = np.sqrt(range_variance), np.sqrt(lateral_variance)
    axes[:, 1, 0] = axes[:, 0, 0] * lateral_m / range_m
    seen["error"], seen["lasting"] = axes @ axes.transpose(0, 2, 1), axes * math.sqrt(LASTING_SHARE)
    seen["noise"][:, :2, :2] = seen["error"] * (1 - LASTING_SHARE)
    seen["noise"][:, 2, 2] = (EDGE_SIGMA_PX / viewpoint.focal_px) ** 2 + (HEIGHT_SIGMA_SHARE * ratio) ** 2
    return seen


def born(seen: Array, viewpoint: Viewpoint) -> Array:
    """Tracks without an id yet, taken to stand still until their motion shows."""
    tracks = np.zeros(len(seen), TRACK)
    for name in ("label", "score", "box", "mono", "lamp"):
        tracks[name] = seen[name]
    tracks["id"], tracks["evidence"] = -1, seen["score"]
    tracks["votes"][np.arange(len(seen)), seen["label"]] = seen["score"] * VOTE[seen["label"]]
    tracks["weights"] = modes.FIRST_WEIGHTS
    tracks["state"], tracks["covariance"] = _first_estimate(seen, viewpoint)
    return tracks


def _first_estimate(seen: Array, viewpoint: Viewpoint) -> tuple[Array, Array]:
    state, covariance = np.zeros((len(seen), SIZE)), np.zeros((len(seen), SIZE, SIZE))
    x_m, y_m, ratio = seen["measured"].T
    range_m, whole = x_m - viewpoint.x_m, np.isfinite(ratio)
    typical_m = kinds.HEIGHT_M[seen["label"]]
    state[:, X], state[:, Y], state[:, HEIGHT] = x_m, y_m, np.where(whole, ratio * range_m, typical_m)
    covariance[:, :2, :2] = seen["error"]
    covariance[:, RANGE_ERROR:, RANGE_ERROR:] = np.eye(2)
    covariance[:, :2, RANGE_ERROR:] = -seen["lasting"]
    covariance[:, RANGE_ERROR:, :2] = -seen["lasting"].transpose(0, 2, 1)
    # The height is the range times the ratio, so it shares the range's error.
    shared = np.where(whole, ratio, 0.0)[:, None] * covariance[:, X]
    covariance[:, HEIGHT] = covariance[:, :, HEIGHT] = shared
    own = range_m**2 * seen["noise"][:, 2, 2] + ratio * shared[:, X]
    covariance[:, HEIGHT, HEIGHT] = np.where(whole, own, (0.3 * typical_m) ** 2)
    state, covariance = (np.repeat(array[:, None], MODES, axis=1) for array in (state, covariance))
    covariance[..., [VX, VY], [VX, VY]] = kinds.FIRST_SPEED_SIGMA_M_S[seen["label"]] ** 2
    covariance[..., [AX, AY], [AX, AY]] = kinds.DENSITIES[seen["label"], :, 1] / 4
    return state, covariance


def estimate(tracks: Array, size: int) -> tuple[Array, Array]:
    """The first `size` states over all modes, and their covariance."""
    state, covariance = tracks["state"][..., :size], tracks["covariance"][..., :size, :size]
    state, covariance = modes.merged(tracks["weights"][:, None], state, covariance)
    return state[:, 0], covariance[:, 0]


def predict(tracks: Array, step: EgoStep, viewpoint: Viewpoint) -> None:
    """Carry tracks to the next frame. The motion in metres moves the boxes too, each edge at its own depth."""
    camera = (viewpoint.x_m, viewpoint.y_m)
    label, mean = tracks["label"], (tracks["weights"][:, None] @ tracks["state"])[:, 0]
    before = mean[:, :2] - camera
    # The direction of travel, as a projection. What is slow, or has only a relative velocity, lies along the road.
    velocity = mean[:, VX:AX] * step.speed_known
    along = velocity[:, :, None] * velocity[:, None] + ((SLOW_M_S**2, 0), (0, 0))
    along = (along / (along[:, :1, :1] + along[:, 1:, 1:])).reshape(-1, 1, 1, 4)
    densities = kinds.DENSITIES[label]
    agility = densities[..., :1] * along + densities[..., 1:] * ((1, 0, 0, 1) - along)
    if not step.speed_known:  # The vehicle's own braking then shows in every object.
        agility[:, AGILE, 1, 0] += OWN_JERK_DENSITY
    half_depth_m = (kinds.LENGTH_M[label] * along[:, 0, 0, 0] + kinds.WIDTH_M[label] * along[:, 0, 0, 3]) / 2
    tracks["lit_s"] = (tracks["lit_s"] + step.elapsed_s) * (tracks["lamp"] > LIGHTING_UP)
    weights, state, covariance = modes.interact(
        tracks["weights"],
        tracks["state"],
        tracks["covariance"],
        kinds.STOP_M_S[label],
        tracks["lit_s"],
        step,
    )
    state, tracks["covariance"] = kalman.predict(state, covariance, agility, half_depth_m, step)
    tracks["weights"], tracks["state"] = weights, state
    shift = (weights[:, None] @ state)[:, 0, :2] - camera - before

    centre = np.array((viewpoint.ahead_column_px, viewpoint.horizon_row_px) * 2)
    tangents = (centre - tracks["box"]) / viewpoint.focal_px
    far_edge = tangents * (-1, 0, 1, 0) > 0
    behind_m = far_edge * kinds.LENGTH_M[label, None]
    depth_m = np.maximum(before[:, :1], 1.0) + behind_m
    sideways_m = (shift[:, 1:] - step.turn_rad * (behind_m - half_depth_m[:, None])) * (1, 0, 1, 0)
    moved = centre - viewpoint.focal_px * (tangents * depth_m + sideways_m) / np.maximum(depth_m + shift[:, :1], 0.5)
    tracks["box"] = clipped(moved, viewpoint.width, viewpoint.height)
    tracks["recent"] = tracks["unseen_s"] == 0
    tracks["age_s"] += step.elapsed_s
    tracks["unseen_s"] += step.elapsed_s


def corrected(tracks: Array, seen: Array, viewpoint: Viewpoint) -> Array:
    """Each track after the sighting in the same row."""
    gap_s = tracks["unseen_s"].copy()
    state, covariance, log_likelihood, outlier = kalman.update(
        tracks["state"], tracks["covariance"], seen["measured"], seen["noise"], seen["lasting"], viewpoint.x_m
    )
    tracks["weights"] = modes.reweighted(tracks["weights"], log_likelihood)
    tracks["outlying_s"] = (tracks["outlying_s"] + np.minimum(gap_s, LOST_RANGE_S / 2.5)) * outlier
    if (lost := tracks["outlying_s"] > LOST_RANGE_S).any():  # The track, not the measurement, is what is wrong.
        state[lost], covariance[lost] = _first_estimate(seen[lost], viewpoint)
        tracks["outlying_s"][lost], tracks["weights"][lost] = 0, modes.FIRST_WEIGHTS
    tracks["state"], tracks["covariance"] = state, covariance

    def follow(name: str, time_s: float) -> Array:
        gain = -np.expm1(-gap_s / time_s)
        return (tracks[name].T + gain * (seen[name] - tracks[name]).T).T

    tracks["box"], tracks["score"] = follow("box", BOX_TIME_S), follow("score", SCORE_TIME_S)
    tracks["lamp"] = np.where(np.isnan(tracks["lamp"]), seen["lamp"] / 2, follow("lamp", LAMP_TIME_S))
    tracks["evidence"] += seen["score"]
    tracks["mono"], tracks["unseen_s"], tracks["hidden_s"] = seen["mono"], 0, 0

    rows, votes = np.arange(len(tracks)), tracks["votes"]
    votes[rows, seen["label"]] += seen["score"] * VOTE[seen["label"]]
    outvoted = votes.max(axis=1) > RELABEL_MAJORITY * votes[rows, tracks["label"]]
    tracks["label"] = np.where(outvoted, votes.argmax(axis=1), tracks["label"])
    return tracks
