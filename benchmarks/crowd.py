"""Time a frame of the tracker and the risk stage, with few objects and with many, as a Markdown table.

python benchmarks/crowd.py
"""

from time import perf_counter

import numpy as np
from measure import heading, row

from roadwitness.perception.tracking.stage import Tracker, TrackerParams
from roadwitness.risk.stage import RiskParams, RiskStage
from roadwitness.simulator.rig import Rig
from roadwitness.values import nanoseconds
from roadwitness.values.driving import Motion
from roadwitness.values.objects import Detection, Measurement, Measurements, View

FRAMES = 500
VIEWPOINT = Rig().viewpoint


def car(number: int, rng: np.random.Generator) -> Measurement:
    """One of a row across the image, which keeps pace with the vehicle."""
    left_px, range_m = 10 + 18 * number, 20 + number
    lateral_m = (VIEWPOINT.ahead_column_px - left_px - 8) / VIEWPOINT.focal_px * range_m
    place = (rng.normal(range_m, 0.2), 0.2**2, rng.normal(lateral_m, 0.1), 0.1**2)
    return Measurement(Detection("car", 0.9, (left_px, 150, left_px + 16, 170)), "stereo", *place, 1.5 / range_m)


def median_ms(count: int) -> np.ndarray:
    tracker, risk, rng, spent_s = Tracker(TrackerParams()), RiskStage(RiskParams()), np.random.default_rng(0), []
    for frame in range(FRAMES):
        stamp_ns = nanoseconds(1 + frame / 10)
        tracker.on_motion(Motion(stamp_ns, "imu+gps", "given", 10.0, *[0.0] * 8))
        seen = Measurements(stamp_ns, VIEWPOINT, View("clear"), tuple(car(number, rng) for number in range(count)))
        started = perf_counter()
        ((_, tracks),) = tracker.on_measurements(seen)
        tracked = perf_counter()
        list(risk.assess(tracks))
        spent_s.append((tracked - started, perf_counter() - tracked, perf_counter() - started))
    assert len(tracks.objects) == count
    return 1000 * np.median(spent_s, axis=0)


if __name__ == "__main__":
    heading("Objects", "Tracker, ms", "Risk, ms", "Both, ms")
    for objects in (10, 50):
        row(objects, *(f"{ms:.2f}" for ms in median_ms(objects)))
