import threading
import time

import pytest
from helpers import run_stages

from roadwitness.graph import topics
from roadwitness.graph.offline import JOBS_PER_WORKER, OfflineRunner
from roadwitness.graph.params import Params
from roadwitness.graph.source import DamagedSampleError, Deferred
from roadwitness.graph.stage import Input, Stage
from roadwitness.values.sensors import Fix, Velocity


class Echo(Stage):
    name = "echo"
    inputs = (Input(topics.FIX, "echo"),)
    stateless = True

    def echo(self, fix):
        yield topics.VELOCITY, Velocity(fix.stamp_ns, fix.latitude_deg)


def fixes(count, load=lambda n: None):
    for n in range(count):
        yield topics.FIX, Deferred(n, lambda n=n: load(n) or Fix(n, float(n), 0.0))


def test_results_keep_the_recordings_order_when_workers_finish_out_of_order():
    values = run_stages([Echo(Params())], fixes(30, lambda n: time.sleep(0.01 * (n % 3 == 0))), workers=4)
    assert [value.stamp_ns for value in values[topics.VELOCITY]] == list(range(30))


def test_workers_run_at_the_same_time():
    meeting = threading.Barrier(3, timeout=30)
    values = run_stages([Echo(Params())], fixes(3, lambda n: meeting.wait() and None), workers=3)
    assert len(values[topics.VELOCITY]) == 3


def test_reading_stays_a_bounded_distance_ahead():
    runner, loaded, leads = OfflineRunner([], workers=2), [], []
    runner.bus.listen(lambda _, fix: leads.append(len(loaded) - fix.stamp_ns), topics.FIX)
    runner.run(fixes(500, loaded.append))
    assert max(leads) <= 2 * JOBS_PER_WORKER + 1


def test_a_damaged_sample_is_reported_and_costs_nothing_else():
    def load(n):
        if n == 2:
            raise DamagedSampleError("number 2 is torn")

    runner, seen, skipped = OfflineRunner([Echo(Params())]), [], []
    runner.bus.listen(lambda _, value: seen.append(value.stamp_ns), topics.VELOCITY)
    runner.on_skip = lambda _, sample: skipped.append(sample.reason)
    assert runner.run(fixes(5, load))
    assert (seen, skipped) == ([0, 1, 3, 4], ["number 2 is torn"])


def test_stopping_finishes_what_was_read_and_says_so():
    runner, seen = OfflineRunner([], workers=1), []
    runner.bus.listen(lambda _, fix: (seen.append(fix.stamp_ns), runner.stop()), topics.FIX)
    assert not runner.run(fixes(100))
    assert seen == list(range(JOBS_PER_WORKER + 1))


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        OfflineRunner([]).run(fixes(3, lambda n: 1 / 0))
