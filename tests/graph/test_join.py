from dataclasses import dataclass

from hypothesis import given, settings
from hypothesis import strategies as st

from roadwitness.graph.join import Join
from roadwitness.graph.params import Params
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.graph.topics import Qos, Topic


@dataclass(frozen=True)
class Sample:
    stamp_ns: int


IMU, LEFT, RIGHT, GPS, INFO = (
    Topic(name, Sample, "", Qos.SENSOR, "") for name in ["imu", "left", "right", "gps", "info"]
)
MS = 1_000_000


class Recorder(Stage):
    name = "recorder"
    inputs = (
        Input(IMU, "imu"),
        Input(LEFT, "pair", companions=(RIGHT,)),
        Input(GPS, "gps", Timing.UNAWAITED),
        Input(INFO, "info", Timing.IMMEDIATE),
    )
    tolerance_s = 0.025

    def __init__(self):
        self.log = []
        super().__init__(Params())
        self.log.clear()
        for name in ("imu", "gps", "info"):
            setattr(self, name, lambda sample, name=name: self.log.append((name, sample.stamp_ns // MS)))

    def reset(self):
        self.log.append("reset")

    def pair(self, left, right):
        self.log.append(("pair", left.stamp_ns // MS, right and right.stamp_ns // MS))


def feed(*samples, flush=False):
    join = Join(Recorder())
    for topic, ms in samples:
        list(join.push(topic, Sample(ms * MS)))
    if flush:
        list(join.flush())
    return join


def test_a_frame_waits_for_the_other_camera_and_the_imu_but_not_for_gps():
    assert feed((LEFT, 100), (RIGHT, 101)).stage.log == []
    assert feed((LEFT, 100), (IMU, 110)).stage.log == []
    assert feed((LEFT, 100), (RIGHT, 101), (IMU, 110)).stage.log == [("pair", 100, 101)]


def test_a_silent_input_is_waited_for_once():
    log = feed(*((LEFT, ms) for ms in range(0, 700, 100))).stage.log
    assert log == [("pair", ms, None) for ms in range(0, 700, 100)]
    assert feed(*((LEFT, ms) for ms in (0, 100, 200, 300))).stage.log == []


def test_a_dropped_right_frame_does_not_shift_the_pairs():
    samples = [(LEFT, 0), (RIGHT, 1), (LEFT, 100), (LEFT, 200), (RIGHT, 199)]
    assert feed(*samples, flush=True).stage.log == [("pair", 0, 1), ("pair", 100, None), ("pair", 200, 199)]


def test_frames_faster_than_the_tolerance_pair_with_their_own_partner():
    samples = [(topic, ms) for ms in range(0, 160, 16) for topic in (IMU, LEFT, RIGHT)]
    pairs = [entry[1:] for entry in feed(*samples[2:], flush=True).stage.log if entry[0] == "pair"]
    assert all(left == right for left, right in pairs[1:])


def test_calibration_passes_at_once_whatever_its_stamp():
    assert feed((LEFT, 5000), (INFO, 0), (INFO, 0)).stage.log == [("info", 0), ("info", 0)]


def test_a_small_step_back_or_a_repeat_drops_only_that_sample():
    join = feed((IMU, 2000), (IMU, 1100), (IMU, 2000), (IMU, 2010), flush=True)
    assert join.stage.log == [("imu", 2000), ("imu", 2010)]
    assert join.dropped == {"imu": 2}


def test_a_large_step_back_finishes_the_past_and_resets_the_stage():
    assert feed((IMU, 5000), (IMU, 100), flush=True).stage.log == [("imu", 5000), "reset", ("imu", 100)]


@settings(derandomize=True)
@given(st.tuples(*[st.integers(0, 90)] * 3))
def test_arrival_delays_within_the_wait_give_the_offline_result(delays_ms):
    delay = dict(zip((IMU, LEFT, RIGHT), delays_ms, strict=True))
    samples = [(IMU, ms) for ms in range(5, 1000, 20)]
    samples += [(topic, ms + skew) for ms in range(0, 1000, 100) for topic, skew in ((LEFT, 0), (RIGHT, 2))]
    offline = feed(*sorted(samples, key=lambda s: s[1]), flush=True)
    live = feed(*sorted(samples, key=lambda s: s[1] + delay[s[0]]), flush=True)
    assert live.stage.log == offline.stage.log
