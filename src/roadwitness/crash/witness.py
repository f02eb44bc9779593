"""What the other stages knew in the seconds before an impact."""

import math
from collections.abc import Iterable, Sequence

from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.driving import Motion, Scene
from roadwitness.values.objects import SIZES, Track, Tracks

SECONDS_BEFORE = 5
STALE_SPEED_NS = nanoseconds(0.5)
LOST_NS = nanoseconds(1.5)  # A detector loses what fills the picture, so the last sighting may be this old.
BONNET_M, CABIN_M, HALF_WIDTH_M = 2.0, 2.5, 0.9  # Ahead of the camera, behind it, and to either side.
MAX_MISS_M = 2.5
FROM_BEHIND_RAD = math.radians(125)


def speeds_before(motions: Sequence[Motion], start_ns: int) -> tuple[float, ...]:
    def speed_m_s(stamp_ns: int) -> float:
        fresh = (m.speed_m_s for m in reversed(motions) if 0 <= stamp_ns - m.stamp_ns <= STALE_SPEED_NS)
        return next(fresh, math.nan)

    return tuple(speed_m_s(start_ns - second * SECOND_NS) for second in range(SECONDS_BEFORE + 1))


def last_light(scenes: Iterable[Scene], start_ns: int) -> str:
    """A light leaves the picture before the vehicle reaches the junction, so the last one seen counts."""
    recent = [scene for scene in scenes if 0 <= start_ns - scene.stamp_ns <= SECONDS_BEFORE * SECOND_NS]
    return next((scene.traffic_light for scene in reversed(recent) if scene.traffic_light != "unknown"), "unknown")


def _miss_m(track: Track, frame: Tracks, start_ns: int) -> float:
    """The gap between the track and the vehicle, had both carried on until the impact."""
    ahead_s = (start_ns - frame.stamp_ns) / SECOND_NS
    own_m_s = frame.ego_speed_m_s if math.isfinite(frame.ego_speed_m_s) else 0.0
    x_m = track.x_m + (track.vx_m_s - own_m_s) * ahead_s - frame.viewpoint.x_m
    size = SIZES[track.label]
    turn = abs(math.sin(track.heading_rad)) if math.isfinite(track.heading_rad) else 0.0
    reach_m = HALF_WIDTH_M + max(size.width_m, turn * size.length_m) / 2
    return math.hypot(max(x_m - BONNET_M, -CABIN_M - x_m, 0), max(abs(track.y_m + track.vy_m_s * ahead_s) - reach_m, 0))


def other_party(frames: Iterable[Tracks], start_ns: int, direction_rad: float) -> tuple[tuple[Track, ...], float]:
    """The track that was about to touch the vehicle, if any, and its speed over the ground."""
    if abs(direction_rad) > FROM_BEHIND_RAD:  # The camera looks ahead, so whatever it saw is a bystander.
        return (), math.nan
    sightings = {
        track.track_id: (track, frame)
        for frame in frames
        if 0 <= start_ns - frame.stamp_ns <= LOST_NS
        for track in frame.objects
    }
    near = [(miss, *seen) for seen in sightings.values() if (miss := _miss_m(*seen, start_ns)) <= MAX_MISS_M]
    if not near:
        return (), math.nan
    _, track, frame = min(near, key=lambda entry: entry[0])
    return (track,), math.hypot(track.vx_m_s, track.vy_m_s) if math.isfinite(frame.ego_speed_m_s) else math.nan
