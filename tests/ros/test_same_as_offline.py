"""The tolerances are those of docs/live.md. Messages carry 32-bit floats, and GPS is never waited for."""

import dataclasses
import math

import numpy as np
import pytest
from fleets import judge, save, trip
from helpers import replay, roadwitness

from roadwitness.convert import convert
from roadwitness.graph import topics
from roadwitness.messages.codec import decode_result
from roadwitness.recordings.bags.bag import Bag
from roadwitness.simulator.demo import demo_scenario
from roadwitness.simulator.drive import SimulatedDrive

COMPARED = (topics.TRACKS, topics.RISKS, topics.WARNINGS, topics.EXPLANATIONS, topics.NARRATION)
# Whether a computer keeps up in real time is for the benchmarks.
AT_ITS_OWN_PACE = ("--set=replay.every_frame=true", "--rate", 2)


def both_ways(domain, recording, model, *options):
    done = roadwitness("run", recording, "--model", model, "--out", domain.folder / "result")
    assert done.returncode == 0, done.stderr
    bag = Bag(domain.folder, list(domain.folder.glob("result/bag/*.mcap")))
    offline = {t: [decode_result(t, data) for *_, data in bag.raw_messages([t.full_name])] for t in COMPARED}
    live = {topic: domain.values(topic) for topic in COMPARED}
    graph = domain.live("stereo_rig", "--replay", recording, "--model", model, *AT_ITS_OWN_PACE, *options)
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


def test_a_real_drive_through_separate_processes_loses_no_frame_and_gives_what_run_gives(
    domain, kitti_drive, vehicle_model
):
    offline, live = both_ways(domain, kitti_drive("0005"), vehicle_model, "--separate")
    assert len(live[topics.TRACKS]) == 154
    assert_same(offline, live)


@pytest.mark.parametrize("options", [(), pytest.param(("--separate",), marks=pytest.mark.slow)])
def test_a_near_miss_gives_the_warning_and_the_explanation_that_run_gives(domain, vehicle_model, options):
    drive = SimulatedDrive(dataclasses.replace(demo_scenario(), duration_s=11.0), rendered=True)
    convert(drive, domain.folder / "bag")
    offline, live = both_ways(domain, domain.folder / "bag", vehicle_model, *options)
    assert "pedestrian" in live[topics.WARNINGS][0].text
    assert "pedestrian" in live[topics.EXPLANATIONS][0].text
    assert_same(offline, live)


@pytest.mark.slow
def test_gps_alone_gives_the_scored_minutes_that_run_gives(domain):
    log = save(domain.folder / "trip.csv", trip(3, aggressive=True, seconds=300))
    judge(domain.folder / "fleet", log)
    setting, minutes = f"fleet.model={domain.folder}/fleet/model.json", domain.values(topics.MINUTES)
    graph = domain.live("pi_dashcam", "--replay", log, "--rate", 100, "--set", setting)
    offline = replay(log, setting)[topics.MINUTES]
    assert graph.wait(90) == 0, graph.output()
    assert len(offline) == 5
    assert [(m.start_ns, m.label, m.text) for m in minutes] == [(m.start_ns, m.label, m.text) for m in offline]


@pytest.mark.parametrize("options", [(), pytest.param(("--separate",), marks=pytest.mark.slow)])
def test_an_imu_alone_gives_an_impact_its_sentence_and_its_clip(domain, options):
    pulse = [100 * (1 - math.cos(math.tau * (n - 300) / 10)) * (300 <= n < 310) for n in range(500)]  # 10 m/s
    rows = (f"{n / 100},{0.01 * (n % 3) - force},0,9.81\n" for n, force in enumerate(pulse))
    (log := domain.folder / "crash.csv").write_text("".join(["time,ax,ay,az\n", *rows]))
    impacts, texts = domain.values(topics.IMPACTS), domain.listen(topics.WARNING_TEXT)
    graph = domain.live("pi_dashcam", "--replay", log, "--rate", 2, "--record", *options)
    assert graph.wait(120) == 0, graph.output()
    assert [impact.delta_v_m_s for impact in impacts] == [pytest.approx(10, abs=0.1)]
    assert "36 km/h" in texts[0].data
    (clip,) = domain.folder.glob("roadwitness/recordings/clips/*")
    assert (clip / "impact-1.yaml").exists()
    assert [impact.start_ns for impact in replay(clip)[topics.IMPACTS]] == [impacts[0].start_ns]
