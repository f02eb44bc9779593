import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import run_stages

from roadwitness.graph import topics
from roadwitness.perception.depth.stereo import object_disparity
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.render import Renderer
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.scenarios import random_scenario
from roadwitness.simulator.script import Actor, Scenario, Script, Shift, SpeedChange
from roadwitness.simulator.sightings import true_boxes
from roadwitness.simulator.stills import rendered_stills

PARKED = Scenario("parked", 10, Script(speed_m_s=10), (Actor("car", Script(50)),))


def test_the_seed_alone_decides_the_samples():
    def samples(seed):
        return repr(
            [value for _, value in SimulatedDrive(random_scenario("traffic", seed, reacts=True), seed=seed).samples()]
        )

    assert samples(1) == samples(1) != samples(2)
    assert all(map(np.array_equal, rendered_stills(96, 64, 3), rendered_stills(96, 64, 3)))


def test_the_imu_feels_a_bend_and_gps_follows_it():
    values = run_stages(
        [], SimulatedDrive(Scenario("circle", 20, Script(speed_m_s=10), bends=((-50, 0.02),))).samples()
    )
    assert np.mean([imu.accel_m_s2 for imu in values[topics.IMU]], axis=0) == pytest.approx([0, 2, 9.81], abs=0.4)
    assert np.mean([imu.gyro_rad_s[2] for imu in values[topics.IMU]]) == pytest.approx(0.2, abs=0.01)
    headings = np.unwrap([velocity.heading_rad for velocity in values[topics.VELOCITY]])
    assert headings[50] - headings[0] == pytest.approx(0.2 * 10, abs=0.03)


def test_a_drive_ends_when_the_bumper_touches():
    world = SimulatedDrive(PARKED).world
    assert world.impact_s == pytest.approx((50 - world.sizes_m[0, 0] / 2 - 3.6) / 10, abs=0.02)
    assert world.duration_s == world.impact_s


def test_a_collision_course_is_judged_by_how_the_driver_is_braking_now():
    world = SimulatedDrive(replace(PARKED, ego=Script(speed_m_s=10, changes=(SpeedChange(3, 0, 6),)))).world
    assert world.impact_s is None
    assert [world.on_collision_course(time_s, 2.5)[0] for time_s in (1, 2.5, 3.7)] == [False, True, False]


def test_sideways_travel_is_in_the_egos_axes():
    walker = Actor("pedestrian", Script(30, -5, shifts=(Shift(0, 10, 15, steady=True),)), 90)
    world = SimulatedDrive(Scenario("walk", 5, Script(), (walker,), ((-300, 0.002), (-100, 0)))).world
    assert world.sideways_travel_m(1.0) == pytest.approx([1.5])


def test_a_rendered_pair_has_the_disparity_of_its_geometry():
    drive, rig = SimulatedDrive(PARKED), Rig()
    renderer, (boxes, range_m, _) = Renderer(drive.world, rig, 0), true_boxes(drive.world, rig, 3.0)
    left, right = (renderer.render(3.0, right_m)[:, :, 2].copy() for right_m in (0, rig.baseline_m))
    true_px = rig.width / 2 / math.tan(math.radians(rig.fov_deg / 2)) * rig.baseline_m / range_m[0]
    assert object_disparity(left, right, boxes[0], 20, np.zeros((0, 4)), 0.2)[0] == pytest.approx(true_px, abs=0.4)
