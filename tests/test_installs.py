"""The package as a user gets it, each time in an empty environment outside the checkout."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import read_result

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
# What needs only the base install, and is quick.
CORE = (
    "graph",
    "messages",
    "recordings",
    "perception/test_tracker.py",
    "risk/test_risk.py",
    "crash/test_physics.py",
    "cli/test_api.py",
)


def call(*command, cwd=None, status=0, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout[-6000:] + done.stderr[-3000:]
    return done


def installed(folder, *requirements, python=sys.executable):
    """The programs of a new environment."""
    call(python, "-m", "venv", folder / "venv")
    call(folder / "venv/bin/pip", "install", "--no-compile", *requirements)
    return folder / "venv/bin"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit, so that what is not committed yet is tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in call("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).stdout.split("\0")[:-1]:
        if os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    for step in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m."]):
        call("git", *step, cwd=folder)
    return folder


def wheel_from_sdist(repository, folder):
    call(installed(folder / "tools", "build") / "pyproject-build", "--outdir", folder, repository)
    (wheel,) = folder.glob("*.whl")
    return wheel


def git_url(repository, _):
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("origin", [wheel_from_sdist, git_url])
def test_the_base_install_runs_a_prepared_model_without_torch_or_ros(
    origin, repository, tmp_path, vehicle_model, yolo, kitti_drive
):
    programs = installed(tmp_path, origin(repository, tmp_path))
    assert not [path for name in ("torch", "rclpy") for path in tmp_path.glob(f"venv/lib/*/site-packages/{name}")]

    def run(*arguments, status=0):
        cache = {"ROADWITNESS_CACHE": str(tmp_path / "cache"), "AMENT_PREFIX_PATH": ""}
        return call(programs / "roadwitness", *arguments, cwd=tmp_path, status=status, **cache)

    assert "pedestrian" in run("demo", "--model", vehicle_model).stdout
    run("run", kitti_drive("0009"), "--model", vehicle_model, "--out", "kitti")
    summary, _, rows = read_result(tmp_path / "kitti")
    assert (summary["status"], summary["frames"]) == ("complete", 51)
    assert any(row["label"] == "car" and row["range_source"] == "stereo" for row in rows)
    run("crash", "equal_arm_junction", "--out", "crash")
    assert "[ultralytics]" in run("run", kitti_drive("0009"), "--model", yolo, "--out", "no", status=2).stderr
    assert "[train]" in run("train", "--out", "no", status=2).stderr
    fleet = ("fleet", kitti_drive("0005"), kitti_drive("0009"), "--workers", "2", "--out", "fleet")
    call(*shlex.split(run(*fleet, status=2).stderr.partition("Run: ")[2]), cwd=tmp_path)
    run(*fleet)
    assert "ROS 2" in run("live", "pi_dashcam", status=2).stderr


def find_python(release):
    """On the path, or from pyenv, whose shim is on the path but fails for a version that is not selected."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for python in filter(None, [shutil.which(f"python{release}"), *pyenv.glob(f"versions/{release}.*/bin/python")]):
        if subprocess.run([python, "-c", "import ensurepip"], capture_output=True, check=False).returncode == 0:
            return python
    return pytest.skip(f"needs Python {release}, on the path or in pyenv")


@pytest.mark.parametrize(("release", "numpy"), [("3.10", "numpy==1.26.*"), ("3.13", "numpy>=2")])
def test_the_core_tests_pass_on_the_oldest_and_the_newest_python(release, numpy, repository, tmp_path):
    programs = installed(tmp_path, repository, numpy, "pytest", "hypothesis", python=find_python(release))
    options = ("-q", "-m", "not slow", "-p", "no:cacheprovider", "--basetemp", tmp_path / "tests")
    call(programs / "python", "-m", "pytest", *options, *(f"tests/{name}" for name in CORE), cwd=ROOT)
