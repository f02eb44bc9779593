"""The risk stage."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from roadwitness.graph import topics
from roadwitness.graph.params import Params, number, option
from roadwitness.graph.stage import Input, Stage
from roadwitness.graph.topics import Published
from roadwitness.risk import paths
from roadwitness.risk.approach import NEVER_S, approach
from roadwitness.risk.evidence import observe
from roadwitness.risk.glimpses import Recent
from roadwitness.risk.network import SHIPPED, SLICE_S, Network
from roadwitness.risk.steering import EgoPath, Steering
from roadwitness.risk.urgency import shipped, urgencies
from roadwitness.risk.warnings import Warnings
from roadwitness.values import SECOND_NS, from_columns
from roadwitness.values.objects import INTENTIONS, Risk, Risks, Tracks

COURSE_MARGIN_M = 0.3  # An object that would be missed by more than this has no time to collision.
NO_BELIEF = [0.0, 0.0, 0.0]


class RiskParams(Params):
    width_m: float = number(1.8, "m", 0.2, 5, "Width of the vehicle")
    front_m: float = number(3.6, "m", 0, 25, "From base_link forward to the bumper")
    warn_probability: float = number(0.5, "", 0.01, 1, "Collision probability, or urgency, from which to warn")
    warn_ttc_s: float = number(2.1, "s", 0.2, 5, "Time to collision from which to warn")
    latency_s: float = number(0.0, "s", 0, 2, "From exposure until a warning is out; warnings allow for it")
    model: str = option("", "A dbn.json from `roadwitness train`; empty is the shipped one")


class RiskStage(Stage[RiskParams]):
    name = "risk"
    params_type = RiskParams
    inputs = (Input(topics.TRACKS, "assess"),)
    outputs = (topics.RISKS, topics.WARNINGS)

    def __init__(self, params: RiskParams) -> None:
        super().__init__(params)
        self.network = Network.read(Path(params.model or SHIPPED).expanduser())
        self._urgency = shipped()

    def reset(self) -> None:
        self._beliefs: dict[int, list[float]] = {}
        self._warnings = Warnings(self.params.warn_probability, self.params.warn_ttc_s, self.params.latency_s)
        self._steering, self._recent = Steering(), Recent()
        self._stamp_ns = 0

    def assess(self, tracks: Tracks) -> Iterator[Published]:
        yield topics.RISKS, (risks := self.risks(tracks))
        self._recent.add(tracks, risks.objects)
        pairs = list(zip(tracks.objects, risks.objects, strict=True))
        urgent = urgencies(self._urgency, self._recent, self.params.warn_ttc_s + self.params.latency_s)
        own = tracks.ego_speed_m_s, tracks.ego_accel_m_s2
        for warning in self._warnings.update(tracks.stamp_ns, pairs, *own, urgent):
            yield topics.WARNINGS, warning

    def risks(self, tracks: Tracks) -> Risks:
        """Takes the filter on to this frame."""
        elapsed_s = (tracks.stamp_ns - self._stamp_ns) / SECOND_NS if self._beliefs else SLICE_S
        path = self._steering.path(tracks)
        risks = self._risks(tracks, path, elapsed_s) if tracks.objects else ()
        self._beliefs = {risk.track_id: list(risk.intention_probability) for risk in risks}
        self._stamp_ns = tracks.stamp_ns
        return Risks(tracks.stamp_ns, paths.STEP_S, risks)

    def flush(self) -> Iterable[Published]:
        return [(topics.WARNINGS, warning) for warning in self._warnings.end_all(self._stamp_ns)]

    def _risks(self, tracks: Tracks, path: EgoPath, elapsed_s: float) -> tuple[Risk, ...]:
        near = approach(tracks, path, self.params.front_m, self.params.width_m)
        belief = np.array([self._beliefs.get(track.track_id, NO_BELIEF) for track in tracks.objects])
        table = self.network.step(belief, belief.sum(axis=1) == 0, observe(near), elapsed_s)
        intention = table.sum(axis=1)
        ttc_s = np.where((near.arrival_s < NEVER_S) & (near.miss_m < COURSE_MARGIN_M), near.arrival_s, math.nan)
        routes = paths.predicted_paths(near, over_ground=math.isfinite(tracks.ego_speed_m_s))
        numbers = {
            "collision_probability": table[:, 0].sum(axis=1),
            "ttc_s": ttc_s,
            "gap_m": near.gap_m,
            "closing_speed_m_s": near.closing_m_s,
            "path_offset_m": near.offset_m,
            "path_drift_m_s": near.drift_m_s,
            "path_sigma_m": path.sigma_m(near.position_m[:, 0], 0.0),
            "path_clearance_m": near.clearance_m,
            "miss_m": near.miss_m,
        }
        lists = {"intention_probability": intention, "table": table, "paths_m": routes}
        columns = {
            "track_id": [track.track_id for track in tracks.objects],
            "intention": [INTENTIONS[state] for state in intention.argmax(axis=1).tolist()],
            **{name: array.tolist() for name, array in numbers.items()},
            **{name: map(tuple, array.reshape(len(belief), -1).tolist()) for name, array in lists.items()},
        }
        return from_columns(Risk, columns)
