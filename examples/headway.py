"""A stage of one's own, the time gap to the vehicle ahead: `python examples/headway.py RECORDING [MODEL]`."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

from roadwitness.api import Input, Params, Qos, Run, Stage, Topic, number, topics
from roadwitness.values.objects import VEHICLES, Tracks


@dataclass(frozen=True)
class Headway:
    stamp_ns: int
    track_id: int
    gap_s: float


HEADWAY = Topic("headway", Headway, "", Qos.STATE, "The time gap to the vehicle ahead")


class HeadwayParams(Params):
    lane_m: float = number(3.0, "m", 1, 10, "Width of the strip in which a vehicle counts as ahead")


class HeadwayStage(Stage[HeadwayParams]):
    name = "headway"
    params_type = HeadwayParams
    inputs = (Input(topics.TRACKS, "measure"),)
    outputs = (HEADWAY,)

    def measure(self, tracks: Tracks) -> Iterator[tuple[Topic[Headway], Headway]]:
        ahead = [t for t in tracks.objects if t.label in VEHICLES and abs(t.y_m) < self.params.lane_m / 2]
        if ahead and tracks.ego_speed_m_s > 1:  # An unknown speed is NaN, which fails this too.
            lead = min(ahead, key=lambda track: track.x_m)
            range_m = lead.x_m - tracks.viewpoint.x_m
            yield HEADWAY, Headway(tracks.stamp_ns, lead.track_id, range_m / tracks.ego_speed_m_s)


if __name__ == "__main__":
    recording, model = [*sys.argv[1:], None][:2]
    run = Run(recording, model=model, stages=[HeadwayStage(HeadwayParams(lane_m=3.5))])
    for headway in run.values(HEADWAY):
        print(f"{run.seconds(headway.stamp_ns):6.1f} s  {headway.gap_s:.1f} s behind track {headway.track_id}")
