"""The YAML files of ROS's camera_calibration."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from roadwitness.errors import InputError
from roadwitness.perception.depth.checks import check_baseline
from roadwitness.values.sensors import LEFT_FRAME, RIGHT_FRAME, CameraInfo

MAX_BYTES = 100_000
COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8,), "equidistant": (4,)}
MATRICES = {
    "k": ("camera_matrix", 3),
    "d": ("distortion_coefficients", 1),
    "r": ("rectification_matrix", 3),
    "p": ("projection_matrix", 3),
}


def _load(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, so it is no camera calibration.")
        # The base loader leaves every value as text: YAML 1.1 would take the 1e-05 that C++ writes for a word anyway.
        tree = yaml.load(re.sub(rb"\A%YAML:", b"#", text), yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"Cannot read the calibration {path}: {error.strerror}.") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(tree, dict) or "camera_matrix" not in tree:
        raise InputError(f"{path} has no camera_matrix, so it is no camera_calibration file.")
    return tree


def _numbers(path: Path, tree: dict[str, Any], key: str, *counts: int) -> tuple[float, ...]:
    entry = tree.get(key)
    data: Any = entry.get("data") if isinstance(entry, dict) else entry
    try:
        numbers = tuple(map(float, data if isinstance(data, list) else [data]))
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) not in counts or not np.isfinite(numbers).all():
        raise InputError(f"{path}: {key} should hold {counts[-1]} number{'s' * (counts[-1] > 1)}.")
    return numbers


def read_info(name: str | Path, frame_id: str) -> CameraInfo:
    """`name` may be a file:// URL, as other drivers' camera_info_url is."""
    path = Path(str(name).removeprefix("file://")).expanduser()
    tree = _load(path)
    model = tree.get("distortion_model") or "plumb_bob"
    if not isinstance(model, str) or model not in COEFFICIENTS:
        raise InputError(f"{path}: distortion_model should be one of {', '.join(COEFFICIENTS)}.")
    width, height = (round(_numbers(path, tree, key, 1)[0]) for key in ("image_width", "image_height"))
    counts = {"k": (9,), "d": COEFFICIENTS[model], "r": (9,), "p": (12,)}
    k, d, r, p = (_numbers(path, tree, key, *counts[field]) for field, (key, _) in MATRICES.items())
    if min(width, height, k[0], k[4], p[0], p[5]) <= 0:
        raise InputError(f"{path}: the image's size and the focal lengths should be above zero.")
    rotation = np.reshape(r, (3, 3))
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01):
        raise InputError(f"{path}: rectification_matrix is not a rotation.")
    return CameraInfo(0, frame_id, width, height, k, p, r, d, model)


def read_pair(left_name: str, right_name: str) -> tuple[CameraInfo, CameraInfo] | None:
    """A stereo rig's two files, or None when neither is named."""
    if not (left_name or right_name):
        return None
    if not (left_name and right_name):
        raise InputError("left_calibration and right_calibration go together, but only one is given.")
    left, right = read_info(left_name, LEFT_FRAME), read_info(right_name, RIGHT_FRAME)
    if left.p[3] and not right.p[3]:
        raise InputError(f"{left_name} is a right camera's calibration and {right_name} a left one's. Swap them.")
    if (left.width, left.height) != (right.width, right.height):
        raise InputError(f"{left_name} and {right_name} are for images of different sizes.")
    check_baseline(right)
    return left, right


def info_text(info: CameraInfo, camera_name: str) -> str:
    tree: dict[str, Any] = {"image_width": info.width, "image_height": info.height, "camera_name": camera_name}
    for field, (key, rows) in MATRICES.items():
        data = [float(f"{value:.9g}") for value in getattr(info, field)]
        if field == "d":
            tree["distortion_model"] = info.distortion_model
        tree[key] = {"rows": rows, "cols": len(data) // rows, "data": data}
    return yaml.safe_dump(tree, sort_keys=False, default_flow_style=None, width=120)
