"""Running the graph over a story, and scoring an answer against its truth."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from measure import MODEL

from roadwitness.context.history import History
from roadwitness.context.stage import ContextParams
from roadwitness.graph import topics
from roadwitness.graph.bus import Bus
from roadwitness.graph.offline import OfflineRunner
from roadwitness.graph.topics import Published, Topic
from roadwitness.models.cache import prepared_model
from roadwitness.perception.boxes import iou
from roadwitness.perception.detection.stage import DetectorParams
from roadwitness.pipeline.settings import from_mapping, resolve
from roadwitness.pipeline.stages import STAGES
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.sightings import true_boxes
from roadwitness.values import SECOND_NS
from roadwitness.values.driving import NO_TRACK, Cause, Factor
from roadwitness.values.objects import SIGNALS, View
from stories import Story

MATCH_S, MATCH_IOU = 2.0, 0.3
SIGNAL_FACTORS = ("red_light", "yellow_light", "stop_sign")


def _blinded(samples: Iterable[Published], camera: str) -> Iterator[Published]:
    for topic, value in samples:
        if topic is not topics.MEASUREMENTS or camera == "clear":
            yield topic, value
        elif camera != "absent":
            yield topic, replace(value, view=View(camera), objects=())


def sensed(story: Story, *, rendered: bool) -> list[Published]:
    """What the sensors give, with the camera's part as measurements of objects."""
    drive = SimulatedDrive(story.scenario, story.rig, seed=story.seed, rendered=rendered)
    if not rendered:
        return list(_blinded(drive.samples(), story.camera))
    folder = prepared_model(DetectorParams(model=str(MODEL)), drive.image_size)
    params, samples = resolve(from_mapping({"detector": {"model": str(folder)}}, "benchmark")), []
    runner = OfflineRunner([STAGES[name](params[name]) for name in ("detector", "depth")])
    wanted = (topics.TF_STATIC, topics.IMU, topics.FIX, topics.VELOCITY, topics.MEASUREMENTS)
    runner.bus.listen(lambda *sample: samples.append(sample), *wanted)
    runner.run(drive.samples())
    return samples


@dataclass
class Played:
    story: Story
    drive: SimulatedDrive
    values: dict[Topic[Any], list[Any]]
    delays_s: list[float]
    """For each explanation: from its maneuver's end to the newest sample that had been read when it came."""

    @property
    def cause(self) -> Cause | None:
        """That of the maneuver which started nearest to the scripted one."""

        def off_s(cause: Cause) -> float:
            return abs(self.drive.seconds(cause.maneuver.start_ns) - self.story.at_s)

        return min((cause for cause in self.values[topics.CAUSES] if off_s(cause) < MATCH_S), key=off_s, default=None)

    def history(self) -> History:
        history = History(ContextParams().window_s)
        history.start_ns = self.drive.start_ns
        for scene in self.values[topics.SCENE]:
            history.add_scene(scene)
        for event in self.values[topics.ROAD_BUMPS] + self.values[topics.MANEUVERS]:
            history.add_felt(event)
        return history

    def is_bystander(self, factor: Factor) -> bool:
        story = self.story
        if factor.name in SIGNAL_FACTORS:
            return not any(actor.label in SIGNALS for actor in story.scenario.actors[: story.cast])
        if factor.track_id == NO_TRACK:
            return False
        frame = next(tracks for tracks in self.values[topics.TRACKS] if tracks.stamp_ns == factor.seen_ns)
        box = next(track.box for track in frame.objects if track.track_id == factor.track_id)
        boxes, range_m, _ = true_boxes(self.drive.world, story.rig, self.drive.seconds(factor.seen_ns))
        overlap = np.nan_to_num(iou(np.array([box]), boxes)[0]) * (range_m > 0)
        return overlap[: story.cast].max(initial=0) < max(overlap.max(), MATCH_IOU)  # So is a thing that is not there.


def play(story: Story, *, rendered: bool = False) -> Played:
    drive = SimulatedDrive(story.scenario, story.rig, seed=story.seed)
    params = resolve(from_mapping(drive.settings, "simulator"))
    names = ("ego", "tracker", "risk", "scene", "maneuvers", "context", "explainer")
    bus, played = Bus(STAGES[name](params[name]) for name in names), Played(story, drive, defaultdict(list), [])
    newest_ns = 0

    def on_explanation(_: Topic[Any], said: Any) -> None:
        played.delays_s.append((newest_ns - said.cause.maneuver.end_ns) / SECOND_NS)

    bus.listen(lambda topic, value: played.values[topic].append(value), *topics.TOPICS)
    bus.listen(on_explanation, topics.EXPLANATIONS)
    for sample in sensed(story, rendered=rendered):
        newest_ns = max(newest_ns, sample[1].stamp_ns)
        bus.publish([sample])
    bus.flush()
    return played


class Answer(NamedTuple):
    factors: Sequence[Factor]
    attribution: str


class Scores(NamedTuple):
    """Of one drive, or the means over many. A maneuver that was missed scores nothing."""

    dice: float
    root_first: float
    """NaN unless the camera can see and there is a cause."""
    bystander: float
    attribution: float


def scored(played: Played, answer: Answer | None) -> Scores:
    story, (factors, attribution) = played.story, answer or ((), "")
    names, innocent = {factor.name for factor in factors}, list(map(played.is_bystander, factors))
    has_root = story.attribution == "surroundings"
    return Scores(
        2 * len(names & story.factors) / (len(names) + len(story.factors)),
        (bool(factors) and factors[0].name == story.causes[0] and not innocent[0]) if has_root else np.nan,
        any(innocent),
        attribution == story.attribution,
    )


def published(played: Played) -> Answer | None:
    cause = played.cause
    return cause and Answer(cause.factors, cause.attribution)


def mean(scores: Iterable[Scores]) -> Scores:
    table = np.ma.masked_invalid(np.array(list(scores), float))
    return Scores(*table.mean(axis=0).filled(np.nan).tolist())
