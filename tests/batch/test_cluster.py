"""Real schedulers and workers, on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from fleets import judge, save, trip, write_fleet, written
from helpers import COMMAND, roadwitness

from roadwitness.batch.cluster import LOOPBACK, local
from roadwitness.batch.pool import Failure, Where
from roadwitness.errors import InputError

LIMIT_S = 120


def wait_for(condition):
    deadline_s = time.monotonic() + LIMIT_S
    while not (found := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
    return found


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers as an administrator starts them; a worker that dies is not replaced."""
    from distributed import Client

    file, quiet = tmp_path / "scheduler.json", {"stderr": subprocess.DEVNULL, "cwd": "/"}
    common = ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0", "--scheduler-file", file]
    worker = ["worker", *common, "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path]
    commands = (["scheduler", *common, "--port", "0"], worker, worker)
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *command], **quiet) for command in commands]
    try:
        with Client(scheduler_file=str(file), timeout=LIMIT_S) as client:
            client.wait_for_workers(2, LIMIT_S)
            yield client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_fleet_on_a_cluster_that_loses_a_worker_gives_the_single_machine_result(tmp_path, cluster):
    fleet, (address, pid) = write_fleet(tmp_path / "fleet", days=4), cluster.run(os.getpid).popitem()
    os.kill(pid, signal.SIGSTOP)  # Frozen first, it is sure to die with a job in its hands.
    arguments = ["fleet", "fleet", "--out", "shared", "--scheduler", cluster.scheduler.address]
    with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path) as command:
        wait_for(lambda: cluster.processing()[address])
        os.kill(pid, signal.SIGKILL)
    assert (command.returncode, len(cluster.nthreads())) == (0, 1)
    judge(tmp_path / "alone", fleet)
    assert written(tmp_path / "shared") == written(tmp_path / "alone")


@pytest.mark.slow
def test_losing_the_scheduler_is_one_message(tmp_path, cluster):
    for pid in cluster.run(os.getpid).values():
        os.kill(pid, signal.SIGSTOP)
    arguments = ["fleet", write_fleet(tmp_path / "fleet"), "--out", tmp_path / "out", "--scheduler"]
    with subprocess.Popen([*COMMAND, *arguments, cluster.scheduler.address], stderr=subprocess.PIPE, text=True) as run:
        wait_for(lambda: any(cluster.processing().values()))
        os.kill(cluster.run_on_scheduler(os.getpid), signal.SIGKILL)
        notes = run.communicate()[1].splitlines()
    assert (run.returncode, len(notes), "scheduler is gone" in notes[0]) == (1, 1, True)


def write_logs(folder, count, seconds):
    for number in range(count):
        save(folder / f"log{number}.csv", trip(number, aggressive=True, road="town", seconds=seconds))


def results(out):
    return {str(p.relative_to(out)): p.read_bytes() for p in (out / "index.csv", *out.glob("*/events.jsonl"))}


@pytest.mark.slow
def test_a_run_whose_worker_is_killed_while_it_writes_gives_the_single_machine_result(tmp_path, cluster):
    write_logs(tmp_path / "in", 3, 3000)
    workers = [psutil.Process(pid) for pid in cluster.run(os.getpid).values()]
    arguments = ["run", "in", "--out", "shared", "--scheduler", cluster.scheduler.address]
    with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, stdout=subprocess.DEVNULL) as command:
        wait_for(lambda: [w for w in workers if any(f.path.endswith("events.jsonl") for f in w.open_files())])[0].kill()
    assert (command.returncode, len(cluster.nthreads())) == (0, 1)
    assert roadwitness("run", "in", "--out", "alone", cwd=tmp_path).returncode == 0
    assert results(tmp_path / "shared") == results(tmp_path / "alone")


def test_local_processes_listen_on_loopback_only_and_give_the_same_story_and_results(tmp_path):
    write_logs(tmp_path / "in", 4, 200)
    (tmp_path / "in/torn.gpx").write_text("<gpx></gpx>")
    subprocess.run([sys.executable, "-m", "zipfile", "-c", "in.zip", "in"], cwd=tmp_path, check=True)
    listening = set()
    with (tmp_path / "story").open("w") as story:
        arguments = ["run", "in.zip", "--out", "shared", "--workers", "2"]
        command = psutil.Popen([*COMMAND, *arguments], cwd=tmp_path, stdout=story)
        while command.poll() is None:
            with suppress(psutil.Error):
                for process in (command, *command.children(recursive=True)):
                    listening |= {(process.pid, c.laddr.ip) for c in process.net_connections() if c.status == "LISTEN"}
            time.sleep(0.1)
    assert ({ip for _, ip in listening}, len(listening), command.returncode) == ({LOOPBACK}, 3, 2)
    alone = roadwitness("run", "in.zip", "--out", "alone", "--workers", "1", cwd=tmp_path)
    assert results(tmp_path / "shared") == results(tmp_path / "alone")
    assert set((tmp_path / "story").read_text().splitlines()) == set(alone.stdout.splitlines()) - {"torn"}


@pytest.mark.slow
@pytest.mark.parametrize("to_group", [True, False], ids=["Ctrl-C", "SIGTERM"])
def test_an_interrupted_batch_closes_its_files_and_leaves_no_process(tmp_path, to_group):
    write_logs(tmp_path / "in", 2, 15_000)
    arguments = ["run", "in", "--out", "out", "--workers", "2"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen([*COMMAND, *arguments], cwd=tmp_path, start_new_session=True, **pipes) as command:
        wait_for(lambda: len(list(tmp_path.glob("out/*/events.jsonl"))) == 2)
        children = command.children(recursive=True)
        os.killpg(command.pid, signal.SIGINT) if to_group else command.terminate()
        notes = command.communicate()[1]
    assert (command.returncode, "Interrupted" in notes, "Traceback" in notes) == (1, True, False)
    for path in tmp_path.glob("out/*/summary.json"):
        summary = json.loads(path.read_text())
        assert (summary["status"], 0 < summary["gps_fixes"] < 15_000) == ("partial", True)
    assert not [child for child in psutil.wait_procs(children, 10)[1] if child.status() != "zombie"]


@pytest.mark.slow
def test_a_job_that_kills_every_worker_fails_alone():
    with local(2) as pool:
        done = dict(pool.results(lambda number: os._exit(1) if number == 2 else 10 * number, range(5)))
    assert isinstance(done.pop(2), Failure)
    assert done == {0: 0, 1: 10, 3: 30, 4: 40}


def test_a_scheduler_and_local_processes_do_not_go_together():
    with pytest.raises(InputError, match="cannot go with --scheduler"):
        Where("tcp://127.0.0.1:1", 2).check()
