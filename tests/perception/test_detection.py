import numpy as np
import pytest

from roadwitness.perception.detection.card import ModelCard
from roadwitness.perception.detection.heads import KINDS, HeadReader
from roadwitness.perception.detection.merging import merge

CLASSES = ("person", "sofa", "car")


def merged(*candidates):
    scores = np.array([[score * (kind == label) for kind in KINDS] for label, score, _ in candidates])
    return merge(np.array([box for *_, box in candidates], float), scores)


def card(head, width=200, height=100):
    return ModelCard("test", "model.xml", head, CLASSES, width, height)


def test_a_vehicle_called_both_car_and_truck_is_one_box():
    (found,) = merged(("car", 0.7, (100, 50, 200, 120)), ("truck", 0.6, (102, 48, 203, 121)))
    assert found.label == "car"
    assert found.box == pytest.approx((101, 49, 201, 120.5), abs=0.5)


def test_a_trucks_cab_is_not_a_second_vehicle():
    assert len(merged(("truck", 0.8, (100, 50, 300, 150)), ("car", 0.4, (100, 60, 190, 150)))) == 1


def test_cars_in_a_row_and_a_person_in_front_stay_apart():
    boxes = (
        ("car", 0.8, (100, 50, 200, 120)),
        ("car", 0.7, (160, 50, 240, 105)),
        ("pedestrian", 0.6, (110, 40, 190, 125)),
    )
    assert len(merged(*boxes)) == 3


@pytest.mark.parametrize(("mount", "label"), [("bicycle", "cyclist"), ("motorcycle", "motorcycle")])
def test_a_rider_and_their_mount_are_one(mount, label):
    (found,) = merged(("pedestrian", 0.8, (110, 20, 150, 110)), (mount, 0.5, (95, 65, 165, 125)))
    assert (found.label, found.box) == (label, pytest.approx((95, 20, 165, 125)))


def test_someone_walking_past_a_parked_bicycle_is_a_pedestrian():
    found = merged(("pedestrian", 0.8, (110, 20, 150, 190)), ("bicycle", 0.5, (95, 65, 165, 110)))
    assert [item.label for item in found] == ["pedestrian"]


@pytest.mark.parametrize(
    ("head", "outputs"),
    [
        ("yolo", [[[50, 9], [40, 9], [20, 4], [10, 4], [0, 0], [0, 0.9], [0.9, 0]]]),
        ("yolo_nms_free", [[[40, 35, 60, 45, 0.9, 2], [0, 0, 9, 9, 0.9, 1]]]),
        ("detr_softmax", [[[0, 0, 9, 0], [0, 0, 0, 9]], [[0.25, 0.4, 0.1, 0.1]] * 2]),
        ("detr_sigmoid", [[[-9, -9, 3], [-9, 9, -9]], [[0.25, 0.4, 0.1, 0.1]] * 2]),
    ],
)
def test_each_head_gives_the_car_in_pixels_and_nothing_else(head, outputs):
    boxes, scores = HeadReader(card(head), 0.1)([np.array([output], np.float32) for output in outputs])
    assert boxes == pytest.approx(np.array([[40, 35, 60, 45]]), abs=1e-4)
    assert KINDS[scores.argmax()] == "car"
    assert scores.max() > 0.89


@pytest.mark.parametrize("shape", [(300, 620, 3), (2000, 4000), (500, 500, 3), (50, 900, 3)])
def test_a_point_keeps_its_place_through_fitting(shape):
    pixels = np.zeros(shape, np.uint8)
    pixels[: shape[0] // 2, : shape[1] // 4] = 255
    image, (scale_x, scale_y) = card("yolo").fit(pixels)
    rows, columns = np.nonzero(image[:, :, 0] > 200)
    assert image.shape == (100, 200, 3)
    assert (columns.max() + 1, rows.max() + 1) == pytest.approx((shape[1] / 4 * scale_x, shape[0] / 2 * scale_y), abs=1)
