"""What the tracker made of a drive, beside what then happened, as examples for fitting the network."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from roadwitness.risk.approach import approach
from roadwitness.risk.evidence import Evidence, observe
from roadwitness.risk.network import HORIZON_S
from roadwitness.risk.paths import SIDEWAYS_M_S
from roadwitness.risk.steering import Steering
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.script import EGO_FRONT_M, EGO_WIDTH_M
from roadwitness.training.drives import tracked
from roadwitness.values import Array
from roadwitness.values.objects import Tracks

MAX_RANGE_M = 60.0
UNKNOWN = -1


class Examples(NamedTuple):
    """A row for each track and slice."""

    evidence: Evidence
    travel: Array
    """The side to which the object went in the next second, as a state of intention, or UNKNOWN."""
    collides: Array
    rows_back: Array
    """To the same track's row in the slice before; 0 for its first."""

    @classmethod
    def joined(cls, parts: Iterable["Examples"]) -> "Examples":
        evidence, *columns = zip(*parts, strict=True)
        return cls(Evidence(*map(np.concatenate, zip(*evidence, strict=True))), *map(np.concatenate, columns))


Outcome = tuple[Tracks, Array, Array]
"""A frame, and for each track its sideways travel over the next second (or NaN) and whether it is about to be hit."""


def examples(outcomes: Iterable[Outcome], front_m: float, width_m: float) -> Iterator[Examples]:
    """Those of each frame, to be joined in this order."""
    earlier: dict[int, int] = {}
    steering, count = Steering(), 0
    for tracks, travel_m, collides in outcomes:
        path, rows = steering.path(tracks), {track.track_id: count + n for n, track in enumerate(tracks.objects)}
        if rows:
            near = approach(tracks, path, front_m, width_m)
            side = 1 - (travel_m > SIDEWAYS_M_S) + (travel_m < -SIDEWAYS_M_S)
            known = np.isfinite(travel_m) & (near.position_m[:, 0] < MAX_RANGE_M)
            rows_back = np.array([row - earlier.get(key, row) for key, row in rows.items()])
            yield Examples(observe(near), np.where(known, side, UNKNOWN), collides, rows_back)
        earlier, count = rows, count + len(rows)


def actors_of(tracks: Tracks, drive: SimulatedDrive) -> Array:
    """For each track, the actor that it follows: the nearest one of its label, counting range errors less."""
    corners = drive.world.corners(drive.seconds(tracks.stamp_ns))
    x, y = np.array([(track.x_m, track.y_m) for track in tracks.objects]).T[:, :, None]
    other = np.array(
        [[track.label != actor.label for actor in drive.world.scenario.actors] for track in tracks.objects]
    )
    return (np.hypot((x - corners.real.min(axis=1)) / 3, y - corners.imag.mean(axis=1)) + 100 * other).argmin(axis=1)


def simulated_outcomes(drive: SimulatedDrive) -> Iterator[Outcome]:
    for tracks in tracked(drive):
        time_s, world = drive.seconds(tracks.stamp_ns), drive.world
        if tracks.objects:
            actors = actors_of(tracks, drive)
            yield tracks, world.sideways_travel_m(time_s)[actors], world.on_collision_course(time_s, HORIZON_S)[actors]
        else:
            yield tracks, np.empty(0), np.empty(0, bool)


def simulated_examples(drives: Iterable[SimulatedDrive]) -> Examples:
    parts = (list(examples(simulated_outcomes(drive), EGO_FRONT_M, EGO_WIDTH_M)) for drive in drives)
    return Examples.joined(Examples.joined(frames) for frames in parts if frames)
