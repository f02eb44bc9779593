"""The graph."""

from collections.abc import Mapping
from typing import Any

from roadwitness.context.maneuvers import Maneuvers
from roadwitness.context.scene import SceneStage
from roadwitness.context.stage import Context
from roadwitness.context.text.stage import Explainer
from roadwitness.crash.stage import ImpactStage
from roadwitness.fleet.stage import Monitor
from roadwitness.graph.params import Params
from roadwitness.graph.stage import Stage
from roadwitness.perception.depth.stage import Depth
from roadwitness.perception.detection.stage import Detector
from roadwitness.perception.ego.stage import Ego
from roadwitness.perception.tracking.stage import Tracker
from roadwitness.risk.stage import RiskStage
from roadwitness.views.annotated import Annotator
from roadwitness.views.cloud import CloudStage
from roadwitness.views.markers import Markers
from roadwitness.views.sentences import Sentences
from roadwitness.views.trail import TrailStage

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
        Monitor,
        Sentences,
        Markers,
        Annotator,
        CloudStage,
        TrailStage,
    )
}
RECORDING_STAGES = {name: stage for name, stage in STAGES.items() if not stage.live_only}


def build_stages(params: Mapping[str, Params], *, with_detector: bool) -> list[Stage[Any]]:
    return [stage(params[name]) for name, stage in RECORDING_STAGES.items() if with_detector or stage is not Detector]
