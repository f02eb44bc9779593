import os
import subprocess
import sys
from pathlib import Path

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
