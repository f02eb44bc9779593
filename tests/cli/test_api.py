import runpy
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from helpers import read_result, track, tracks, write_kitti

from roadwitness.api import AHEAD, Input, InputError, Params, Run, Stage, topics

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples/headway.py"))


class Counting(Stage):
    name = "counting"
    inputs = (Input(topics.IMU, "count"),)
    fail_at = None

    def reset(self):
        self.seen = 0

    def count(self, _):
        self.seen += 1
        if self.seen == self.fail_at:
            raise ZeroDivisionError


@pytest.fixture
def log(tmp_path):
    """30 s at 50 Hz and 20 m/s, with braking at 6 m/s² from 15 s to 18 s, and one garbled row."""
    rows = [
        f"{n / 50},{-6 * (750 <= n < 900)},0,9.81,0,0,0,{20 - 0.12 * min(max(n - 750, 0), 150):.2f}"
        for n in range(1500)
    ]
    rows[100] = rows[100].replace("9.81", "9.8.1")
    (tmp_path / "drive.csv").write_text("\n".join(["time,ax,ay,az,gx,gy,gz,speed", *rows]))
    return tmp_path / "drive.csv"


def test_the_events_are_those_that_a_result_holds_however_often_they_are_asked_for(log, tmp_path):
    run = Run(log, params={"input": {"imu_axes": "x,y,z"}})
    events = list(run.events())
    (stop,) = (event for event in events if (event["kind"], event["name"]) == ("maneuver", "abrupt_stop"))
    assert stop["start_s"] == pytest.approx(15, abs=0.5)
    assert run.skipped == {"unreadable": 1}
    assert run.write(tmp_path / "out")["status"] == "complete"
    assert events == list(run.events()) == read_result(tmp_path / "out")[1]
    with pytest.raises(InputError, match="already holds"):
        run.write(tmp_path / "out")


def test_the_graph_waits_for_the_loop_and_stops_with_it(log):
    stage, threads = Counting(Params()), threading.active_count()
    for _ in Run(log, stages=[stage]).values(topics.IMU):
        threading.Event().wait(0.3)
        break
    assert 0 < stage.seen <= 2 * AHEAD
    assert threading.active_count() == threads


def test_an_abandoned_iterator_does_not_hold_up_the_exit(log):
    code = f"from roadwitness.api import *; values = Run({str(log)!r}).values(topics.IMU); next(values)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_fault_in_ones_own_stage_is_raised_in_the_loop(log):
    stage = Counting(Params())
    stage.fail_at = 100
    with pytest.raises(ZeroDivisionError):
        list(Run(log, stages=[stage]).values(topics.MOTION))


def test_frames_and_their_tracks_arrive_in_order(tmp_path, model):
    run = Run(write_kitti(tmp_path, frames=6), model=model)
    seen = [(topic, round(run.seconds(v.stamp_ns), 3)) for topic, v in run.messages(topics.LEFT, topics.TRACKS)]
    for topic in (topics.LEFT, topics.TRACKS):
        assert [time_s for own, time_s in seen if own is topic] == [n / 10 for n in range(6)]


def test_bad_input_is_named(log):
    with pytest.raises(InputError, match="does not exist"):
        Run("nowhere.mp4")
    with pytest.raises(InputError, match="Did you mean width_m"):
        Run(log, params={"risk": {"widht_m": 2}})
    with pytest.raises(InputError, match="outputs of your own stages"):
        Run(log).messages(EXAMPLE["HEADWAY"])


def test_the_example_gives_the_time_gap_to_the_nearest_vehicle_in_the_lane():
    seen = tracks(0, track(15, 3, track_id=1), track(30, 0.5, track_id=2), track(50, 0, track_id=3), speed_m_s=10.0)
    [(topic, headway)] = EXAMPLE["HeadwayStage"](EXAMPLE["HeadwayParams"]()).measure(seen)
    assert (topic, headway.track_id) == (EXAMPLE["HEADWAY"], 2)
    assert headway.gap_s == pytest.approx((30 - seen.viewpoint.x_m) / 10)


def test_importing_the_package_loads_no_library():
    code = "import sys; before = set(sys.modules); import roadwitness; print(*set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["roadwitness"]
