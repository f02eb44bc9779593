"""A simulated drive as a source for the graph."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from roadwitness.graph import topics
from roadwitness.graph.source import Deferred
from roadwitness.graph.topics import Published
from roadwitness.simulator.inertial import gps_samples, imu_samples
from roadwitness.simulator.render import Renderer
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import EGO_FRONT_M, EGO_WIDTH_M, Scenario
from roadwitness.simulator.sightings import Sightings
from roadwitness.simulator.world import World
from roadwitness.values import SECOND_NS, nanoseconds
from roadwitness.values.sensors import LEFT_FRAME, RIGHT_FRAME, Frame, Transforms

JPEG_QUALITY = 92


class SimulatedDrive:
    """Gives IMU and GPS with either rendered images or, far faster, ready measurements of the objects.

    The same scenario, rig and seed give the same samples. `world` holds the truth. A drive ends at an impact.
    """

    simulated = True
    start_ns = 1_700_000_000 * SECOND_NS

    def __init__(self, scenario: Scenario, rig: Rig | None = None, *, seed: int = 0, rendered: bool = False) -> None:
        self.rig, self._seed, self._rendered = rig or Rig(), seed, rendered
        self.world = World(scenario, np.random.default_rng((seed, 0)))
        self.description = f"simulated: {scenario.name}, seed {seed}"
        self.notes: list[str] = []
        self.frame_count = math.ceil(self.world.duration_s * self.rig.camera_hz - self.rig.camera_phase)
        self.image_size = (self.rig.width, self.rig.height) if rendered and self.frame_count else None
        self.settings: dict[str, dict[str, Any]] = {
            "risk": {"width_m": EGO_WIDTH_M, "front_m": EGO_FRONT_M},
            "scene": {"weather": scenario.weather},
        }

    def seconds(self, stamp_ns: int) -> float:
        return (stamp_ns - self.start_ns) / SECOND_NS

    def samples(self) -> Iterator[Published]:
        imu_rng, gps_rng, camera_rng = (np.random.default_rng((self._seed, stream)) for stream in (1, 2, 3))
        yield topics.TF_STATIC, Transforms(self.start_ns, self.rig.mounts())
        yield from heapq.merge(
            imu_samples(self.world, self.rig, self.start_ns, imu_rng),
            gps_samples(self.world, self.rig, self.start_ns, gps_rng),
            self._images() if self._rendered else self._measurements(camera_rng),
            key=lambda sample: sample[1].stamp_ns,
        )

    def _stamps_ns(self) -> Iterator[int]:
        for number in range(self.frame_count):
            yield self.start_ns + nanoseconds((number + self.rig.camera_phase) / self.rig.camera_hz)

    def _measurements(self, rng: np.random.Generator) -> Iterator[Published]:
        sightings = Sightings(self.world, self.rig, rng)
        for stamp_ns in self._stamps_ns():
            yield topics.MEASUREMENTS, sightings.measure(self.seconds(stamp_ns), stamp_ns)

    def _images(self) -> Iterator[Published]:
        renderer = Renderer(self.world, self.rig, self._seed)
        for number, stamp_ns in enumerate(self._stamps_ns()):
            for frame_id in (RIGHT_FRAME, LEFT_FRAME) if self.rig.baseline_m else (LEFT_FRAME,):
                image_topic, info_topic = topics.CAMERAS[frame_id]
                yield info_topic, replace(self.rig.camera_info(frame_id), stamp_ns=stamp_ns)
                yield image_topic, Deferred(stamp_ns, partial(self._frame, renderer, frame_id, stamp_ns, number))

    def _frame(self, renderer: Renderer, frame_id: str, stamp_ns: int, number: int) -> Frame:
        image = renderer.render(self.seconds(stamp_ns), self.rig.baseline_m if frame_id == RIGHT_FRAME else 0.0)
        encoded = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1]
        # Decoded again, so that the graph sees exactly what its bag stores.
        pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
        assert pixels is not None
        return Frame(stamp_ns, frame_id, pixels, encoded.tobytes(), number)
