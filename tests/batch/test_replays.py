"""`run` over several recordings: reruns, and the index of events."""

import json
import os

import pandas as pd
import pytest
from fleets import save, trip

from roadwitness.batch.index import write_index
from roadwitness.batch.pool import Where
from roadwitness.cli.running import run_recordings
from roadwitness.errors import InputError
from roadwitness.pipeline.settings import from_assignments
from roadwitness.replay import Replay
from roadwitness.results.folder import ResultFolder
from roadwitness.simulator.demo import demo_scenario
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.scenarios import random_scenario


@pytest.fixture
def logs(tmp_path):
    for name in "ab":
        save(tmp_path / f"in/{name}.csv", trip(0, aggressive=True, road="town", seconds=100))
    return tmp_path / "in"


def run(logs, out, *assignments, force=False):
    return run_recordings([logs], out, list(from_assignments(assignments)), Where(workers=1), force=force)


def written_ns(out):
    return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("*/summary.json")}


@pytest.mark.parametrize("folder", ["out", "in/out"])
def test_a_rerun_skips_what_is_finished_and_indexes_everything(tmp_path, logs, folder):
    out = tmp_path / folder
    assert run(logs, out) == 0
    summary = json.loads((out / "b/summary.json").read_text())
    (out / "b/summary.json").write_text(json.dumps(summary | {"status": "partial"}))
    save(logs / "c.csv", trip(1, seconds=100))
    before = written_ns(out)
    assert run(logs, out) == 0
    assert {name for name, ns in written_ns(out).items() if ns != before.get(name)} == {"b", "c"}
    counts = {name: len((out / name / "events.jsonl").read_text().splitlines()) for name in "abc"}
    index = pd.read_csv(out / "index.csv")
    assert index.recording.value_counts().to_dict() == counts
    assert index.start_utc[0].startswith("2024-05-17T12:00")


def test_a_result_of_other_parameters_or_an_older_input_is_neither_skipped_nor_replaced(tmp_path, logs):
    out = tmp_path / "out"
    run(logs, out)
    before = written_ns(out)
    with pytest.raises(InputError, match=r"finished result.*--force"):
        run(logs, out, "risk.width_m=2.4")
    os.utime(logs / "b.csv", ns=(0, before["b"] + 10**9))
    with pytest.raises(InputError, match="b already holds a finished result"):
        run(logs, out)
    assert written_ns(out) == before


def test_somebody_elses_index_is_replaced_only_with_force(tmp_path, logs):
    save(tmp_path / "out/index.csv", pd.DataFrame({"mine": [1]}))
    with pytest.raises(InputError, match="no index of ours"):
        run(logs, tmp_path / "out")
    assert run(logs, tmp_path / "out", force=True) == 0


def test_the_index_finds_the_hard_stop_that_a_pedestrian_caused(tmp_path):
    scenarios = {"walker": demo_scenario(), "lead": random_scenario("braking_lead", 7_000_000, reacts=True)}
    for name, scenario in scenarios.items():
        Replay(SimulatedDrive(scenario, seed=0)).run(ResultFolder(tmp_path / name))
    write_index(tmp_path / "index.csv")
    stops = pd.read_csv(tmp_path / "index.csv").query("kind == 'explanation' and name == 'abrupt_stop'")
    assert set(stops.recording) == set(scenarios)
    assert stops.recording[stops.cause.str.startswith("pedestrian")].tolist() == ["walker"]
