import os
import subprocess
import sys
import time

import pytest

from roadwitness.drivers.clock import DeviceClock

HOUR_S = 3600


def ahead_s(folder, jump_s=0):
    """How far a new process's `now_ns` is ahead of the real time, when its wall clock is `jump_s` ahead."""
    code = (
        f"import time; real = time.time_ns; time.time_ns = lambda: real() + {jump_s} * 10**9\n"
        "from roadwitness.drivers.clock import now_ns; print(now_ns() - real())"
    )
    return int(subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(folder)})) / 1e9


def test_a_process_started_after_the_wall_clock_jumped_agrees_with_the_first(tmp_path):
    assert [ahead_s(tmp_path), ahead_s(tmp_path, HOUR_S)] == pytest.approx([0, 0], abs=5)
    (folder,) = tmp_path.iterdir()
    assert [path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())] == [0o700, 0o600]


def test_an_offset_from_an_earlier_boot_or_in_a_folder_open_to_others_is_not_used(tmp_path):
    ahead_s(tmp_path, HOUR_S)
    (shared,) = tmp_path.glob("*/clock-*")
    shared.parent.chmod(0o777)
    assert ahead_s(tmp_path) == pytest.approx(0, abs=5)
    shared.parent.chmod(0o700)
    shared.rename(shared.with_name("clock-of-an-earlier-boot"))
    assert ahead_s(tmp_path) == pytest.approx(0, abs=5)


def test_a_device_clock_removes_jitter_and_survives_midnight():
    clock, start_ns = DeviceClock(), time.time_ns()
    times = [(86_397, 0.0), (86_398, 1.3), (86_399, 2.1), (0, 3.0), (1, 4.2)]
    stamps = [clock.stamp_ns(device_s * 10**9, start_ns + round(arrival_s * 1e9)) for device_s, arrival_s in times]
    assert [(stamp - start_ns) / 1e9 for stamp in stamps] == pytest.approx([0, 1, 2, 3, 4], abs=0.003)
