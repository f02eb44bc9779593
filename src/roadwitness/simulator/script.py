"""The script of a drive. Places are metres along the road, and across it to the left of the ego's lane centre."""

from dataclasses import dataclass

import numpy as np

from roadwitness.values import Array

STEP_S = 0.01
LANE_M = 3.5
PEDAL_TIME_S = 0.5
EGO_FRONT_M, EGO_REAR_M, EGO_WIDTH_M = 3.6, 1.0, 1.8


@dataclass(frozen=True)
class SpeedChange:
    at_s: float
    to_m_s: float
    rate_m_s2: float


@dataclass(frozen=True)
class Shift:
    """A move across the road: a driver's S-curve, or at a steady pace."""

    at_s: float
    duration_s: float
    by_m: float
    steady: bool = False


@dataclass(frozen=True)
class Script:
    along_m: float = 0.0
    across_m: float = 0.0
    speed_m_s: float = 0.0
    changes: tuple[SpeedChange, ...] = ()
    shifts: tuple[Shift, ...] = ()

    def play(self, duration_s: float) -> tuple[Array, Array]:
        """Along and across, every STEP_S from 0."""
        time_s = np.arange(round(duration_s / STEP_S) + 1) * STEP_S
        speed = np.full_like(time_s, self.speed_m_s)
        for change in self.changes:
            before, since_s = np.interp(change.at_s, time_s, speed), time_s - change.at_s
            reach = change.rate_m_s2 * since_s
            speed = np.where(since_s > 0, before + np.clip(change.to_m_s - before, -reach, reach), speed)
        across = np.full_like(time_s, self.across_m)
        for shift in self.shifts:
            done = np.clip((time_s - shift.at_s) / shift.duration_s, 0, 1)
            across += shift.by_m * (done if shift.steady else done - np.sin(2 * np.pi * done) / (2 * np.pi))
        speed = smoothed(speed, PEDAL_TIME_S)
        return self.along_m + (np.cumsum(speed) - speed[0]) * STEP_S, across

    def along_at(self, time_s: float) -> float:
        return float(self.play(time_s)[0][-1])


def smoothed(signal: Array, span_s: float) -> Array:
    """The mean over the past `span_s`."""
    count = round(span_s / STEP_S)
    return np.convolve(np.pad(signal, (count - 1, 0), "edge"), np.ones(count) / count, "valid")


@dataclass(frozen=True)
class Actor:
    """A road user or signal, scripted by its centre. `facing` is 0 along the road, 90 to the left, 180 oncoming."""

    label: str
    script: Script
    facing_deg: int = 0
    colour: tuple[int, int, int] = (140, 90, 50)
    phases: tuple[tuple[float, str], ...] = ()
    """For a traffic light: from which second it shows which colour."""


@dataclass(frozen=True)
class Expected:
    """A maneuver that the script holds, and the factors that cause it, root cause first."""

    maneuver: str
    at_s: float
    causes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scenario:
    name: str
    duration_s: float
    ego: Script
    actors: tuple[Actor, ...] = ()
    bends: tuple[tuple[float, float], ...] = ()
    """From which metre the road has which curvature (1/m, left positive)."""
    bumps_s: tuple[float, ...] = ()
    skids_s: tuple[float, ...] = ()
    weather: str = "unknown"
    expected: tuple[Expected, ...] = ()
