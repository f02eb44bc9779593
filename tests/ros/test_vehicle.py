"""The dashcam profile on its own drivers: a video, the model of the chip, and a real receiver's capture."""

import os
import re
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from dds import NODE, Domain, children, free_port
from devices import Receiver, bursts
from helpers import read_result, roadwitness

from roadwitness.graph import topics

DEVICES = Path(__file__).parents[1] / "devices.py"
# Prints each address that Python code looks up or calls. The sockets of the compiled libraries are checked in /proc.
AUDIT = """import sys
sys.addaudithook(lambda event, details: event in ("socket.connect", "socket.sendto", "socket.getaddrinfo")
                 and print("REACHED OUT", details, flush=True))
"""


@pytest.fixture(scope="module")
def dashcam(tmp_path_factory, shared, vehicle_model):
    folder = tmp_path_factory.mktemp("dashcam")
    shutil.copy(shared / "data/dashcam/highway.mp4", folder)
    (folder / "sitecustomize.py").write_text(AUDIT)
    capture = bursts((shared / "data/nmea/drive-25-min.log").read_bytes())
    with Domain(folder) as domain, Receiver(folder / "gps", capture[100:]) as receiver:
        settings = [
            f"camera.source={folder}/highway.mp4",
            "camera.loop=true",
            "camera.rate_hz=5",
            f"gps.device={folder}/gps",
        ]
        settings += ["imu.calibration_s=0.5", f"foxglove.port={free_port()}", "live.min_rate_hz=1"]
        settings += ["detector.backend=auto"]
        # As in a shell that has sourced ROS, and without the tests' own switches.
        env = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_LOCALHOST_ONLY": "0", "CI": ""}
        env["PYTHONPATH"] = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
        arguments = ["live", "pi_dashcam", "--model", vehicle_model, *(f"--set={text}" for text in settings)]
        domain.graph = domain.start(sys.executable, DEVICES, folder / "unplugged", "roadwitness", *arguments, env=env)
        domain.receiver, domain.risks = receiver, domain.values(topics.RISKS)
        domain.more(domain.risks)
        yield domain


def test_every_node_reports_its_rate_latency_and_drops(dashcam):
    dashcam.says("ego", level=0)
    values = dashcam.says("risk", level=0)[3]
    assert float(values["rate_hz"]) > 0
    assert values["latency_ms"].isdigit()
    assert values["dropped"].isdigit()
    assert {"camera", "imu", "gps", "mounts", "detector", "explainer", "recorder", "foxglove"} <= dashcam.reports.keys()


def test_every_socket_is_on_loopback_and_nothing_reaches_out(dashcam):
    pid = dashcam.graph.pid
    links = (os.path.realpath(link) for link in Path(f"/proc/{pid}/fd").iterdir())
    own = {match[1] for link in links if (match := re.search(r"socket:\[(\d+)]", link))}
    rows = [
        line.split()
        for kind in ("udp", "tcp", "udp6", "tcp6")
        for line in Path(f"/proc/net/{kind}").read_text().splitlines()
    ]
    addresses = {row[1].partition(":")[0] for row in rows if row[9] in own}
    assert addresses == {"0100007F"}
    assert "REACHED OUT" not in dashcam.graph.output()


def test_nothing_for_training_or_export_is_loaded(dashcam):
    assert not re.search("/(torch|pandas|scipy|sklearn)/", Path(f"/proc/{dashcam.graph.pid}/maps").read_text())


@pytest.mark.parametrize(
    ("driver", "stage", "topic"),
    [("camera", "detector", "image_raw"), ("imu", "ego", "imu/data_raw"), ("gps", "ego", "gps/fix")],
)
def test_an_unplugged_sensor_is_reported_and_comes_back(dashcam, driver, stage, topic):
    video, flag = dashcam.folder / "highway.mp4", dashcam.folder / "unplugged"
    unplug, plug = {
        "camera": (lambda: video.rename(video.with_suffix(".gone")), lambda: video.with_suffix(".gone").rename(video)),
        "imu": (flag.touch, flag.unlink),
        "gps": (dashcam.receiver.unplug, dashcam.receiver.plug),
    }[driver]
    unplug()
    dashcam.says(driver, level=2)
    dashcam.says(stage, topic, level=1)
    if driver != "camera":
        dashcam.more(dashcam.risks)
    plug()
    dashcam.says(stage, level=0)
    dashcam.more(dashcam.risks)


def test_a_receiver_without_a_fix_publishes_no_fix_and_logs_it_once(domain):
    fixes = domain.listen(topics.FIX)
    with Receiver(
        domain.folder / "gps", [b"1,,,,*00\r\n$GPRMC,,V,,,,,,,,,,N*53\r\n$GPGGA,,,,,,0,00,99.99,,,,,,*48\r\n"]
    ):
        node = domain.start(*NODE, "gps", f"--set=gps.device={domain.folder}/gps")
        assert {fix.status.status for fix in domain.more(fixes)} == {-1}
    assert node.output().count("No fix") == 1


def test_after_a_power_cut_the_recording_runs(dashcam, vehicle_model):
    time.sleep(1.5)
    os.kill(dashcam.graph.pid, signal.SIGKILL)
    dashcam.graph.wait()
    (drive,) = dashcam.folder.glob("roadwitness/recordings/drives/*")
    done = roadwitness("run", drive, "--model", vehicle_model, "--out", dashcam.folder / "result")
    assert done.returncode == 0, done.stderr
    summary = read_result(dashcam.folder / "result")[0]
    assert summary["frames"] >= len(dashcam.risks) - 15
    assert min(summary["imu_samples"], summary["gps_fixes"]) > 0


def test_ctrl_c_closes_the_recording(domain, shared, vehicle_model):
    risks = domain.values(topics.RISKS)
    graph = domain.live(
        "stereo_rig", "--model", vehicle_model, f"--set=stereo_camera.left_source={shared}/data/dashcam/highway.mp4"
    )
    domain.more(risks)
    graph.send_signal(signal.SIGINT)
    assert graph.wait(15) == 0
    assert "Traceback" not in graph.output()
    assert list(domain.folder.glob("roadwitness/recordings/drives/*/metadata.yaml"))


def kill_and_watch(domain, graph, name, risks):
    (pid,) = [pid for pid, command in children(graph.pid).items() if command[3] == name]
    domain.says(name)
    domain.says(name)  # By now the watching nodes have heard it too.
    start = len(domain.reports[name])
    os.kill(pid, signal.SIGKILL)
    domain.until(
        lambda: any(report[1] == 3 and "stopped reporting" in report[2] for report in domain.reports[name][start:])
    )
    domain.until(lambda: domain.reports[name][-1][1] < 3)
    domain.until(lambda: risks[-1].objects)
    domain.more(risks, 10)


@pytest.mark.parametrize("names", [("depth",), pytest.param(None, marks=pytest.mark.slow)])
def test_a_killed_node_is_reported_and_started_again(domain, kitti_drive, vehicle_model, names):
    risks, measurements = domain.values(topics.RISKS), domain.values(topics.MEASUREMENTS)
    graph = domain.live(
        "stereo_rig", "--replay", kitti_drive("0005"), "--model", vehicle_model, "--separate", "--loop", "--rate", 0.5
    )
    height_m = domain.more(measurements)[-1].viewpoint.z_m
    for name in names or [command[3] for command in children(graph.pid).values()]:
        kill_and_watch(domain, graph, name, risks)
    assert measurements[-1].viewpoint.z_m == height_m  # The new depth node got the mounts, which were sent only once.
    nodes = list(children(graph.pid))
    graph.kill()
    domain.until(lambda: all(not Path(f"/proc/{pid}/fd/0").exists() for pid in nodes))
