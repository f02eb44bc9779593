import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import read_result, write_kitti

from roadwitness.models.cache import prepared_model
from roadwitness.perception.detection.stage import DetectorParams

ROOT = Path(__file__).parents[1]


def test_the_reference_page_is_what_the_code_says():
    written = subprocess.check_output([sys.executable, ROOT / "docs/reference.py"], text=True)
    assert written == (ROOT / "docs/reference.md").read_text(), "run `make reference`"


def test_importing_the_package_switches_telemetry_off():
    switches = {
        "YOLO_OFFLINE": "1",
        "YOLO_AUTOINSTALL": "0",
        "OPENVINO_TELEMETRY_OPTOUT": "1",
        "ORT_DISABLE_TELEMETRY": "1",
    }
    code = f"import os, roadwitness; print([os.environ[name] for name in {list(switches)}])"
    clean = {name: value for name, value in os.environ.items() if name not in switches}
    assert subprocess.check_output([sys.executable, "-c", code], env=clean, text=True) == f"{list(switches.values())}\n"


@pytest.mark.slow
def test_the_base_install_runs_a_prepared_model_and_names_the_extra_for_any_other(tmp_path, yolo):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", ROOT], check=True)
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))

    def run(model):
        command = [tmp_path / "venv/bin/roadwitness", "run", drive, "--model", model, "--out", "out"]
        environment = os.environ | {"ROADWITNESS_CACHE": str(tmp_path / "cache")}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)

    drive = write_kitti(tmp_path)
    refused = run(yolo)
    assert (refused.returncode, "pip install '.[ultralytics]'" in refused.stderr) == (2, True)
    assert run(prepared_model(DetectorParams(model=str(yolo), precision="float"), (64, 32))).returncode == 0
    assert read_result(tmp_path / "out")[0]["frames"] == 4
