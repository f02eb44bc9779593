"""Micro-events among the tracked road users of one frame."""

import math
from collections.abc import Iterator

from roadwitness.context.lead import congestion, lead_events
from roadwitness.context.strengths import MOTORISED, STATIONARY_M_S, nearness, ramp, track_factor
from roadwitness.values import nanoseconds
from roadwitness.values.driving import Factor, Neighbour
from roadwitness.values.objects import Risk, Track, Tracks, Viewpoint

HEAVY = ("truck", "bus")
MIN_AGE_S = 0.25
LEAD_OVERLAP_M = 0.5
MAX_LEAD_M = 80.0
NEARBY_M, NEARBY_OFFSET_M = 40.0, 10.0
CROSSING_M_S, CROSSING_TIME_NS = 0.6, nanoseconds(0.35)
EDGE_SHARE = 0.01  # A box that the image cuts off seems to move as it shrinks.
CUT_IN_MEMORY_NS, FORESIGHT_S = nanoseconds(3.0), 0.5  # A driver answers where a merging vehicle is about to be.
RIDING_M_S, RIDING_AGE_S = 3.2, 1.0  # From behind, a detector often sees the rider and not the bicycle.


def _is_crossing(track: Track, risk: Risk) -> bool:
    sideways = abs(risk.path_drift_m_s)
    clearly = sideways > max(CROSSING_M_S, 1.5 * math.sqrt(track.covariance[18]))
    return (
        clearly and math.isfinite(track.heading_rad) and (track.label == "pedestrian" or sideways > abs(track.vx_m_s))
    )


def _is_cut_off(track: Track, view: Viewpoint) -> bool:
    return track.box[0] <= EDGE_SHARE * view.width or track.box[2] >= (1 - EDGE_SHARE) * view.width


class RoadUsers:
    def __init__(self) -> None:
        self._outside_ns: dict[int, int] = {}
        """When each track was last clear of the vehicle's path."""
        self._crossing_since_ns: dict[int, int] = {}

    def read(self, tracks: Tracks, risks: tuple[Risk, ...]) -> tuple[list[Neighbour], list[Factor]]:
        """Who is near, and the strongest instance of each micro-event."""
        now_ns, speed = tracks.stamp_ns, tracks.ego_speed_m_s
        pairs = [(track, risk) for track, risk in zip(tracks.objects, risks, strict=True) if track.age_s >= MIN_AGE_S]
        self._outside_ns = {
            track.track_id: now_ns if risk.path_clearance_m > 0.2 else self._outside_ns.get(track.track_id, -(2**62))
            for track, risk in pairs
        }
        view = tracks.viewpoint
        self._crossing_since_ns = {
            track.track_id: self._crossing_since_ns.get(track.track_id, now_ns)
            for track, risk in pairs
            if _is_crossing(track, risk) and not _is_cut_off(track, view)
        }
        roles = {track.track_id: _role(track, risk, speed) for track, risk in pairs}
        in_lane = [
            (track, risk)
            for track, risk in pairs
            if track.label in MOTORISED
            and roles[track.track_id] not in ("oncoming", "crossing")
            and risk.path_clearance_m < -LEAD_OVERLAP_M
            and (roles[track.track_id] == "ahead" or _path_trust(risk) > 0.5)
            and -1 < risk.gap_m < MAX_LEAD_M
            # The range of a vehicle alongside, of which the image shows a part, can be far too short.
            and (not _is_cut_off(track, view) or track.box[0] < view.ahead_column_px < track.box[2])
        ]
        found: list[Factor] = []
        if lead := min(in_lane, key=lambda pair: pair[1].gap_m, default=None):
            roles[lead[0].track_id] = "lead"
            found += lead_events(now_ns, *lead, speed)
            found += congestion(now_ns, lead, pairs, speed)
        for track, risk in pairs:
            if risk.gap_m > -1:
                found += self._own_events(now_ns, track, risk, speed)
        neighbours = [
            Neighbour(track.track_id, track.label, roles[track.track_id], risk.gap_m, risk.closing_speed_m_s)
            for track, risk in pairs
            if roles[track.track_id] == "lead" or (risk.gap_m < NEARBY_M and abs(track.y_m) < NEARBY_OFFSET_M)
        ]
        strongest = {factor.name: factor for factor in sorted(found, key=lambda f: (f.strength, -f.distance_m))}
        return neighbours, [factor for factor in strongest.values() if factor.strength > 0]

    def _own_events(self, now_ns: int, track: Track, risk: Risk, speed: float) -> Iterator[Factor]:
        near, clearance_m = nearness(risk, speed), risk.path_clearance_m
        inward_m_s = -math.copysign(1, risk.path_offset_m) * risk.path_drift_m_s
        leaving = clearance_m > 0 and inward_m_s < -CROSSING_M_S and not abs(track.vy_m_s) < CROSSING_M_S
        beside = ramp(clearance_m, 1.2, 0.0) * _path_trust(risk) * (not leaving)
        entering = 0.0
        if now_ns - self._crossing_since_ns.get(track.track_id, now_ns) >= CROSSING_TIME_NS:
            entering = ramp(clearance_m / inward_m_s, 3.5, 2.0) if inward_m_s > 0 else ramp(clearance_m, 0.8, 0.0)
        fast = track.vx_m_s - math.sqrt(track.covariance[12]) > max(RIDING_M_S, 4 * abs(track.vy_m_s))
        riding = fast and math.isfinite(speed) and track.age_s >= RIDING_AGE_S
        if track.label == "cyclist" or (track.label == "pedestrian" and riding):
            yield track_factor("cyclist", near * max(entering, beside), now_ns, track, risk, risk.closing_speed_m_s)
        elif track.label == "pedestrian":
            pace_m_s = math.hypot(track.vx_m_s, track.vy_m_s) if math.isfinite(speed) else abs(track.vy_m_s)
            name = "pedestrian_crossing" if entering else "pedestrian"
            yield track_factor(name, near * max(entering, beside), now_ns, track, risk, pace_m_s)
        elif math.isfinite(track.heading_rad) or math.isnan(speed):
            came_from_outside = now_ns - self._outside_ns[track.track_id] < CUT_IN_MEMORY_NS
            merging = came_from_outside * ramp(inward_m_s, 0.4, 0.9)
            merging *= ramp(clearance_m - FORESIGHT_S * inward_m_s, 0.6, 0.0)
            # The path sweeps over others when the vehicle itself steers, so the object has to move sideways too.
            merging *= _path_trust(risk) * ramp(-math.copysign(1, risk.path_offset_m) * track.vy_m_s, 0.3, 0.7)
            yield track_factor("cut_in", near * max(merging, entering), now_ns, track, risk, risk.closing_speed_m_s)
        if track.label in HEAVY:
            yield track_factor(
                "heavy_vehicle", near * ramp(clearance_m, 2.5, 0.5), now_ns, track, risk, risk.closing_speed_m_s
            )


def _role(track: Track, risk: Risk, speed: float) -> str:
    if math.isnan(speed):
        return "nearby"
    if _is_crossing(track, risk):
        return "crossing"
    onward_m_s = speed - risk.closing_speed_m_s
    limit_m_s = STATIONARY_M_S if track.label in MOTORISED else STATIONARY_M_S / 2
    if math.isnan(track.heading_rad) or abs(onward_m_s) < limit_m_s:
        return "stationary" if track.covariance[12] < STATIONARY_M_S**2 and abs(onward_m_s) < limit_m_s else "nearby"
    return "ahead" if onward_m_s > 0 else "oncoming"


def _path_trust(risk: Risk) -> float:
    """In a tight or changing bend the predicted path sweeps over things that the vehicle will never reach."""
    return ramp(risk.path_sigma_m, 2.5, 0.5)
