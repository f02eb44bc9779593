"""GPS traces of simulated trips: a driver's style on a kind of road, seen through a noisy receiver."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roadwitness.values import Array
from roadwitness.values.fleet import Trace
from roadwitness.values.geodesy import EARTH_RADIUS_M

HOME_DEG = 48.0, 9.0


class Road(NamedTuple):
    limit_m_s: float
    hold_up_s: float
    """The mean time between things that slow the vehicle down."""
    slowed_to: tuple[float, float]
    """Shares of the limit. One below zero is a stop."""
    bend_radius_m: float


ROADS = {
    "town": Road(14.0, 45.0, (-0.7, 0.7), 60.0),
    "secondary": Road(24.0, 100.0, (0.4, 0.9), 350.0),
    "motorway": Road(32.0, 140.0, (0.75, 0.95), 1200.0),
}


class Style(NamedTuple):
    power_w_kg: float
    accel_m_s2: float
    brake_m_s2: float
    sideways_m_s2: float
    """What the driver accepts in a bend."""
    lane_changes_per_min: float
    lane_change_s: float
    haste: float
    """The wanted speed over the limit."""


CALM = Style(17.0, 1.4, 1.4, 2.0, 0.3, 7.0, 1.0)
AGGRESSIVE = Style(42.0, 2.8, 3.2, 3.4, 1.2, 4.0, 1.12)


def placed(time_s: Array, speed_m_s: Array, course_rad: Array, path_m: Array, origin_deg: tuple[float, float]) -> Trace:
    """A path of north + i east, laid on the globe step by step, so that every step keeps its length and course."""
    latitude = origin_deg[0] + np.degrees(path_m.real / EARTH_RADIUS_M)
    east_m = np.diff(path_m.imag, prepend=0) / np.cos(np.radians(latitude))
    longitude = (origin_deg[1] + np.degrees(np.cumsum(east_m) / EARTH_RADIUS_M) + 180) % 360 - 180
    return Trace(time_s, latitude, longitude, speed_m_s, np.degrees(course_rad) % 360)


def _drive(road: Road, style: Style, seconds: int, rng: np.random.Generator) -> Iterator[tuple[float, float]]:
    """Speed and course, once a second."""
    speed, accel, course = 0.8 * road.limit_m_s, 0.0, rng.uniform(0, math.tau)
    wander = bend = wanted_bend = slow_m_s = 0.0
    slow_until = bend_until = 0
    changed_at, side = -math.inf, 1
    for now in range(seconds):
        if now > slow_until and rng.random() < 1 / road.hold_up_s:
            slow_until, slow_m_s = (
                now + int(rng.integers(12, 35)),
                max(rng.uniform(*road.slowed_to), 0) * road.limit_m_s,
            )
        if now > bend_until:
            wanted_bend = 0 if wanted_bend else rng.choice((-1, 1)) / (road.bend_radius_m * rng.uniform(0.8, 3))
            bend_until = now + int(rng.integers(4, 12)) * (1 if wanted_bend else 3)
        wander += -wander / 15 + rng.normal(0, 0.012)
        wanted = slow_m_s if now <= slow_until else road.limit_m_s * style.haste * (1 + wander)
        wanted = min(wanted, math.sqrt(style.sideways_m_s2 / (abs(wanted_bend) + 1e-9)))
        # Drivers lift off for a small loss of speed, and brake in earnest only for a large one.
        pedal = math.tanh((wanted - speed) / (2 + speed / 4))
        most = min(style.accel_m_s2, style.power_w_kg / max(speed, 1)) if pedal > 0 else style.brake_m_s2
        accel += 0.6 * (pedal * most - accel)
        speed = max(speed + accel, 0)
        bend += 0.4 * (wanted_bend - bend)
        course += bend * speed
        if now > changed_at + 10 and speed > 10 and rng.random() < style.lane_changes_per_min / 60:
            changed_at, side = now, -side
        phase = min((now - changed_at) / style.lane_change_s, 1)
        sideways_m_s = side * 3.5 / style.lane_change_s * (1 - math.cos(math.tau * phase))
        yield speed, course + sideways_m_s / max(speed, 10)


def simulated_trip(road: str, style: Style, seconds: int, noise_m_s: float, rng: np.random.Generator) -> Trace:
    """The receiver's velocity has white noise on each axis, so its course spins at a standstill."""
    speed, course = np.array(list(_drive(ROADS[road], style, seconds, rng))).T
    velocity = speed * np.exp(1j * course)
    noise = rng.normal(0, noise_m_s, (2, seconds)) + 1j * rng.normal(0, noise_m_s, (2, seconds))
    path_m = np.cumsum(velocity) - velocity / 2 + noise[0] + np.cumsum(noise[0]) / 2
    seen = velocity + noise[1]
    return placed(np.arange(seconds, dtype=float), np.abs(seen), np.angle(seen), path_m, HOME_DEG)


def simulated_fleet(trips: int, aggressive: int, seed: int, seconds: int = 720) -> list[Trace]:
    """The first trips are the aggressive ones. Road, receiver and each side of the style vary from trip to trip."""
    rng = np.random.default_rng(seed)
    fleet = []
    for number in range(trips):
        usual = AGGRESSIVE if number < aggressive else CALM
        style = Style(*(np.array(usual[:-1]) * rng.lognormal(0, 0.15, len(usual) - 1)), usual.haste)  # type: ignore[call-arg]
        fleet.append(simulated_trip(rng.choice(list(ROADS)), style, seconds, rng.uniform(0.03, 0.3), rng))
    return fleet
