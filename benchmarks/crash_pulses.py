"""The impact stage on a real crash pulse, and on real drives without one."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from measure import SHARED, heading, row

from roadwitness.crash.case import KMH
from roadwitness.crash.stage import ImpactParams, ImpactStage
from roadwitness.graph import topics
from roadwitness.recordings.find import find_recordings
from roadwitness.recordings.params import InputParams
from roadwitness.values import nanoseconds
from roadwitness.values.crash import Impact
from roadwitness.values.sensors import GRAVITY_M_S2, Imu

DATA = SHARED / "data"
DRIVES = (
    "imu-ferreira imu-mpu9250 bdd100k/info phone-and-can logger-exports rosbags/ros1-imu-gps.bag kitti-raw "
    "kitti-tracking"
)


def impacts_in(samples: Iterator[Imu] | Sequence[Imu]) -> list[Impact]:
    stage = ImpactStage(ImpactParams())
    found = [published for sample in samples for published in stage.on_imu(sample) or ()]
    return [impact for _, impact in (*found, *stage.flush())]


def nhtsa_pulse(every: int = 1, range_g: float = math.inf) -> list[Imu]:
    """The mean of the two channels, averaged over `every` samples."""
    curves = np.mean([np.loadtxt(path) for path in DATA.glob("crash/nhtsa-10146-pulse-*.tsv")], axis=0)
    times_s, felt_g = curves.reshape(-1, every, 2).mean(axis=1).T.tolist()
    return [
        Imu(nanoseconds(1 + time_s), (max(min(g, range_g), -range_g) * GRAVITY_M_S2, 0, GRAVITY_M_S2), (0, 0, 0))
        for time_s, g in zip(times_s, felt_g, strict=True)
    ]


def real_imus() -> Iterator[list[Imu]]:
    for found in (found for name in DRIVES.split() for found in find_recordings(DATA / name, InputParams())):
        if samples := [value for topic, value in found.open().samples() if topic is topics.IMU and type(value) is Imu]:
            yield samples


def report() -> None:
    heading("NHTSA 10146, 65.1 km/h", "Delta-v, km/h", "Clipped")
    for every, range_g in product((1, 10, 100), (math.inf, 16)):
        (impact,) = impacts_in(nhtsa_pulse(every, range_g))
        row(f"{10_000 // every} Hz, {range_g} g", f"{KMH * impact.delta_v_m_s:.1f}", impact.clipped)
    drives = list(real_imus())
    minutes = sum(drive[-1].stamp_ns - drive[0].stamp_ns for drive in drives) / nanoseconds(60)
    largest_g = max(math.hypot(*sample.accel_m_s2) for drive in drives for sample in drive) / GRAVITY_M_S2
    found = sum(len(impacts_in(drive)) for drive in drives)
    print(
        f"\n{found} impacts in {len(drives)} real recordings with an IMU: {minutes:.0f} min, up to {largest_g:.1f} g."
    )
