import pytest
from helpers import play, roadwitness

from roadwitness.context import som
from roadwitness.graph import topics
from roadwitness.risk import network
from roadwitness.simulator.demo import demo_scenario


def test_training_twice_gives_the_same_usable_models(tmp_path):
    for name in ("a", "b"):
        done = roadwitness("train", "--out", tmp_path / name, "--drives", 27, "--seed", 3)
        assert done.returncode == 0, done.stderr
    for name in ("dbn.json", "som.json", "guidelines.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    assert roadwitness("train", "--out", tmp_path / "a").returncode == 2

    values = play(demo_scenario(), None, f"risk.model={tmp_path}/a/dbn.json", f"context.model={tmp_path}/a/som.json")
    walking = [risk.intention for frame in values[topics.RISKS][65:85] for risk in frame.objects if risk.gap_m < 25]
    assert set(walking) == {"left"}
    assert [cause.factors[0].name for cause in values[topics.CAUSES]] == [
        "pedestrian_crossing",
        "red_light",
        "swerving",
    ]


@pytest.mark.slow
def test_the_defaults_give_the_shipped_models(tmp_path):
    assert roadwitness("train", "--out", tmp_path).returncode == 0
    fitted, shipped = (network.Network.read(path) for path in (tmp_path / "dbn.json", network.SHIPPED))
    for name in network.AXES:
        assert getattr(fitted, name) == pytest.approx(getattr(shipped, name), abs=1e-3)
    assert som.Som.read(tmp_path / "som.json").codebook == pytest.approx(som.Som.read(som.SHIPPED).codebook, abs=0.02)
