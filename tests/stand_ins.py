"""Small inputs for the paths that the manual's examples name. Each maker is given the path to make."""

import shutil
import zipfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from fleets import save, trip, write_fleet
from helpers import pictures, write_kitti, write_video
from known_rigs import BARREL, LEFT_K, SIZE, TOWN, left_and_right, shoot
from manual import ROOT

from roadwitness.api import Run
from roadwitness.batch.index import write_index
from roadwitness.convert import convert
from roadwitness.recordings.find import open_recording
from roadwitness.replay import Replay
from roadwitness.results.folder import ResultFolder
from roadwitness.simulator.demo import demo_scenario
from roadwitness.simulator.drive import SimulatedDrive
from roadwitness.simulator.render import Renderer
from roadwitness.simulator.rig import Rig
from roadwitness.values.sensors import LEFT_FRAME

DRIVE = "2011_09_26/2011_09_26_drive_0005_sync"


def _kitti(path):
    write_kitti(path.parent).rename(path)


def _kitti_zip(path):
    with TemporaryDirectory() as scratch:
        _kitti(Path(scratch, DRIVE))
        for archive, pattern in ((path, "*/*_sync/**/*.*"), (path.with_name("2011_09_26_calib.zip"), "*/calib*")):
            with zipfile.ZipFile(archive, "w") as zipped:
                for file in Path(scratch).glob(pattern):
                    zipped.write(file, file.relative_to(scratch))


def _bag(path):
    with TemporaryDirectory() as scratch:
        convert(open_recording(write_kitti(Path(scratch))), path)


@cache
def _boards():
    return shoot(left_and_right())


def _board_folder(path):
    path.mkdir()
    for n, picture in enumerate(_boards()[path.name == "right"]):
        cv2.imwrite(str(path / f"{n}.jpg"), picture)


@cache
def _street():
    """Eight seconds of driving, through the lens that filmed the boards."""
    rig = Rig(width=720, height=560, fov_deg=80, baseline_m=0)
    renderer, pixels = Renderer(SimulatedDrive(TOWN, rig).world, rig, 0), np.indices(SIZE, np.float32).T
    rendered_k = np.reshape(rig.camera_info(LEFT_FRAME).k, (3, 3))
    origin = cv2.undistortPoints(pixels.reshape(-1, 1, 2), LEFT_K, BARREL, P=rendered_k).reshape(pixels.shape)
    return [cv2.remap(renderer.render(n / 10), origin, None, cv2.INTER_LINEAR) for n in range(80)]


def _impact(path):
    """The first impact of a result: 20 g for 50 ms."""
    rows = (f"{n / 200},{-196 * (600 <= n < 610)},0,9.81,0,0,0\n" for n in range(1200))
    with TemporaryDirectory() as scratch:
        (log := Path(scratch, "impact.csv")).write_text("time,ax,ay,az,gx,gy,gz\n" + "".join(rows))
        Run(log, params={"input": {"imu_axes": "x,y,z"}}).write(path.parents[1])


def _index(path):
    Replay(SimulatedDrive(demo_scenario())).run(ResultFolder(path.parent / "demo"))
    write_index(path)


MAKERS = {
    DRIVE: _kitti,
    "bags/2011_09_26_drive_0005_sync.zip": _kitti_zip,
    "bags/bdd100k/videos/train/06d54ae6-bf7ed032.mov": lambda path: write_video(path, pictures(5)),
    "dashcam.mp4": lambda path: write_video(path, _street()),
    "INPUT": _kitti,
    "my_bag": _bag,
    "bags": Path.mkdir,
    "ours/dbn.json": lambda path: shutil.copy(ROOT / "src/roadwitness/risk/dbn.json", path),
    "ours/som.json": lambda path: shutil.copy(ROOT / "src/roadwitness/context/som.json", path),
    "board.mp4": lambda path: write_video(path, [np.dstack([picture] * 3) for picture in _boards()[0]]),
    "left": _board_folder,
    "right": _board_folder,
    "logs": write_fleet,
    "new_driver.csv": lambda path: save(path, trip(77)),
    "drive.csv": lambda path: save(path, trip(78, aggressive=True)),
    "results/index.csv": _index,
    "claims.csv": lambda path: path.write_text("case,mass,side,crush\nA,1200 kg,front,30 cm\nA,1500 kg,rear,20 cm\n"),
    "out/drive/impacts/impact-1.yaml": _impact,
    "config": lambda path: shutil.copytree(ROOT / "config", path),
    "examples": lambda path: shutil.copytree(ROOT / "examples", path),
}
