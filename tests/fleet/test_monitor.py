"""The live stage."""

import subprocess
import sys

import pytest
from fleets import judge, save, trip
from helpers import replay

from roadwitness.graph import topics
from roadwitness.messages.codec import decode_result, encode


@pytest.fixture
def log(tmp_path):
    table = trip(3, aggressive=True, seconds=500)
    return save(tmp_path / "trip.csv", table.drop(range(170, 310)))


@pytest.mark.parametrize("method", ["statistics", "paper"])
def test_each_minute_gets_the_score_and_reason_that_the_command_gives_it(tmp_path, log, method):
    segments = judge(tmp_path / "out", log, method=method).tables.segments
    minutes = replay(log, f"fleet.model={tmp_path / 'out/model.json'}")[topics.MINUTES]
    assert [(minute.start_ns - minutes[0].start_ns) / 1e9 for minute in minutes] == [0, 60, 120, 300, 360, 420, 480]
    assert [m.abnormality for m in minutes] == pytest.approx(segments.abnormality.tolist(), abs=0.002, nan_ok=True)
    assert [(m.label, m.text) for m in minutes] == list(zip(segments.label, segments.reason, strict=True))
    assert "abnormal" in set(segments.label)
    assert minutes[0].stamp_ns - minutes[0].end_ns < 10e9
    assert decode_result(topics.MINUTES, bytes(encode(topics.MINUTES, minutes[0]))).end_ns == minutes[0].end_ns


def test_without_a_model_it_says_so_once_and_calls_nothing_normal(log):
    (minute,) = replay(log)[topics.MINUTES]
    assert (minute.label, "no fleet model" in minute.text) == ("no_model", True)


def test_it_needs_no_library_but_numpy_for_its_sums():
    code = "import sys, roadwitness.fleet.stage; print({'pandas', 'scipy', 'sklearn', 'dask'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
