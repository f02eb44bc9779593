"""Trying the warnings on simulated conflicts: the scorer of the benchmark, and the gate for a refitted network."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from roadwitness.graph import topics
from roadwitness.risk.stage import RiskStage
from roadwitness.simulator.conflicts import Case, cases
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.sightings import in_sight, true_boxes
from roadwitness.training.drives import tracked
from roadwitness.training.examples import actors_of
from roadwitness.values.objects import Risks, Tracks

LEAD_S = 1.5
REACTION_S = 0.4
EARLIEST_S = 4.0  # A warning before this is a false alarm that happened to be followed by an impact.
SIGHT_STEP_S = 0.05
Alarm = tuple[Tracks, int]
"""The frame in which a warning starts, and the index of its track."""


@dataclass(frozen=True)
class Trial:
    """One case as the tracker saw it."""

    family: str
    drive: SimulatedDrive
    frames: list[Tracks]
    due_s: float
    """When the driver has to have been warned; NaN in a safe case."""

    @property
    def is_conflict(self) -> bool:
        return self.drive.world.impact_s is not None

    def assess(self, stage: RiskStage) -> tuple[list[Risks], list[Alarm]]:
        stage.reset()
        risks, alarms = [], []
        for frame in self.frames:
            for topic, value in stage.assess(frame):
                if topic is topics.RISKS:
                    risks.append(value)
                elif value.active:
                    alarms.append((frame, frame.objects.index(value.track)))
        return risks, alarms

    def warned_s(self, alarms: Iterable[Alarm], latency_s: float = 0.0) -> float:
        """When the driver first hears of the conflict's other party, or in a safe case of anything. Else infinite."""
        impact_s = self.drive.world.impact_s
        for frame, index in alarms:
            time_s = self.drive.seconds(frame.stamp_ns) + latency_s
            if impact_s is None or (time_s >= impact_s - EARLIEST_S and actors_of(frame, self.drive)[index] == 0):
                return time_s
        return math.inf

    def passed(self, alarms: Iterable[Alarm], latency_s: float = 0.0) -> bool:
        """A conflict was warned of in time, or a safe case not at all."""
        warned_s = self.warned_s(alarms, latency_s)
        return warned_s <= self.due_s + 1e-6 if self.is_conflict else math.isinf(warned_s)


def _due_s(case: Case, drive: SimulatedDrive) -> float:
    """A conflict is visible once it has begun and the other party stays in the camera's sight."""
    if (impact_s := drive.world.impact_s) is None:
        return math.nan

    def seen(time_s: float) -> bool:
        return bool(in_sight(*true_boxes(drive.world, drive.rig, time_s)[:2])[0])

    times_s = np.arange(impact_s - LEAD_S - REACTION_S, impact_s, SIGHT_STEP_S).tolist()
    visible_s = max(case.onset_s, next(filter(seen, times_s), impact_s))
    return min(max(impact_s - LEAD_S, visible_s + REACTION_S), impact_s)


def trials(families: Iterable[str], seeds: range, rig: Rig) -> Iterator[Trial]:
    for family in families:
        for seed in seeds:
            for case in cases(family, seed):
                drive = SimulatedDrive(case.scenario, rig, seed=seed)
                yield Trial(family, drive, tracked(drive), _due_s(case, drive))
