"""The tolerances are those of docs/live.md. Messages carry 32-bit floats, and GPS is never waited for."""

import dataclasses

import numpy as np
import pytest
from helpers import roadwitness

from roadwitness.convert import convert
from roadwitness.graph import topics
from roadwitness.messages.codec import decode_result
from roadwitness.recordings.bags.bag import Bag
from roadwitness.simulator.demo import demo_scenario
from roadwitness.simulator.drive import SimulatedDrive

COMPARED = (topics.TRACKS, topics.RISKS, topics.WARNINGS, topics.EXPLANATIONS, topics.NARRATION)
IN_REAL_TIME = pytest.param(1.0, marks=pytest.mark.slow)


def both_ways(domain, recording, model, *options):
    done = roadwitness("run", recording, "--model", model, "--out", domain.folder / "result")
    assert done.returncode == 0, done.stderr
    bag = Bag(domain.folder, list(domain.folder.glob("result/bag/*.mcap")))
    offline = {t: [decode_result(t, data) for *_, data in bag.raw_messages([t.full_name])] for t in COMPARED}
    live = {topic: domain.values(topic) for topic in COMPARED}
    graph = domain.live("stereo_rig", "--replay", recording, "--model", model, *options)
    assert graph.wait(240) == 0, graph.output()
    return offline, live


def assert_same(offline, live):
    assert [t.stamp_ns for t in live[topics.TRACKS]] == [t.stamp_ns for t in offline[topics.TRACKS]]
    for ours, theirs in zip(live[topics.TRACKS], offline[topics.TRACKS], strict=True):
        assert [(t.track_id, t.label) for t in ours.objects] == [(t.track_id, t.label) for t in theirs.objects]
        for a, b in zip(ours.objects, theirs.objects, strict=True):
            assert a.box == pytest.approx(b.box, abs=0.5)
            assert (a.x_m, a.y_m) == pytest.approx((b.x_m, b.y_m), abs=0.05)
    chances = [
        [r.collision_probability for frame in run[topics.RISKS] for r in frame.objects] for run in (live, offline)
    ]
    np.testing.assert_allclose(*chances, atol=0.02)
    for topic in (topics.WARNINGS, topics.EXPLANATIONS, topics.NARRATION):
        assert [value.text for value in live[topic]] == [value.text for value in offline[topic]]


@pytest.mark.parametrize("rate", [0.5, IN_REAL_TIME])
def test_a_real_drive_through_separate_processes_loses_no_frame_and_gives_what_run_gives(
    domain, kitti_drive, vehicle_model, rate
):
    offline, live = both_ways(domain, kitti_drive("0005"), vehicle_model, "--separate", "--rate", rate)
    assert len(live[topics.TRACKS]) == 154
    assert_same(offline, live)


@pytest.mark.parametrize("options", [(), pytest.param(("--separate",), marks=pytest.mark.slow)])
def test_a_near_miss_gives_the_warning_and_the_explanation_that_run_gives(domain, vehicle_model, options):
    drive = SimulatedDrive(dataclasses.replace(demo_scenario(), duration_s=11.0), rendered=True)
    convert(drive, domain.folder / "bag")
    offline, live = both_ways(domain, domain.folder / "bag", vehicle_model, "--rate", 0.7, *options)
    assert "pedestrian" in live[topics.WARNINGS][0].text
    assert "pedestrian" in live[topics.EXPLANATIONS][0].text
    assert_same(offline, live)
