"""A full disk, Ctrl-C, kill -9 and a shared cache, each for real."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from fleets import write_fleet, written
from helpers import COMMAND, read_result, roadwitness, write_kitti

# In a mount namespace of its own, a tmpfs stands in for the folder, and hands its contents back at the end.
SMALL_DISK = """
mkdir "$1.outside" && mount --bind "$1" "$1.outside" && mount -t tmpfs -o size="$0" tmpfs "$1" || exit 99
disk=$1; shift; cp -a "$disk.outside/." "$disk"; "$@"; status=$?
find "$disk.outside" -mindepth 1 -delete; cp -a "$disk/." "$disk.outside"; exit $status
"""


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "disk").mkdir()
    return tmp_path / "disk"


def fill(disk, kilobytes, *arguments, **options):
    """Run a command that finds the disk too small."""
    if not shutil.which("unshare"):
        pytest.skip("needs unshare, to mount a small disk")
    command = ["unshare", "-rm", "sh", "-c", SMALL_DISK, f"{kilobytes}k", disk, *COMMAND, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode == 99 or done.stderr.startswith("unshare:"):
        pytest.skip(f"cannot mount a small disk: {done.stderr}")
    assert done.stderr.splitlines()[-1].startswith("roadwitness: The disk has no room"), done.stderr
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def started(*arguments, **options):
    """In a process group of its own, as a shell starts it."""
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *arguments], start_new_session=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(process, condition):
    while not (found := condition()):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    return found


def interrupt(process, number=signal.SIGINT):
    os.killpg(process.pid, number)
    notes = process.communicate()[1]
    assert (process.returncode, "Interrupted" in notes, "Traceback" in notes) == (1, True, False), notes


@pytest.mark.slow
def test_a_run_that_fills_the_disk_is_marked_partial_and_can_be_run_again(tmp_path, disk, model):
    arguments = ["run", write_kitti(tmp_path, frames=60), "--model", model, "--out", disk / "out"]
    fill(disk, 200, *arguments)
    assert json.loads((disk / "out/summary.json").read_text())["status"] == "partial"
    assert not (disk / "out/report.html").exists()
    assert roadwitness(*arguments).returncode == 0
    assert read_result(disk / "out")[0]["frames"] == 60


@pytest.mark.slow
def test_a_conversion_that_fills_the_disk_keeps_the_earlier_bag(tmp_path, disk):
    assert roadwitness("convert", write_kitti(tmp_path / "short"), disk / "bag").returncode == 0
    earlier = contents(disk)
    fill(disk, 200, "convert", write_kitti(tmp_path, frames=60), disk / "bag", "--force")
    assert contents(disk) == earlier


def test_a_crash_report_that_does_not_fit_keeps_the_earlier_figures_with_the_earlier_report(disk):
    arguments = ["crash", "equal_arm_junction", "--out", disk / "out"]
    assert roadwitness(*arguments).returncode == 0
    earlier = contents(disk)
    fill(disk, sum(map(len, earlier.values())) // 1024 + 20, *arguments, "--set", "1.mass=2000kg", "--force")
    assert contents(disk) == earlier


@pytest.mark.slow
@pytest.mark.parametrize("kilobytes", [12, 48])
def test_a_fleet_that_fills_the_disk_gives_the_same_tables_once_there_is_room(tmp_path, disk, kilobytes):
    fleet = write_fleet(tmp_path / "fleet")
    fill(disk, kilobytes, "fleet", fleet, "--out", disk / "out")
    assert not list(disk.rglob("*.draft"))
    assert all(json.loads(path.read_text())["status"] == "partial" for path in disk.glob("out/fleet.json"))
    for out in (disk / "out", tmp_path / "clean"):
        assert roadwitness("fleet", fleet, "--out", out).returncode == 0
    assert written(disk / "out") == written(tmp_path / "clean")


@pytest.mark.slow
def test_a_full_cache_is_not_blamed_on_the_model(tmp_path, disk, model):
    arguments = ["model", "stereo_rig", "--model", model, "--size", "64x32", "--out", tmp_path / "model"]
    fill(disk, 4, *arguments, env=os.environ | {"ROADWITNESS_CACHE": str(disk)})
    assert [path.suffix for path in disk.glob("models/*")] == [".lock"]


@pytest.mark.parametrize("number", [pytest.param(signal.SIGINT, marks=pytest.mark.slow), signal.SIGTERM])
def test_an_interrupted_conversion_leaves_nothing(tmp_path, disk, number):
    (tmp_path / "imu.csv").write_text("time,ax,ay,az\n" + "".join(f"{n / 100},0,0,9.8\n" for n in range(300_000)))
    with started("convert", tmp_path / "imu.csv", disk / "bag") as process:
        wait_for(process, lambda: any(path.stat().st_size for path in disk.rglob("*.mcap")))
        interrupt(process, number)
    assert not list(disk.iterdir())


@pytest.mark.slow
def test_an_interrupted_fleet_carries_on_where_it_was(tmp_path):
    arguments = ["fleet", write_fleet(tmp_path / "fleet", days=30), "--out", tmp_path / "out"]
    with started(*arguments) as process:
        wait_for(process, lambda: len(list(tmp_path.glob("out/.cache/*.segments"))) > 1)
        interrupt(process)
    assert roadwitness(*arguments).returncode == 0
    summary = json.loads((tmp_path / "out/fleet.json").read_text())
    assert (summary["status"], summary["files"], summary["files_reused"] > 0) == ("complete", 90, True)


@pytest.mark.slow
def test_an_interrupted_table_of_crashes_leaves_nothing(tmp_path, disk):
    rows = (f"{n},{mass} kg,front,30 cm\n" for n in range(5000) for mass in (1200, 1500))
    (tmp_path / "claims.csv").write_text("case,mass,side,crush\n" + "".join(rows))
    with started("crash", tmp_path / "claims.csv", "--out", disk / "out") as process:
        wait_for(process, lambda: psutil.Process(process.pid).cpu_times().user > 1.5)
        interrupt(process)
    assert not list(disk.iterdir())


@pytest.mark.slow
def test_an_export_that_is_interrupted_or_killed_leaves_no_model_and_two_runs_then_share_one(tmp_path, yolo):
    models, drive = tmp_path / "cache/models", write_kitti(tmp_path)
    options = {"env": os.environ | {"ROADWITNESS_CACHE": str(models.parent)}}
    arguments = ["run", drive, "--model", yolo, "--set", "detector.precision=float", "--out"]

    def folders():
        return [path for path in models.glob("*") if path.is_dir()]

    with started(*arguments, tmp_path / "a", **options) as process:
        wait_for(process, lambda: list(models.glob("*.draft-*/*")))
        interrupt(process)
    assert not folders()

    with started(*arguments, tmp_path / "a", **options) as process:  # As when memory runs out.
        wait_for(process, lambda: list(models.glob("*.draft-*/*")))
        psutil.Process(process.pid).children()[0].kill()
        assert process.communicate()[1].endswith("was ended by signal 9. Is memory short?\n")
    assert (process.returncode, folders()) == (1, [])

    with started(*arguments, tmp_path / "a", **options) as process:
        wait_for(process, lambda: list(models.glob("*.draft-*/*/checkpoint.pt")))
        (exporter,) = psutil.Process(process.pid).children()
        process.kill()
        process.wait()
        with suppress(psutil.NoSuchProcess):
            while exporter.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.01)
        assert not list(models.glob("*.draft-*/card.json")), "the exporter ran on to its end"
        with started(*arguments, tmp_path / "a", **options) as a, started(*arguments, tmp_path / "b", **options) as b:
            notes = a.communicate()[1] + b.communicate()[1]
    assert (a.returncode, b.returncode, notes.count("Preparing")) == (0, 0, 1), notes
    (whole,) = folders()
    assert ".draft" not in whole.name
    assert read_result(tmp_path / "a")[1:] == read_result(tmp_path / "b")[1:]
