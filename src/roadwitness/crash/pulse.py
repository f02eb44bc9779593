"""Telling a crash pulse from a pothole, a slammed door or a dropped phone, and integrating it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roadwitness.values import SECOND_NS, Array
from roadwitness.values.sensors import GRAVITY_M_S2, Imu

TRIGGER_WINDOW_S = 0.15  # A crash is over in about this time, and braking gains only 5 km/h in it.
MEAN_S = 0.01
MIN_BLOW_M_S2 = 1.5 * GRAVITY_M_S2  # More than tyres can give.
MIN_ONE_WAY = 0.5
DRIVING_S, CHANCE_SIGMAS = 0.2, 3.0
EDGE = 0.02
FULL_SCALES_M_S2 = GRAVITY_M_S2 * np.array([2.0, 4.0, 8.0, 16.0, 32.0])
FLAT, NEAR_FULL_SCALE = 1e-5, 2e-3
MAX_STEPS, MIN_GAP_S = 3.5, 0.005
FALLING_M_S2, TUMBLING_RAD_S = 0.3 * GRAVITY_M_S2, 4.0


class Pulse(NamedTuple):
    start_ns: int
    end_ns: int
    delta_v_m_s: Array
    """Horizontal, in the sensor's axes."""
    peak_m_s2: float
    clipped: bool
    has_gap: bool
    sample_rate_hz: float


def is_loose(before: Sequence[Imu]) -> bool:
    """Whether the sensor was falling or tumbling just before the blow, as no vehicle does."""
    force = np.median([np.linalg.norm(sample.accel_m_s2) for sample in before])
    turn = np.median([np.linalg.norm(sample.gyro_rad_s) for sample in before])
    return bool(force < FALLING_M_S2 or turn > TUMBLING_RAD_S)


def is_clipped(accel: Array) -> bool:
    """An axis stays at its extreme for three samples, or that extreme is a usual full scale."""
    size = np.abs(accel)
    top = size.max(axis=0)
    flat = ((size >= top * (1 - FLAT)).sum(axis=0) >= 3) & (top > 0.95 * FULL_SCALES_M_S2[0])
    return bool(flat.any() or (np.abs(top[:, None] / FULL_SCALES_M_S2 - 1) < NEAR_FULL_SCALE).any())


def _change(times_s: Array, velocity: Array, span_s: float) -> Array:
    """Of the velocity, over the span that ends at each sample."""
    return velocity - np.column_stack([np.interp(times_s - span_s, times_s, axis) for axis in velocity.T])


def _sure_m_s(times_s: Array, push: Array, before: Array) -> float:
    """The largest change of velocity within the trigger's window that neither braking nor vibration explains.

    A slow logger draws a knock out to a whole step, so no sample counts for more than its larger neighbour.
    """
    padded = np.pad(push, 1)
    push = np.minimum(push, np.maximum(padded[:-2], padded[2:]))
    if push.max() < MIN_BLOW_M_S2:
        return 0.0
    step_s = float(np.median(np.diff(times_s)))
    driving = np.median(before[-max(round(DRIVING_S / step_s), 3) :])
    velocity = np.cumsum(push - driving)[:, None] * step_s
    shaking = np.percentile(np.abs(before - np.median(before)), 68)  # A standard deviation, blind to an earlier blow.
    by_chance_m_s = shaking * np.sqrt(TRIGGER_WINDOW_S * step_s)
    return float(_change(times_s, velocity, TRIGGER_WINDOW_S).max() - CHANCE_SIGMAS * by_chance_m_s)


def find_pulse(samples: Sequence[Imu], gravity: Array, before: Array, min_delta_v_m_s: float) -> Pulse | None:
    """`gravity` is the reading at rest, and `before` holds the readings that led up to the samples."""
    times_s = np.array([sample.stamp_ns - samples[0].stamp_ns for sample in samples]) / SECOND_NS
    accel = np.array([sample.accel_m_s2 for sample in samples])
    steps_s = np.diff(times_s)
    step_s = float(np.median(steps_s))
    up = gravity / np.linalg.norm(gravity)
    level = np.eye(3) - np.outer(up, up)

    felt = accel - gravity
    # Nothing is known of a gap, so it adds no more than a few steps would.
    gains = (felt[1:] + felt[:-1]) / 2 * np.minimum(steps_s, max(MAX_STEPS * step_s, MIN_GAP_S))[:, None]
    velocity = np.vstack([np.zeros(3), np.cumsum(gains, axis=0)])
    horizontal = velocity @ level
    last = int(np.linalg.norm(horizontal, axis=1).argmax())
    size_m_s = float(np.linalg.norm(horizontal[last]))
    if not size_m_s:
        return None
    along = horizontal[last] / size_m_s
    first, end = (int((horizontal @ along >= share * size_m_s).argmax()) for share in (EDGE, 1 - EDGE))
    first = max(first - 1, 0)

    clipped = is_clipped(accel)
    means = _change(times_s, velocity, MEAN_S) / MEAN_S
    shaken_m_s = np.linalg.norm(means[first + 1 : end + 1], axis=1) @ steps_s[first:end]
    if (
        _sure_m_s(times_s, felt @ along, (before - gravity) @ along) < min_delta_v_m_s / (2 if clipped else 1)
        or size_m_s < MIN_ONE_WAY * shaken_m_s  # A pothole shakes up and down, and a door to and fro.
    ):
        return None
    return Pulse(
        samples[first].stamp_ns,
        samples[end].stamp_ns,
        horizontal[last],
        float(np.linalg.norm(means @ level, axis=1).max()),
        clipped,
        bool((steps_s[first : end + 1] > max(MAX_STEPS * step_s, MIN_GAP_S)).any()),
        1 / step_s,
    )
