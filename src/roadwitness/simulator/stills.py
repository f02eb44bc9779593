"""Seeded pictures of traffic with a camera's range of texture and exposure, for calibrating int8 detectors."""

from collections.abc import Iterator

import cv2
import numpy as np

from roadwitness.simulator.render import Renderer
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.scenarios import EVENT_S, random_scenario
from roadwitness.simulator.world import World
from roadwitness.values import Array

FAMILIES = ("queue", "traffic", "crossing", "signal", "braking_lead", "obstacle_swerve")
GRAIN_CELLS_PX = (2, 5, 14, 50)


def rendered_stills(width: int, height: int, count: int) -> Iterator[Array]:
    for seed in range(count):
        rng = np.random.default_rng(seed)
        world = World(random_scenario(FAMILIES[seed % len(FAMILIES)], seed, reacts=True), rng)
        renderer = Renderer(world, Rig(width, height, fov_deg=rng.uniform(50, 90)), seed)
        image = renderer.render(rng.uniform(EVENT_S - 3.5, EVENT_S)) / 255
        for cell_px in GRAIN_CELLS_PX:
            grain = rng.normal(0, rng.uniform(0, 0.12), (height // cell_px + 2, width // cell_px + 2))
            image *= np.exp(cv2.resize(grain, (width, height)))[:, :, None]
        exposed = rng.uniform(0.8, 1.8) * image ** rng.uniform(0.8, 2.0)
        yield np.clip(255 * exposed, 0, 255).astype(np.uint8)
