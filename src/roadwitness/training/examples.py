"""What the tracker made of simulated drives, beside the truth, as rows for fitting the network."""

from collections.abc import Iterator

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


def actors_of(tracks: Tracks, drive: SimulatedDrive) -> Array:
    """For each track, the actor that it follows: the nearest one of its label, counting range errors less."""
    corners = drive.world.corners(drive.seconds(tracks.stamp_ns))
    x, y = np.array([(track.x_m, track.y_m) for track in tracks.objects]).T[:, :, None]
    other = np.array(
        [[track.label != actor.label for actor in drive.world.scenario.actors] for track in tracks.objects]
    )
    return (np.hypot((x - corners.real.min(axis=1)) / 3, y - corners.imag.mean(axis=1)) + 100 * other).argmin(axis=1)


def examples(drive: SimulatedDrive) -> Iterator[dict[str, int]]:
    """A row for each track and frame that follows another; the names of the earlier slice's states end in 0."""
    earlier: dict[int, dict[str, int]] = {}
    steering = Steering()
    for tracks in tracked(drive):
        present, path = {}, steering.path(tracks)
        if tracks.objects:
            time_s, actors = drive.seconds(tracks.stamp_ns), actors_of(tracks, drive)
            travel_m = drive.world.sideways_travel_m(time_s)[actors]
            states = [
                weights.argmax(axis=1)
                for weights in observe(approach(tracks, path, EGO_FRONT_M, EGO_WIDTH_M), soft=False)
            ]
            states.append(np.where(travel_m > SIDEWAYS_M_S, 0, np.where(travel_m < -SIDEWAYS_M_S, 2, 1)))
            states.append(1 - drive.world.on_collision_course(time_s, HORIZON_S)[actors])
            for track, row in zip(tracks.objects, np.transpose(states).tolist(), strict=True):
                present[track.track_id] = dict(zip((*Evidence._fields, "travel", "collision"), row, strict=True))
                if track.track_id in earlier and track.x_m < MAX_RANGE_M:
                    yield present[track.track_id] | {
                        f"{name}0": state for name, state in earlier[track.track_id].items()
                    }
        earlier = present
