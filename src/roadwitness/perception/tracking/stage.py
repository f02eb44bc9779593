"""The tracker stage."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from roadwitness.graph import topics
from roadwitness.graph.params import Params, number
from roadwitness.graph.stage import Input, Stage
from roadwitness.graph.topics import Published
from roadwitness.perception.boxes import areas, cut_edges, intersections, iou
from roadwitness.perception.tracking import kalman, modes, table
from roadwitness.perception.tracking.association import MAX_DISTANCE_SQUARED, associate, mahalanobis_squared
from roadwitness.perception.tracking.kinds import FAMILY, LABELS
from roadwitness.perception.tracking.odometry import Odometry
from roadwitness.values import Array, from_columns
from roadwitness.values.driving import Motion
from roadwitness.values.objects import SIGNALS, Measurements, Track, Tracks, View, Viewpoint

MIN_BOX_PX = 2.0
DUPLICATE_SHARE = 0.85
REPEAT_IOU, RIDER_SHARE = 0.45, 0.55
FROZEN_S, MOVING_M_S = 0.25, 1.0  # A picture that stays the same while the vehicle moves is a frozen camera's.
LIT = 0.55
YOUNG_S = 1.1
HIDDEN_SHARE, MAX_HIDDEN_S = 0.4, 1.5  # That long behind something else does not count towards `forget_s`.
SLOW_COAST = 2.5  # Times `coast_s`: the longest time between frames that one miss may still bridge.


class TrackerParams(Params):
    start_score: float = number(0.35, "", 0, 1, "Weakest detection that starts a track")
    confirm_score: float = number(0.6, "", 0, 10, "Sum of detection scores from which a track is reported")
    report_score: float = number(0.3, "", 0, 1, "Lowest running mean of its scores at which a track is reported")
    coast_s: float = number(0.15, "s", 0, 5, "How long an unseen track is still reported, at its predicted place")
    forget_s: float = number(1.5, "s", 0, 10, "How long an unseen track keeps its identity")


class Tracker(Stage[TrackerParams]):
    name = "tracker"
    params_type = TrackerParams
    inputs = (Input(topics.MOTION, "on_motion"), Input(topics.MEASUREMENTS, "on_measurements"))
    outputs = (topics.TRACKS,)

    def __init__(self, params: TrackerParams) -> None:
        super().__init__(params)
        self._next_id = 0  # Outlives a reset, so that an id never means two objects.

    def reset(self) -> None:
        self._odometry = Odometry()
        self._tracks = np.zeros(0, table.TRACK)

    def on_motion(self, motion: Motion) -> None:
        self._odometry.add(motion)

    def on_measurements(self, frame: Measurements) -> Iterator[Published]:
        viewpoint, ego = frame.viewpoint, self._odometry
        tracks = self._tracks  # `compress`, `take` and `put` move whole records, far quicker than indexing does.
        self.step = step = ego.advance(frame.stamp_ns, frame.turn_rad)  # Training follows the vehicle by it.
        if frame.unchanged_s > FROZEN_S and ego.speed_m_s > MOVING_M_S:
            frame = replace(frame, view=View("stale"), objects=())
        table.predict(tracks, step, viewpoint)
        in_view = (tracks["box"][:, 2:] - tracks["box"][:, :2]).min(axis=1) > MIN_BOX_PX
        # What keeps its bearing at the image's edge seems to leave, until its speed is known.
        in_view |= tracks["recent"] & (tracks["age_s"] < YOUNG_S)
        tracks["hidden_s"] += step.elapsed_s * _hidden(tracks)
        missed_s = tracks["unseen_s"] - np.minimum(tracks["hidden_s"], MAX_HIDDEN_S)
        tracks = tracks.compress(in_view & (missed_s <= self.params.forget_s))

        seen = table.sightings([item for item in frame.objects if item.detection.label not in SIGNALS], viewpoint)
        fresh = seen["score"] >= self.params.start_score
        if len(tracks) and len(seen):
            fresh[self._continue(tracks, seen, fresh, viewpoint)] = False
            if fresh.any():
                fresh &= ~_repeats(seen, tracks.compress(tracks["unseen_s"] == 0))
        tracks = tracks.compress((tracks["id"] >= 0) | (tracks["unseen_s"] == 0))
        if fresh.any():
            tracks = np.concatenate([tracks, table.born(seen[fresh], viewpoint)])
        confirmed = np.flatnonzero((tracks["id"] < 0) & (tracks["evidence"] >= self.params.confirm_score))
        tracks["id"][confirmed] = self._next_id + np.arange(len(confirmed))
        self._next_id += len(confirmed)
        self._tracks = tracks

        signals = tuple(item for item in frame.objects if item.detection.label in SIGNALS)
        objects = _as_values(self._reported(tracks, step.elapsed_s, viewpoint))
        ego_state = (ego.speed_m_s, ego.accel_m_s2, ego.yaw_rate_rad_s)
        yield topics.TRACKS, Tracks(frame.stamp_ns, viewpoint, frame.view, *ego_state, objects, signals)

    def _continue(self, tracks: Array, seen: Array, strong: Array, viewpoint: Viewpoint) -> Array:
        """Correct the tracks in place, and return the sightings that were used."""
        distance = mahalanobis_squared(*table.estimate(tracks, 2), seen["measured"], seen["error"])
        allowed = FAMILY[tracks["label"], None] == FAMILY[seen["label"]]
        # After so long behind something, overlap alone would give a track to what hides it.
        allowed &= (distance < MAX_DISTANCE_SQUARED) | (tracks["unseen_s"] <= self.params.forget_s)[:, None]
        hidden = tracks["hidden_s"] > tracks["unseen_s"] / 2
        rows, columns = associate(tracks["box"], seen["box"], distance, allowed, strong, tracks["recent"], hidden)
        if len(rows):
            tracks.put(rows, table.corrected(tracks.take(rows), seen.take(columns), viewpoint))
        return columns

    def _reported(self, tracks: Array, elapsed_s: float, viewpoint: Viewpoint) -> Array:
        """A track coasts only if it was seen for longer, not out of the image, and not on top of one like it."""
        seen_s = tracks["age_s"] - tracks["unseen_s"]
        leaving = cut_edges(tracks["box"], viewpoint.width, viewpoint.height)[:, ::2].any(axis=1)
        leaving |= areas(tracks["box"]) == 0
        # A slow camera, too, may miss an object once.
        coast_s = max(self.params.coast_s, min(elapsed_s, SLOW_COAST * self.params.coast_s))
        current = tracks["unseen_s"] <= np.minimum(coast_s, seen_s / 2) * ~leaving
        tracks = tracks.compress((tracks["id"] >= 0) & (tracks["score"] >= self.params.report_score) & current)
        coasting, family = tracks["unseen_s"] > 0, FAMILY[tracks["label"]]
        if coasting.any():
            area = areas(tracks["box"])
            covered = intersections(tracks["box"], tracks["box"]) > DUPLICATE_SHARE * np.minimum(area, area[:, None])
            alike = (family == family[:, None]) & (area < 3 * area[:, None])
            tracks = tracks.compress(~(coasting & (covered & alike & ~coasting).any(axis=1)))
        return tracks


def _hidden(tracks: Array) -> Array:
    """Which of those unseen in the frame before should be behind something nearer that was seen."""
    missing = ~tracks["recent"]
    if missing.any():
        boxes, x_m = tracks["box"], tracks["state"][:, kalman.STEADY, kalman.X]
        cover = intersections(boxes[missing], boxes) * (tracks["recent"] & (x_m < x_m[missing, None]))
        missing[missing] = cover.sum(axis=1) > HIDDEN_SHARE * areas(boxes[missing])
    return missing


def _repeats(seen: Array, tracks: Array) -> Array:
    """Which sightings are a second box on a tracked object, such as the rider of a bicycle."""
    alike = FAMILY[seen["label"], None] == FAMILY[tracks["label"]]
    area, track_area = areas(seen["box"])[:, None], areas(tracks["box"])
    smaller = np.where(area < 2 * track_area, np.minimum(area, track_area), area)  # A far larger box is someone nearer.
    within = intersections(seen["box"], tracks["box"]) > RIDER_SHARE * smaller
    on_bicycle = within & (tracks["label"] == LABELS.index("cyclist"))
    return np.any(alike & (on_bicycle | (iou(seen["box"], tracks["box"]) > REPEAT_IOU)), axis=1)


def _as_values(tracks: Array) -> tuple[Track, ...]:
    state, covariance = table.estimate(tracks, kalman.HEIGHT + 1)
    headings = np.array(modes.heading(state, covariance, 1 - tracks["weights"][:, kalman.STILL]))
    state, covariance = np.delete(state, kalman.AY, axis=1), covariance[:, :5, :5]
    columns = {
        "track_id": tracks["id"].tolist(),
        "label": [LABELS[label] for label in tracks["label"].tolist()],
        "box": map(tuple, tracks["box"].tolist()),
        "source": ["mono" if mono else "stereo" for mono in tracks["mono"].tolist()],
        "covariance": map(tuple, covariance.reshape(-1, 25).tolist()),
        "lamp": ["braking" if lit > LIT else "unlit" if lit >= 0 else "unknown" for lit in tracks["lamp"].tolist()],
        **{name: tracks[name].tolist() for name in ("score", "age_s", "unseen_s")},
        **dict(zip(("x_m", "y_m", "vx_m_s", "vy_m_s", "ax_m_s2", "height_m"), state.T.tolist(), strict=True)),
        **dict(zip(("heading_rad", "heading_variance_rad2"), headings.tolist(), strict=True)),
    }
    return from_columns(Track, columns)
