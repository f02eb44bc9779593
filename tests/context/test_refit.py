import numpy as np
from helpers import play

from roadwitness.context.history import COLUMN, WINDOWS
from roadwitness.context.som import RECENCY, SHIPPED, Som
from roadwitness.graph import topics
from roadwitness.simulator.rig import Rig
from roadwitness.simulator.script import Scenario, Script, SpeedChange
from roadwitness.training.som import recorded_grids, refit
from roadwitness.values.driving import FACTORS


def recorded(scenario):
    values = play(scenario, Rig(camera_hz=2, imu_hz=10))
    kept = [(topic, value) for topic in (topics.SCENE, topics.MANEUVERS) for value in values[topic]]
    return sorted(kept, key=lambda item: item[1].stamp_ns)


def test_a_result_gives_an_example_for_each_window_and_each_maneuver_also_when_its_time_jumps_back():
    values = recorded(Scenario("stop", 21, Script(speed_m_s=12, changes=(SpeedChange(11, 0, 5),))))
    examples = recorded_grids(values)
    assert (examples[:, -1, COLUMN["abrupt_stop"]] > 0).tolist() == [False, False, True, True, False]
    assert np.array_equal(recorded_grids(values * 2), np.tile(examples, (2, 1, 1)), equal_nan=True)
    assert recorded_grids([]).shape == (0, WINDOWS, len(FACTORS))


def test_refitting_on_calm_drives_learns_them_and_keeps_the_causes_that_they_never_show():
    examples = np.repeat(recorded_grids(recorded(Scenario("wet", 50, Script(speed_m_s=30), weather="rain"))), 40, 0)
    maps = [start := Som.read(SHIPPED), refit(examples, start, 0)]
    errors = [(som.codebook[som.match(examples[-1])[0]] - examples[-1]) * RECENCY for som in maps]
    before, after = np.nansum(np.square(errors), axis=(1, 2))
    assert after < before / 4
    grid = np.zeros((WINDOWS, len(FACTORS)))
    grid[-1] = np.isin(FACTORS, ("abrupt_stop", "pedestrian_crossing"))
    assert maps[1].match(grid)[1]["pedestrian_crossing"] > 0.5
