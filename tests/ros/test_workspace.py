"""A clean clone, built by colcon on the ROS wheels, in a workspace laid out as the Docker image's.

The launch files and the example run wherever ROS's own launch, launch_ros, message_filters and cv_bridge import.
"""

import os
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from dds import free_port

from roadwitness.graph import topics
from roadwitness.pipeline.nodes import NODES

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
# What `ros2 launch` does.
LAUNCH = """import sys, launch
from launch.launch_description_sources import PythonLaunchDescriptionSource as Source
service = launch.LaunchService(noninteractive=True)
arguments = [argument.split(":=", 1) for argument in sys.argv[2:]]
included = launch.actions.IncludeLaunchDescription(Source(sys.argv[1]), launch_arguments=arguments)
service.include_launch_description(launch.LaunchDescription([included]))
sys.exit(service.run())
"""


def needs(*modules):
    return pytest.mark.skipif(not all(map(find_spec, modules)), reason=f"needs ROS's {' and '.join(modules)}")


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "src/roadwitness"], check=True)
    (folder / "venv").symlink_to(sys.prefix)
    underlay = {
        name: os.pathsep.join(filter(None, [os.environ.get(name), sys.prefix]))
        for name in ("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH")
    }
    env = os.environ | underlay | {"PATH": f"{sys.prefix}/bin:{os.environ['PATH']}"}
    command = ["colcon", "build", "--base-paths", "src", "--merge-install"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    shutil.copy(folder / "src/roadwitness/docker/entrypoint.sh", folder)
    shutil.rmtree(folder / "src")
    return folder


def launch(domain, workspace, name, *arguments):
    file = workspace / f"install/share/roadwitness/launch/{name}.launch.py"
    return domain.start(workspace / "entrypoint.sh", "python", "-c", LAUNCH, file, *arguments)


def test_the_installed_executables_run_without_the_sources(domain, workspace, kitti_drive, vehicle_model):
    enter, programs = workspace / "entrypoint.sh", workspace / "install/lib/roadwitness"
    assert {path.name for path in programs.iterdir()} >= {*NODES, "graph"}
    where = "import roadwitness, roadwitness_msgs; print(roadwitness.__file__, roadwitness_msgs.__file__)"
    assert subprocess.check_output([enter, "python", "-c", where], text=True).count(str(workspace)) == 2
    system_python = Path(sys.base_prefix, "bin", "python{}.{}".format(*sys.version_info))  # As `ros2 launch` has.
    subprocess.run([enter, system_python, "-c", "import roadwitness.live.plan"], check=True)
    risks = domain.values(topics.RISKS)
    domain.start(enter, programs / "risk")
    others = [name for name, node in NODES.items() if hasattr(node, "stateless") and name != "risk"]
    settings = (f"--set=detector.model={vehicle_model}", f"--set=replay.recording={kitti_drive('0005')}")
    domain.start(enter, programs / "graph", "replay", *others, *settings)
    assert domain.more(risks, 10)[-1].objects


@needs("launch_ros")
@pytest.mark.parametrize("separate", ["false", "true"])
def test_the_replay_launch_file_plays_to_the_end_and_stops(domain, workspace, kitti_drive, yolo, separate):
    risks, static = domain.values(topics.RISKS, "/car/risks"), domain.listen(topics.TF_STATIC)
    options = ("foxglove:=false", "record:=true", "namespace:=car", f"separate:={separate}")
    graph = launch(domain, workspace, "replay", f"input:={kitti_drive('0005')}", f"model:={yolo}", *options)
    domain.more(risks, 20)
    assert graph.wait(120) == 0, graph.output()
    assert static
    assert list(domain.folder.glob("roadwitness/recordings/drives/*/metadata.yaml"))


@needs("launch_ros")
@pytest.mark.parametrize(("name", "source"), [("pi_dashcam", "source"), ("stereo_rig", "left_source")])
def test_a_vehicles_launch_file_runs_and_restarts_what_dies(domain, workspace, shared, vehicle_model, name, source):
    config = domain.folder / "bench.yaml"
    given = (f"{source}: {shared}/data/dashcam/highway.mp4", "loop: true", "backend: auto", f"port: {free_port()}")
    config.write_text("/**:\n  ros__parameters:\n" + "".join(f"    {line}\n" for line in given))
    risks, static = domain.values(topics.RISKS), domain.listen(topics.TF_STATIC)
    graph = launch(domain, workspace, name, f"model:={vehicle_model}", f"config:={config}")
    domain.more(risks)
    assert domain.until(lambda: static)[0].transforms[0].transform.translation.z == 1.3
    os.kill(int(graph.output().partition("pid [")[2].partition("]")[0]), signal.SIGKILL)
    domain.until(lambda: graph.output().count("process started") == 2)
    domain.more(risks)
    graph.send_signal(signal.SIGINT)
    assert graph.wait(60) == 0
    assert "finished cleanly" in graph.output()


@needs("message_filters", "cv_bridge")
def test_the_example_pairs_results_with_their_images(domain, workspace, kitti_drive, vehicle_model):
    drawn, tracks = domain.listen(topics.LEFT_RAW, "/roadwitness/tracks_on_images"), domain.values(topics.TRACKS)
    domain.start(workspace / "entrypoint.sh", workspace / "install/lib/roadwitness/tracks_on_images")
    domain.live("stereo_rig", "--replay", kitti_drive("0005"), "--model", vehicle_model, "--loop")
    image = domain.more(drawn, 20)[-1]
    stamp_ns = image.header.stamp.sec * 10**9 + image.header.stamp.nanosec
    frame = domain.until(lambda: next((frame for frame in tracks if frame.stamp_ns == stamp_ns), None))
    left, top = (round(edge) for edge in frame.objects[0].box[:2])
    assert list(image.data[top * image.step + 3 * left :][:3]) == [0, 255, 0]
