import pytest

from roadwitness.errors import InputError
from roadwitness.perception.depth.info_file import read_info, read_pair

LEFT = """image_width: 640
image_height: 480
camera_name: narrow_stereo/left
camera_matrix:
  rows: 3
  cols: 3
  data: [500.5,   0.     , 321.25,
           0.     , 501., 239.75,
           0.     ,   0.     ,   1.     ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.25, 0.0625, 1e-05, 0.000000, 0.000000]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1., 0., 0., 0., 1., 0., 0., 0., 1.]
projection_matrix:
  rows: 3
  cols: 4
  data: [480., 0., 320., 0., 0., 480., 240., 0., 0., 0., 1., 0.]
"""
SAVED = {
    "as ROS writes it": LEFT.encode(),
    "Windows": LEFT.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": LEFT.encode("utf-16"),
    "OpenCV": ("%YAML:1.0\n---\n" + LEFT.replace("matrix:", "matrix: !!opencv-matrix")).encode(),
    "without a model": LEFT.replace("distortion_model: plumb_bob\n", "").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_calibration_is_read_however_it_was_saved(tmp_path, form):
    (tmp_path / "left.yaml").write_bytes(SAVED[form])
    info = read_info(f"file://{tmp_path}/left.yaml", "left")
    assert (info.width, info.height, info.k[:3], info.p[0]) == (640, 480, (500.5, 0, 321.25), 480)
    assert (info.d, info.distortion_model) == ((-0.25, 0.0625, 1e-5, 0, 0), "plumb_bob")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("camera_matrix", "matrix", "no camera_calibration file"),
        ("500.5", "500,5", "camera_matrix should hold 9 numbers"),
        ("500.5", ".nan", "camera_matrix should hold 9 numbers"),
        ("500.5", "0", "above zero"),
        ("image_width: 640", "", "image_width should hold 1 number"),
        ("plumb_bob", "omni", "should be one of"),
        ("[1., 0.", "[2., 0.", "not a rotation"),
        ("1., 0.]\n", "1.,", "not valid YAML"),
    ],
)
def test_a_damaged_calibration_is_refused_with_the_cause(tmp_path, old, new, message):
    (tmp_path / "left.yaml").write_text(LEFT.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_info(tmp_path / "left.yaml", "left")


def test_the_files_of_a_pair_must_not_be_swapped_or_the_same(tmp_path):
    left, right = tmp_path / "left.yaml", tmp_path / "right.yaml"
    left.write_text(LEFT)
    right.write_text(LEFT.replace("320., 0.,", "320., -96.,"))
    with pytest.raises(InputError, match="Swap them"):
        read_pair(str(right), str(left))
    with pytest.raises(InputError, match=r"baseline of 0\.000 m"):
        read_pair(str(left), str(left))
