import pytest
from helpers import read_result, roadwitness

from roadwitness.models.cache import DEFAULT_MODELS


@pytest.mark.parametrize("model", ["default", "yolo"])
def test_the_demo_explains_its_three_events_from_pixels(request, tmp_path, model):
    options = ["--model", request.getfixturevalue("yolo")] if model == "yolo" else []
    done = roadwitness("demo", "--out", tmp_path, *options)
    assert done.returncode == 0, done.stderr
    summary, events, _ = read_result(tmp_path)
    explanations = [event for event in events if event["kind"] == "explanation"]
    assert [(e["name"], e["attribution"], [factor["name"] for factor in e["factors"]][:2]) for e in explanations] == [
        ("abrupt_stop", "surroundings", ["pedestrian_crossing", "abrupt_stop"]),
        ("abrupt_stop", "surroundings", ["red_light", "lead_braking"]),
        ("swerving", "no_cause_seen", ["swerving"]),
    ]
    assert [event["evidence"]["label"] for event in events if event["kind"] == "warning"] == ["pedestrian", "car"]
    assert "This drive is simulated" in done.stdout
    assert all(event["text"] in done.stdout for event in events if "text" in event)
    assert summary["simulated"]
    assert f"Detector: {summary['detector']['name']}" in done.stderr
    assert summary["detector"]["name"].startswith(DEFAULT_MODELS if model == "default" else "yolo11n.pt")
