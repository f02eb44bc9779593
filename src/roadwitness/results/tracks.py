"""tracks.csv."""

import csv
import math
from collections import OrderedDict
from typing import Any, TextIO

from roadwitness.graph import topics
from roadwitness.graph.params import Params
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.values import SECOND_NS
from roadwitness.values.objects import Risks, Tracks
from roadwitness.values.sensors import Frame

COLUMNS = (
    *("frame", "time_s", "track_id", "label", "x1", "y1", "x2", "y2", "score", "range_m", "lateral_m"),
    *(
        "intention",
        "collision_probability",
        "ttc_s",
        "range_sigma_m",
        "range_source",
        "range_approximate",
        "closing_speed_m_s",
    ),
    *("vx_m_s", "vy_m_s", "heading_rad", "p_left", "p_front", "p_right", "brake_lights", "unseen_s"),
)
REMEMBERED_FRAMES = 1024
LAMPS = {"braking": "lit", "unlit": "unlit", "unknown": ""}


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 3) + 0.0 if math.isfinite(value) else ""
    return value


class TracksTable(Stage[Params]):
    name = "tracks_csv"
    inputs = (Input(topics.LEFT, "number", Timing.IMMEDIATE), Input(topics.RISKS, "write", companions=(topics.TRACKS,)))

    def __init__(self, file: TextIO, start_ns: int) -> None:
        super().__init__(Params())
        self._csv, self._start_ns = csv.writer(file, lineterminator="\n"), start_ns
        self._numbers: OrderedDict[int, int] = OrderedDict()
        self._number = -1
        self._csv.writerow(COLUMNS)

    def number(self, frame: Frame) -> None:
        """Rows carry the recording's own frame numbers, which a skipped frame must not shift."""
        self._numbers.setdefault(frame.stamp_ns, frame.number)
        if len(self._numbers) > REMEMBERED_FRAMES:
            self._numbers.popitem(last=False)

    def write(self, risks: Risks, tracks: Tracks | None) -> None:
        self._number = self._numbers.pop(risks.stamp_ns, self._number + 1)
        if tracks is None:
            return
        time_s, camera = (risks.stamp_ns - self._start_ns) / SECOND_NS, tracks.viewpoint
        for track, risk in zip(tracks.objects, risks.objects, strict=True):
            # Without the vehicle's speed this is a relative velocity, which the closing speed already gives.
            velocity = (track.vx_m_s, track.vy_m_s, track.heading_rad)
            row = (
                *(self._number, time_s, track.track_id, track.label, *track.box, track.score),
                *(track.x_m - camera.x_m, track.y_m - camera.y_m, risk.intention, risk.collision_probability),
                *(
                    risk.ttc_s,
                    math.sqrt(track.covariance[0]),
                    track.source,
                    str(not camera.calibrated).lower(),
                    risk.closing_speed_m_s,
                ),
                *(velocity if math.isfinite(tracks.ego_speed_m_s) else ("", "", "")),
                *(*risk.intention_probability, LAMPS[track.lamp], track.unseen_s),
            )
            self._csv.writerow(map(_cell, row))
