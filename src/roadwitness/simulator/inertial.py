"""What a cheap IMU and GPS receiver make of the ego's motion."""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from roadwitness.graph import topics
from roadwitness.graph.topics import Published
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.world import World
from roadwitness.values import nanoseconds
from roadwitness.values.geodesy import EARTH_RADIUS_M
from roadwitness.values.sensors import GRAVITY_M_S2, Fix, Imu, Velocity

ORIGIN_DEG = (48.0, 9.0)
ACCEL_NOISE_M_S2, ACCEL_BIAS_M_S2 = 0.25, 0.12
GYRO_NOISE_RAD_S, GYRO_BIAS_RAD_S = 0.004, 0.003
BUMP_M_S2, BUMP_HZ, BUMP_DECAY_S = 9.0, 4.0, 0.2
GPS_SIGMA_M, GPS_WANDER_S, GPS_SPEED_NOISE_M_S = 1.5, 60.0, 0.06


def _times_s(world: World, rate_hz: float) -> list[float]:
    return (np.arange(math.ceil(world.duration_s * rate_hz)) / rate_hz).tolist() if rate_hz else []


def imu_samples(world: World, rig: Rig, start_ns: int, rng: np.random.Generator) -> Iterator[Published]:
    times_s = _times_s(world, rig.imu_hz)
    level, yaw_rate = (np.interp(times_s, world.time_s, signal) for signal in world.ego_felt())
    vertical = np.full(len(times_s), GRAVITY_M_S2)
    for at_s in world.scenario.bumps_s:
        since_s = np.maximum(np.array(times_s) - at_s, 0)
        vertical += BUMP_M_S2 * np.sin(math.tau * BUMP_HZ * since_s) * np.exp(-since_s / BUMP_DECAY_S)
    accel = np.column_stack([level.real, level.imag, vertical]) @ rig.imu_rotation
    gyro = np.outer(yaw_rate, rig.imu_rotation[2])
    accel += rng.normal(0, ACCEL_BIAS_M_S2, 3) + rng.normal(0, ACCEL_NOISE_M_S2, accel.shape)
    gyro += rng.normal(0, GYRO_BIAS_RAD_S, 3) + rng.normal(0, GYRO_NOISE_RAD_S, gyro.shape)
    for time_s, force, turn in zip(times_s, accel.tolist(), gyro.tolist(), strict=True):
        yield topics.IMU, Imu(start_ns + nanoseconds(time_s), tuple(force), tuple(turn))


def gps_samples(world: World, rig: Rig, start_ns: int, rng: np.random.Generator) -> Iterator[Published]:
    error_m = complex(*rng.normal(0, GPS_SIGMA_M, 2))
    for time_s in _times_s(world, rig.gps_hz):
        kept = math.exp(-1 / rig.gps_hz / GPS_WANDER_S)
        error_m = kept * error_m + math.sqrt(1 - kept**2) * complex(*rng.normal(0, GPS_SIGMA_M, 2))
        now, stamp_ns = world.index(time_s), start_ns + nanoseconds(time_s)
        place = (world.ego[now] + error_m) / EARTH_RADIUS_M
        latitude = ORIGIN_DEG[0] + math.degrees(place.imag)
        longitude = ORIGIN_DEG[1] + math.degrees(place.real) / math.cos(math.radians(ORIGIN_DEG[0]))
        yield topics.FIX, Fix(stamp_ns, latitude, longitude, 0.0, GPS_SIGMA_M)
        velocity = world.ego_velocity[now] + complex(*rng.normal(0, GPS_SPEED_NOISE_M_S, 2))
        yield topics.VELOCITY, Velocity(stamp_ns, *cmath.polar(velocity))
