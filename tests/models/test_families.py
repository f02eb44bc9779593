"""Each kind of model goes through preparation and both backends, and is compared with its own library's answer."""

import shutil

import cv2
import numpy as np
import pytest
import torch
import transformers
from ultralytics import YOLO

from roadwitness.models.cache import prepared_model
from roadwitness.perception.boxes import iou
from roadwitness.perception.detection.card import ModelCard
from roadwitness.perception.detection.heads import HeadReader
from roadwitness.perception.detection.stage import Detector, DetectorParams
from roadwitness.simulator.stills import rendered_stills
from roadwitness.values.sensors import Frame

SMALL = (160, 96)
slow = pytest.mark.slow


def detector(model, size, **options):
    params = DetectorParams(model=str(model), **options)
    return Detector(params.model_copy(update={"model": str(prepared_model(params, size))}))


def candidates(stage, image):
    return HeadReader(stage.card, 0.0)(stage.backend(image))


def cars(stage, pixels):
    (_, found), *_ = stage.detect(Frame(0, "", pixels, b""))
    return np.array([item.box for item in found.objects if item.label == "car" and item.score > 0.5])


@pytest.fixture(scope="module")
def street(kitti_drive):
    return cv2.imread(str(kitti_drive("0009") / "image_02/data/0000000030.jpg"))


@pytest.fixture(scope="module")
def ultralytics_cars(yolo, street):
    return YOLO(yolo).predict(street, imgsz=960, conf=0.7, classes=[2], verbose=False)[0].boxes.xyxy.numpy()


@pytest.mark.parametrize("options", [{}, {"backend": "onnxruntime"}], ids=["int8", "onnxruntime"])
def test_yolo11_finds_the_cars_that_ultralytics_finds(yolo, street, ultralytics_cars, options):
    stage = detector(yolo, street.shape[1::-1], **options)
    assert stage.card.precision == ("float" if options else "int8")
    assert len(ultralytics_cars) >= 3
    assert (iou(ultralytics_cars, cars(stage, street)).max(axis=1) > 0.85).all()


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"format": "onnx", "simplify": False}, (640, 640)),
        pytest.param({"format": "onnx", "simplify": False, "dynamic": True}, (960, 288), marks=slow),
        pytest.param({"format": "onnx", "simplify": False, "nms": True}, (640, 640), marks=slow),
        ({"format": "openvino", "imgsz": (224, 640)}, (640, 224)),
    ],
)
def test_a_model_that_the_user_exported_is_run_at_its_own_size(tmp_path, yolo, street, ultralytics_cars, options, size):
    exported = YOLO(shutil.copy(yolo, tmp_path)).export(**options)
    stage = detector(exported, street.shape[1::-1])
    assert (stage.card.width, stage.card.height) == size
    assert (iou(ultralytics_cars, cars(stage, street)).max(axis=1) > 0.75).sum() >= 2


@pytest.mark.parametrize(
    ("family", "precision"),
    [
        ("yolo26n", "float"),
        *(
            pytest.param(*case, marks=slow)
            for case in (("yolov5n", "float"), ("yolov8n", "float"), ("yolo26n", "int8"))
        ),
    ],
)
def test_each_ultralytics_family_decodes_as_torch_does(tmp_path, family, precision):
    """No trained weights of these are to hand, so the classes' biases are drawn at random."""
    torch.manual_seed(0)
    model = YOLO(f"{family}.yaml")
    model.model.names = {index: "car" if index == 2 else f"thing {index}" for index in range(80)}
    head = model.model.model[-1]
    for branch in getattr(head, "one2one_cv3", head.cv3):
        branch[-1].bias.data[2] = float(torch.rand(1))
    model.save(tmp_path / "mine.pt")
    image = next(rendered_stills(*SMALL, 1))
    stage = detector(tmp_path / "mine.pt", SMALL, precision=precision)
    boxes, scores = candidates(stage, image)

    expected = YOLO(tmp_path / "mine.pt").predict(image, imgsz=SMALL[::-1], conf=0.4, nms=False, verbose=False)[0].boxes
    assert stage.card.head == ("yolo_nms_free" if family == "yolo26n" else "yolo")
    assert scores.max() == pytest.approx(float(expected.conf.max()), abs=0.01)
    assert iou(expected.xyxy.numpy()[:3], np.clip(boxes, 0, SMALL * 2)).max(axis=1) == pytest.approx(1, abs=0.02)


def small_detr():
    backbone = transformers.ResNetConfig(depths=[1] * 4, hidden_sizes=[8, 16, 32, 64], out_features=["stage4"])
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "num_queries": 10}
    config = transformers.DetrConfig(backbone_config=backbone, id2label={0: "sofa", 1: "car"}, **sizes)
    return transformers.DetrForObjectDetection(config), transformers.DetrImageProcessor()


def small_rt_detr():
    """It has a query for every anchor, because untrained scores tie and any selection would be arbitrary."""
    config = transformers.RTDetrConfig(decoder_layers=1, num_queries=315, id2label={0: "sofa", 1: "car"})
    return transformers.RTDetrForObjectDetection(config), transformers.RTDetrImageProcessor()


@pytest.mark.parametrize(
    ("make", "head"), [(small_detr, "detr_softmax"), pytest.param(small_rt_detr, "detr_sigmoid", marks=slow)]
)
def test_a_transformers_folder_gives_what_transformers_gives(tmp_path, make, head):
    torch.manual_seed(0)
    model, processor = make()
    model.eval().save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    image = next(rendered_stills(*SMALL, 1))
    stage = detector(tmp_path, SMALL, backend="onnxruntime")
    with torch.no_grad():
        expected = model(processor(image[:, :, ::-1].copy(), do_resize=False, return_tensors="pt").pixel_values)
    logits, boxes = stage.backend(image)
    assert stage.card.head == head
    assert np.sort(logits, axis=1) == pytest.approx(np.sort(expected.logits.numpy(), axis=1), abs=1e-3)
    assert np.sort(boxes, axis=1) == pytest.approx(np.sort(expected.pred_boxes.numpy(), axis=1), abs=1e-3)


def test_a_model_is_prepared_once_for_each_shape_and_content(tmp_path, yolo):
    params = DetectorParams(model=str(shutil.copyfile(yolo, tmp_path / "mine.pt")), precision="float")
    folder = prepared_model(params, SMALL)
    written_ns = (folder / "model.bin").stat().st_mtime_ns
    assert prepared_model(params, (161, 97)) == folder
    assert (folder / "model.bin").stat().st_mtime_ns == written_ns
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.pt"]
    YOLO("yolo11n.yaml").save(tmp_path / "mine.pt")
    with pytest.raises(Exception, match="none of its classes"):
        prepared_model(params, SMALL)


@slow
def test_int8_is_the_same_every_time_unless_the_user_gives_frames(tmp_path, monkeypatch, yolo, kitti_drive):
    weights = []
    for name, frames in (("a", ""), ("b", ""), ("b", str(kitti_drive("0009") / "image_02"))):
        monkeypatch.setenv("ROADWITNESS_CACHE", str(tmp_path / name))
        folder = prepared_model(DetectorParams(model=str(yolo), calibration_frames=frames), SMALL)
        weights.append((folder / "model.bin").read_bytes())
    assert weights[0] == weights[1] != weights[2]
    assert ModelCard.read(folder).calibration == "51 given frames"
