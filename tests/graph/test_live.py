import math
from threading import Event
from time import time_ns

import pytest
from dds import until
from helpers import at, seconds

from roadwitness.drivers.driver import Driver
from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.graph.inbox import Inbox
from roadwitness.graph.live import LiveRunner
from roadwitness.graph.live_join import LiveJoin
from roadwitness.graph.meter import Meter
from roadwitness.graph.params import Params
from roadwitness.graph.source import DamagedSampleError, Deferred
from roadwitness.graph.stage import Input, Stage, Timing
from roadwitness.live.arrivals import Arrivals
from roadwitness.live.status import Watch, status_of
from roadwitness.live.workers import DriverWorker
from roadwitness.messages.codec import encode
from roadwitness.values.health import Clock, Diagnostics, Level, Status
from roadwitness.values.sensors import Fix, Imu, Velocity


class Order(Stage):
    name = "order"
    inputs = (Input(topics.MOTION, "motion"), Input(topics.MEASUREMENTS, "frame"))
    outputs = (topics.TRACKS,)

    def reset(self):
        self.seen = []

    def motion(self, value):
        self.seen.append(("motion", seconds(value.stamp_ns)))

    def frame(self, value):
        if seconds(value.stamp_ns) == 13:
            raise ZeroDivisionError("division by zero")
        self.seen.append(("frame", seconds(value.stamp_ns)))

    def flush(self):
        yield topics.TRACKS, Clock(0)


def meter_for(stage):
    return Meter([item.topic for item in stage.inputs], stage.outputs, lambda: 0)


def joined(*arrivals):
    stage = Order(Params())
    join = LiveJoin(stage, meter_for(stage))
    for topic, time_s in arrivals:
        join.push(topic, Clock(at(time_s)))
    return join


def motions(*times_s):
    return [(topics.MOTION, time_s) for time_s in times_s]


def test_an_inbox_drops_the_oldest_of_the_topic_that_overflows():
    inbox = Inbox(lambda topic: 2)
    for topic, value in ((topics.FIX, 0), (topics.IMU, 1), (topics.IMU, 2), (topics.IMU, 3)):
        inbox.put(topic, value)
    assert [inbox.get(0) for _ in range(4)] == [(topics.FIX, 0), (topics.IMU, 2), (topics.IMU, 3), None]
    assert inbox.dropped == {topics.IMU: 1}


def test_a_frame_does_not_wait_for_motion_that_is_due_after_it():
    assert joined(*motions(0.0, 0.1), (topics.MEASUREMENTS, 0.15)).stage.seen[-1] == ("frame", 0.15)


def test_a_frame_waits_for_motion_that_is_due_before_it():
    join = joined(*motions(0.0, 0.1), (topics.MEASUREMENTS, 0.25), *motions(0.2))
    assert join.stage.seen[-2:] == [("motion", 0.2), ("frame", 0.25)]


def test_a_frame_never_waits_for_motion_from_gps_alone():
    assert joined(*motions(0.0, 1.0), (topics.MEASUREMENTS, 2.05)).stage.seen[-1] == ("frame", 2.05)


def test_a_slow_detectors_frame_still_comes_before_the_motion_that_followed_it():
    join = joined(*motions(*(n / 10 for n in range(10))), (topics.MEASUREMENTS, 0.15))
    assert join.stage.seen == [("motion", 0.0), ("motion", 0.1), ("frame", 0.15)]


def test_a_stage_that_fails_is_reported_and_goes_on():
    join = joined(*motions(12.95, 13.05), (topics.MEASUREMENTS, 13), *motions(13.15), (topics.MEASUREMENTS, 13.1))
    assert join.meter.problems()[0] == (Level.ERROR, "failed, and started again: ZeroDivisionError('division by zero')")
    assert join.stage.seen[-1] == ("frame", 13.1)


def test_a_busy_detector_takes_the_newest_frame_and_the_others_are_never_decoded():
    class Slow(Stage):
        name, stateless, inputs, outputs = "slow", True, (Input(topics.LEFT, "detect"),), (topics.DETECTIONS,)

        def detect(self, frame):
            free.wait()
            yield topics.DETECTIONS, frame

    free, decoded, published, stage = Event(), [], [], Slow(Params())
    runner = LiveRunner(
        [stage], {"slow": meter_for(stage)}, lambda _, value: published.append(value), lambda: 1, ["slow"]
    )
    for thread in runner.threads:
        thread.start()
    for n in range(50):
        runner.post(topics.LEFT, Deferred(n, lambda n=n: decoded.append(n) or Clock(n)))
        until(lambda: decoded)
    free.set()
    until(lambda: len(published) == 2)
    runner.close()
    assert (published, decoded, runner.shed(stage)) == ([Clock(0), Clock(49)], [0, 49], 48)


@pytest.mark.parametrize("paused", [False, True])
def test_silence_ends_what_is_under_way_unless_the_clock_is_paused(monkeypatch, paused):
    for name in ("STALL_S", "ENDED_S", "POLL_S"):
        monkeypatch.setattr(f"roadwitness.graph.live.{name}", 0.01)
    readings, published, stage = [], [], Order(Params())

    def clock():
        readings.append(None)
        return at(0 if paused else len(readings))

    runner = LiveRunner([stage], {"order": meter_for(stage)}, lambda *ended: published.append(ended), clock, ["order"])
    runner.post(topics.MOTION, Clock(at(0)))
    runner.threads[0].start()
    until(lambda: len(readings) > 20)
    assert len(published) == (0 if paused else 1)
    runner.close()


def test_events_do_not_put_off_the_end_of_what_is_under_way(monkeypatch):
    class Eventful(Order):
        inputs = (*Order.inputs, Input(topics.MANEUVERS, "motion", Timing.UNAWAITED))

    for name in ("STALL_S", "ENDED_S", "POLL_S"):
        monkeypatch.setattr(f"roadwitness.graph.live.{name}", 0.05)
    published, stage = [], Eventful(Params())
    runner = LiveRunner(
        [stage], {"order": meter_for(stage)}, lambda *ended: published.append(ended), time_ns, ["order"]
    )
    runner.post(topics.MOTION, Clock(at(0)))
    runner.threads[0].start()
    until(lambda: runner.post(topics.MANEUVERS, Clock(at(0))) or published)
    runner.close()


def test_a_driver_that_cannot_reconnect_ends_with_its_failure():
    class Once(Driver):
        name, reconnects = "once", False

        def samples(self, stopping):
            yield topics.CLOCK, Clock(0)
            raise InputError("The file is gone.")

    published = []
    worker = DriverWorker(Once(Params()), lambda *sample: published.append(sample), None, lambda _: None)
    worker.run()
    assert (len(published), worker.failure) == (1, "The file is gone.")


def test_zeros_and_infinities_from_another_driver_are_no_readings():
    arrivals = Arrivals({topic: topic.full_name for topic in topics.TOPICS})

    def arrived(topic, value):
        return list(arrivals.convert(topic, bytes(encode(topic, value)), 0))[-1][1]

    assert math.isnan(arrived(topics.FIX, Fix(at(0), 0.0, 0.0)).latitude_deg)
    assert math.isnan(arrived(topics.WHEEL, Velocity(at(0), math.inf)).speed_m_s)
    with pytest.raises(DamagedSampleError):
        arrived(topics.IMU, Imu(at(0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)))


def test_inputs_on_different_clocks_are_named(monkeypatch):
    monkeypatch.setattr("roadwitness.graph.meter.NEWS_S", 0.01)
    meter = meter_for(Order(Params()))

    def message(behind_s):
        meter.heard(topics.MOTION, at(0))
        meter.heard(topics.MEASUREMENTS, at(-behind_s))
        return status_of("order", meter, {t: t.name for t in meter.inputs}, [], {}, shed=0, min_rate_hz=0).message

    assert message(1) == "working"
    until(lambda: message(3600) == "measurements is stamped 3600 s behind motion")


def test_time_going_back_is_counted_once():
    join = joined(*motions(5.0), (topics.MEASUREMENTS, 5.0), *motions(0.0), (topics.MEASUREMENTS, 0.0))
    assert (join.meter.resets, "time went backwards" in join.meter.problems()[0][1]) == (1, True)


def test_a_node_that_is_back_before_it_was_missed_is_still_reported():
    watch = Watch("/car", [])
    for process, expected in (("7", []), ("7", []), ("8", [Level.STALE])):
        watch.hear(Diagnostics(0, (Status("/car/risk", Level.OK, "working", (("process_id", process),)),)))
        assert [status.level for status in watch.stale()] == expected
