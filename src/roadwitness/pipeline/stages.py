"""The graph."""

from collections.abc import Mapping
from typing import Any

from roadwitness.context.maneuvers import Maneuvers
from roadwitness.context.scene import SceneStage
from roadwitness.context.stage import Context
from roadwitness.context.text.stage import Explainer
from roadwitness.crash.stage import ImpactStage
from roadwitness.graph.params import Params
from roadwitness.graph.stage import Stage
from roadwitness.perception.depth.stage import Depth
from roadwitness.perception.detection.stage import Detector
from roadwitness.perception.ego.stage import Ego
from roadwitness.perception.tracking.stage import Tracker
from roadwitness.risk.stage import RiskStage
from roadwitness.views.markers import Markers

# Upstream first.
STAGES: dict[str, type[Stage[Any]]] = {
    stage.name: stage
    for stage in (
        Detector,
        Depth,
        Ego,
        Tracker,
        RiskStage,
        SceneStage,
        Maneuvers,
        Context,
        Explainer,
        ImpactStage,
        Markers,
    )
}


def build_stages(params: Mapping[str, Params], *, with_detector: bool) -> list[Stage[Any]]:
    return [stage(params[name]) for name, stage in STAGES.items() if with_detector or stage is not Detector]
