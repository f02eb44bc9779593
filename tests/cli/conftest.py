import numpy as np
import openvino as ov
import openvino.opset13 as ops
import pytest


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A real OpenVINO network with YOLO's output, which reports a car as sure as the image is bright."""
    folder = tmp_path_factory.mktemp("model")
    image = ops.parameter([1, 3, 32, 64], np.float32)
    score = ops.reshape(ops.reduce_max(image, [1, 2, 3]), [1, 1, 1], special_zero=False)
    box = ops.constant(np.array([[[32], [18], [8], [7]]], np.float32))
    ov.save_model(ov.Model([ops.concat([box, score], 1)], [image]), folder / "bright.xml")
    (folder / "metadata.yaml").write_text("names: {0: car}")
    return folder
