import cv2
import numpy as np
import pytest
from helpers import at, run_stages

from roadwitness.graph import topics
from roadwitness.graph.source import DamagedSampleError, Deferred
from roadwitness.graph.stage import Stage
from roadwitness.perception.detection.carrying import carried, small_grey
from roadwitness.perception.detection.stage import Detector, DetectorParams
from roadwitness.values.objects import Detection, Detections, View
from roadwitness.values.sensors import LEFT_FRAME, Frame

SIZE = (1200, 400)
SCENE = cv2.resize(
    np.random.default_rng(0).integers(0, 255, (50, 150, 3), np.uint8), SIZE, interpolation=cv2.INTER_CUBIC
)


def moved(growth, right_px):
    return cv2.warpAffine(SCENE, np.array([[growth, 0, right_px], [0, growth, 0]], float), SIZE)


class OneBox(Detector):
    """The network's place is taken by a fixed answer, so that what is carried can be told from what is detected."""

    def __init__(self, **params):
        Stage.__init__(self, DetectorParams(**params))
        self.detected = []

    def detect(self, frame):
        self.detected.append(frame.number)
        yield (
            topics.DETECTIONS,
            Detections(frame.stamp_ns, *SIZE, View("clear"), (Detection("car", 0.9, (300, 100, 400, 180)),)),
        )


def frames(count, rate_hz):
    return [(topics.LEFT, Frame(at(n / rate_hz), LEFT_FRAME, moved(1, 3 * n), b"", n)) for n in range(count)]


def test_a_box_moves_and_grows_with_what_is_in_it():
    boxes = np.array([[300.0, 100, 400, 180], [0, 200, 90, 300]])
    found, followed = carried(boxes, small_grey(SCENE), small_grey(moved(1.04, -2)), SIZE)
    assert followed.all()
    assert found[0] == pytest.approx([310, 104, 414, 187.2], abs=0.7)
    assert found[1, 0] == 0  # It still reaches out of the image.


def test_a_box_whose_contents_are_gone_is_not_followed():
    assert not carried(np.array([[300.0, 100, 400, 180]]), small_grey(SCENE), small_grey(0 * SCENE), SIZE)[1].any()


@pytest.mark.parametrize(("rate_hz", "step"), [(5, 1), (10, 2), (25, 5)])
def test_every_frame_has_boxes_and_the_network_runs_at_least_every_fifth_of_a_second(rate_hz, step):
    stage = OneBox()
    found = run_stages([stage], frames(11, rate_hz), workers=3)[topics.DETECTIONS]
    assert sorted(stage.detected) == list(range(0, 11, step))
    assert [value.objects[0].box[0] for value in found] == pytest.approx(
        [300 + 3 * (n % step) for n in range(11)], abs=1
    )


def test_the_frame_after_one_that_was_due_and_damaged_is_detected():
    def damaged():
        raise DamagedSampleError("torn")

    stage, samples = OneBox(), frames(4, 10)
    samples[2] = topics.LEFT, Deferred(at(0.2), damaged)
    run_stages([stage], samples)
    assert stage.detected == [0, 3]


def test_with_no_interval_every_frame_is_detected():
    run_stages([stage := OneBox(interval_s=0)], frames(3, 30))
    assert stage.detected == [0, 1, 2]


def test_a_sure_box_without_texture_is_detected_on_every_frame():
    plain = [(topics.LEFT, Frame(at(n / 10), LEFT_FRAME, 0 * SCENE + 200, b"", n)) for n in range(4)]
    found = run_stages([stage := OneBox()], plain)[topics.DETECTIONS]
    assert (sorted(stage.detected), [len(value.objects) for value in found]) == ([0, 1, 2, 3], [1] * 4)
