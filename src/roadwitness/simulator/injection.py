"""Changing a real GPS trace in known ways: aggressive maneuvers, more noise, another place on the globe."""

import math
from collections.abc import Sequence

import numpy as np

from roadwitness.simulator.traces import placed
from roadwitness.values import Array
from roadwitness.values.fleet import Trace
from roadwitness.values.geodesy import steps_m

KINDS = ("braking", "acceleration", "weaving")
PAUSE_S = 30, 90
MIN_SPEED_M_S = 8.0
RECOVERY_M_S2 = 0.5


def _path_m(trace: Trace) -> Array:
    return np.cumsum(np.r_[0, steps_m(trace.latitude_deg, trace.longitude_deg)])


def _maneuver(kind: str, speed_m_s: float, rng: np.random.Generator) -> Array:
    """The velocity that it adds each second, as forward + i right."""
    if kind == "weaving":
        period_s, sideways_m_s2 = int(rng.integers(4, 8)), rng.uniform(1.5, 3)
        phase = math.tau * np.arange(period_s * rng.integers(2, 4) + 1) / period_s
        return 1j * sideways_m_s2 * period_s / math.tau * np.sin(phase)
    seconds = int(rng.integers(2, 4))
    change_m_s = seconds * (rng.uniform(2, 3) if kind == "acceleration" else -rng.uniform(3, 4.5))
    change_m_s = max(change_m_s, -0.8 * speed_m_s)
    back_s = math.ceil(abs(change_m_s) / RECOVERY_M_S2)
    return np.interp(np.arange(seconds + back_s + 1), (0, seconds, seconds + back_s), (0, change_m_s, 0)) + 0j


def injected(trace: Trace, kinds: Sequence[str], rng: np.random.Generator) -> Trace:
    """A trace at 1 Hz with a maneuver about every 75 s of driving. Positions, speed and course stay consistent."""
    added = np.zeros(len(trace.time_s), complex)
    row = int(rng.integers(5, PAUSE_S[0]))
    while row < len(added):
        change = _maneuver(rng.choice(kinds), trace.speed_m_s[row], rng)
        speeds = trace.speed_m_s[row : row + len(change)]
        if len(speeds) == len(change) and speeds.min() > MIN_SPEED_M_S and (speeds + change.real).min() > 0:
            added[row : row + len(change)] = change
            row += len(change) + int(rng.integers(*PAUSE_S))
        row += 1
    path_m, velocity = _path_m(trace), trace.speed_m_s + added
    shift_m = added * np.exp(1j * np.angle(np.gradient(path_m)))
    return placed(
        trace.time_s,
        np.abs(velocity),
        np.radians(trace.course_deg) + np.angle(velocity),
        path_m + np.cumsum(shift_m) - shift_m / 2,
        (trace.latitude_deg[0], trace.longitude_deg[0]),
    )


def noisier(trace: Trace, noise_m_s: float, rng: np.random.Generator) -> Trace:
    """As a worse receiver would see it: white noise on each axis of the velocity, and of the position in metres."""
    noise = rng.normal(0, noise_m_s, (2, len(trace.time_s), 2)) @ (1, 1j)
    velocity = trace.speed_m_s + noise[0]
    course_rad = np.radians(trace.course_deg) + np.angle(velocity)
    origin_deg = trace.latitude_deg[0], trace.longitude_deg[0]
    return placed(trace.time_s, np.abs(velocity), course_rad, _path_m(trace) + noise[1], origin_deg)


def moved(trace: Trace, origin_deg: tuple[float, float], turn_deg: float) -> Trace:
    """The same driving, from another place and turned clockwise."""
    path_m = _path_m(trace) * np.exp(1j * math.radians(turn_deg))
    return placed(trace.time_s, trace.speed_m_s, np.radians(trace.course_deg + turn_deg), path_m, origin_deg)
