import os
from pathlib import Path

import pytest

import roadwitness  # noqa: F401  Switches telemetry off before any test imports a library.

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
