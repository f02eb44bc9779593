import os
from importlib.util import find_spec

import pytest
from dds import Domain


@pytest.fixture(scope="session", autouse=True)
def _ros():
    if not (find_spec("rclpy") and find_spec("roadwitness_msgs")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs ROS 2 and roadwitness_msgs: `make ros`")


@pytest.fixture
def domain(tmp_path):
    with Domain(tmp_path) as made:
        yield made
