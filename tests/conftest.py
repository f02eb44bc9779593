import os
from pathlib import Path

import pytest
from helpers import roadwitness  # Its imports switch telemetry off before any test imports a library.

os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOCALHOST_ONLY="1")
SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def _own_model_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROADWITNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the real recordings in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def kitti_drive(shared):
    return lambda number: shared / f"data/kitti-raw/2011_09_26/2011_09_26_drive_{number}_sync"


@pytest.fixture(scope="session")
def yolo(shared):
    return shared / "models/yolo11n.pt"


@pytest.fixture(scope="session")
def vehicle_model(yolo, tmp_path_factory):
    """Prepared as for a vehicle, and the same in the cache as `run` makes for KITTI."""
    folder = tmp_path_factory.mktemp("vehicle") / "model"
    done = roadwitness("model", "stereo_rig", "--model", yolo, "--size", "1242x375", "--out", folder)
    assert done.returncode == 0, done.stderr
    return folder
