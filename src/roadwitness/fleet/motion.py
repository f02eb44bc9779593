"""Accelerations along and across the path, from a receiver that has noise and glitches."""

import math
from typing import NamedTuple

import numpy as np

from roadwitness.fleet.seconds import MARGIN_S, MOVING_M_S, Seconds, wrapped_deg
from roadwitness.values import Array
from roadwitness.values.geodesy import MAX_ACCEL_M_S2, MAX_SPEED_M_S

MAX_PULL_M_S2 = 7.0
SPIKE_M_S = 2.0
STEERING_M_S = 5.0
"""Any slower, and the course is mostly noise."""
SETTLING_S = 3
"""A receiver's filter needs this long after a start, a gap or a glitch."""
MAX_NOISE_M_S2 = 1.0
"""More than this would hide the driving, which must not then pass for calm."""
MAD_TO_SIGMA = 1.4826


class Motion(NamedTuple):
    """In the shape of `Seconds`. Each acceleration is the mean over the two seconds around its column."""

    speed_m_s: Array
    forward_m_s2: Array
    """NaN where it cannot be trusted."""
    right_m_s2: Array
    """Zero where it cannot be trusted."""
    forward_noise_m_s2: Array
    """One for each segment."""
    right_noise_m_s2: Array


def shifted(values: Array, seconds: int, fill: float = np.nan) -> Array:
    """In each column, the value of so many seconds later."""
    result = np.full_like(values, fill)
    if seconds >= 0:
        result[:, : values.shape[1] - seconds] = values[:, seconds:]
    else:
        result[:, -seconds:] = values[:, :seconds]
    return result


def _logged_or(logged: Array, derived: Array, needed: Array) -> Array:
    """A whole segment takes the one or the other, because the step between them would look like a maneuver."""
    enough = (~np.isnan(logged) & needed).sum(axis=1) >= 0.5 * (~np.isnan(derived) & needed).sum(axis=1)
    return np.where(enough[:, None], logged, derived)


def _spikes(steps: Array) -> Array:
    """The steps to and from a value that leaps out and straight back."""
    following = shifted(steps, 1)
    size = np.minimum(np.abs(steps), np.abs(following))
    around = np.fmax(np.abs(shifted(steps, -1)), np.abs(shifted(steps, 2)))
    out = (steps * following < 0) & (size > SPIKE_M_S) & ~(around > size / 2)
    return out | shifted(out, -1, False)


def _starting_up(speed: Array, travel_m_s: Array) -> Array:
    """Such a receiver reports no speed while its positions already move, and then takes seconds to catch up."""
    unready = (speed < MOVING_M_S / 2) & (np.minimum(travel_m_s, shifted(travel_m_s, -1)) > STEERING_M_S)
    unready |= np.isnan(speed)
    behind = travel_m_s - speed > STEERING_M_S
    for _ in range(MARGIN_S):
        unready |= behind & shifted(unready, -1, False)
    return unready


def _noise(steps: Array, usable: Array) -> Array:
    """What white noise on the velocity adds to an acceleration over two seconds.

    A vehicle cannot change its acceleration back and forth within seconds, so the fourth differences of its velocity
    are noise, of 70 times the variance. Their median passes over the few that a real maneuver makes.
    """
    rough = np.sort(np.abs(np.diff(np.where(usable, steps, np.nan), 3)), axis=1)  # NaN goes last.
    median = rough[np.arange(len(rough)), (~np.isnan(rough)).sum(axis=1) // 2]
    return np.nan_to_num(median) * MAD_TO_SIGMA / math.sqrt(70 * 2)


def motion(seconds: Seconds) -> Motion:
    travel = np.pad(seconds.steps_m, ((0, 0), (0, 1)), constant_values=np.nan)
    travel_m_s = np.abs(travel)
    speed = _logged_or(seconds.speed_m_s, np.where(travel_m_s < MAX_SPEED_M_S, travel_m_s, np.nan), np.array(True))
    speed[_starting_up(speed, travel_m_s)] = np.nan
    gain = shifted(speed, 1) - speed
    bad = np.isnan(gain) | (gain < -MAX_ACCEL_M_S2) | (gain > MAX_PULL_M_S2) | _spikes(gain)
    doubtful = np.any([shifted(bad, step, True) for step in range(-SETTLING_S, 2)], axis=0)
    noise = _noise(gain, ~bad & (speed > MOVING_M_S))
    forward = np.where(doubtful | (noise[:, None] > MAX_NOISE_M_S2), np.nan, (gain + shifted(gain, -1)) / 2)

    steering = np.minimum(speed, shifted(speed, 1)) > STEERING_M_S
    course = _logged_or(seconds.course_deg, np.degrees(np.angle(travel)), steering)
    swing = np.radians(wrapped_deg(shifted(course, 1) - course)) * (speed + gain / 2)
    steering &= ~doubtful & (np.abs(swing) < MAX_ACCEL_M_S2) & ~_spikes(swing)
    right = np.where(steering & shifted(steering, -1, False), (swing + shifted(swing, -1)) / 2, 0)
    return Motion(speed, forward, right, noise, _noise(swing, steering))
