import json
import logging

import pytest

from roadwitness.errors import InputError
from roadwitness.models import cache
from roadwitness.models.origin import digest, is_hub_name, on_disk
from roadwitness.models.recipe import input_size
from roadwitness.models.shape import shape_notes
from roadwitness.perception.detection.card import ModelCard
from roadwitness.perception.detection.stage import Detector, DetectorParams


def prepared(folder, name):
    folder.mkdir()
    ModelCard(name, "model.xml", "yolo", ("car",), 64, 64).write(folder)
    return folder


@pytest.mark.parametrize(
    ("image", "expected"),
    [((1242, 375), (960, 288)), ((1920, 1080), (672, 384)), ((720, 1280), (384, 704)), ((320, 240), (352, 256))],
)
def test_the_input_takes_the_cameras_shape(image, expected):
    assert input_size(image, 280) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("facebook/detr-resnet-50", True),
        ("Ultralytics/YOLO11/yolo11s.pt", True),
        ("yolo11n.pt", False),
        ("weights/best.pt", False),
        ("../models/detr", False),
        ("mine/detr", False),
    ],
)
def test_a_mistyped_path_is_not_sent_to_the_hub(tmp_path, monkeypatch, name, expected):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    assert is_hub_name(name) == expected


def test_the_first_default_that_can_be_had_is_used_and_the_reason_given(tmp_path, monkeypatch, caplog):
    second, third = prepared(tmp_path / "second", "second"), prepared(tmp_path / "third", "third")
    monkeypatch.setattr(cache, "DEFAULT_MODELS", (str(tmp_path / "first.pt"), str(second), str(third)))
    with caplog.at_level(logging.INFO):
        assert cache.prepared_model(DetectorParams(), (64, 64)) == second
    assert "first.pt does not exist" in caplog.text


def test_a_named_model_is_never_substituted(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "DEFAULT_MODELS", (str(prepared(tmp_path / "default", "default")),))
    with pytest.raises(InputError, match=r"mine\.pt does not exist"):
        cache.prepared_model(DetectorParams(model=str(tmp_path / "mine.pt")), (64, 64))


@pytest.mark.parametrize("name", ["broken.pt", "broken.onnx", "broken.xml", "notes.txt"])
def test_a_file_that_is_no_model_is_named_and_leaves_nothing_in_the_cache(tmp_path, monkeypatch, name):
    monkeypatch.setenv("ROADWITNESS_CACHE", str(tmp_path / "cache"))
    (tmp_path / name).write_text("not a model")
    with pytest.raises(InputError, match=name):
        cache.prepared_model(DetectorParams(model=str(tmp_path / name)), (64, 64))
    assert not [path for path in (tmp_path / "cache").glob("models/*") if path.is_dir()]


def test_a_damaged_prepared_model_is_named(tmp_path):
    folder = prepared(tmp_path / "model", "model")
    with pytest.raises(InputError, match=r"lacks model\.xml"):
        Detector(DetectorParams(model=str(folder)))
    (folder / "model.xml").write_text("<torn")
    with pytest.raises(InputError, match=r"Cannot load .*model\.xml"):
        Detector(DetectorParams(model=str(folder)))
    (folder / "card.json").write_text(json.dumps({"format_version": 1}))
    with pytest.raises(InputError, match=r"card\.json is damaged"):
        Detector(DetectorParams(model=str(folder)))


@pytest.mark.parametrize("weights", ["mine.onnx.data", "mine.onnx_data"])
def test_new_weights_beside_the_same_network_are_another_model(tmp_path, weights):
    (tmp_path / "mine.onnx").write_text("the same graph")
    digests = set()
    for content in ("first training", "second training"):
        (tmp_path / weights).write_text(content)
        digests.add(digest(on_disk(tmp_path / "mine.onnx").files()))
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("network", "image", "filled"),
    [((960, 288), (1280, 720), "53%"), ((640, 640), (1242, 375), "30%"), ((640, 480), (1280, 720), None)],
)
def test_a_model_of_quite_another_shape_than_the_camera_gets_a_note(network, image, filled):
    notes = list(shape_notes(ModelCard("mine", "model.xml", "yolo", ("car",), *network), image))
    assert [f"fill only {filled}" in note for note in notes] == [True] * bool(filled)
