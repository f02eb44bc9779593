"""From recordings to calibration files. Each job returns the lines that tell the user what it found."""

import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import yaml

from roadwitness.calibration.board import Board, pictures
from roadwitness.calibration.drive import calibrate_drive
from roadwitness.calibration.intrinsics import Lens, Sightings, calibrate_lens, sight
from roadwitness.calibration.stereo import calibrate_rig
from roadwitness.errors import InputError
from roadwitness.graph import topics
from roadwitness.perception.depth.info_file import info_text
from roadwitness.perception.depth.stage import DepthParams
from roadwitness.pipeline.settings import PARAMETERS_KEY, Setting, section
from roadwitness.recordings.find import open_recording
from roadwitness.recordings.params import InputParams
from roadwitness.stored import write_text
from roadwitness.values import Array
from roadwitness.values.sensors import LEFT_FRAME

GOOD_COVERAGE = 0.7
SAMPLES_TO_FIND_RIGHT = 1000


def _check_free(paths: list[Path], force: bool) -> None:
    for path in paths:
        if path.is_dir():
            raise InputError(f"{path} is a folder, where a file is to be written.")
        if path.exists() and not force:
            raise InputError(f"{path} exists. --force replaces it.")
        if in_the_way := next((parent for parent in path.parents if parent.is_file()), None):
            raise InputError(f"{in_the_way} is a file, where a folder is needed.")


def _write(path: Path, text: str) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, text)
    return f"Wrote {path}"


def _describe(name: str, lens: Lens) -> Iterator[str]:
    half_width = lens.size[0] / 2 / lens.k[0, 0]
    fov_deg = 2 * math.degrees(half_width if lens.fisheye else math.atan(half_width))
    yield (
        f"{name}: {lens.size[0]}x{lens.size[1]}, focal length {lens.k[0, 0]:.1f} px (about {fov_deg:.0f}° wide), "
        f"error {lens.error_px:.2f} px over {lens.views} views."
    )
    if lens.coverage < GOOD_COVERAGE:
        yield f"The board covered only {lens.coverage:.0%} of the image, so the distortion elsewhere is a guess."


def camera_job(source: Path, board: Board, out: Path, *, fisheye: bool, force: bool) -> list[str]:
    _check_free([out], force)
    lens = calibrate_lens(board, sight(board, str(source), pictures(open_recording(source))), fisheye=fisheye)
    return [*_describe("Camera", lens), _write(out, info_text(lens.info(LEFT_FRAME), "camera"))]


def _halves(images: Iterator[tuple[int, Array]], side: int) -> Iterator[tuple[int, Array]]:
    for number, image in images:
        width = image.shape[1] // 2
        yield number, image[:, side * width : (side + 1) * width].copy()


def _sight_pair(board: Board, left: Path, right: Path | None) -> tuple[Sightings, Sightings]:
    first = open_recording(left)
    if right:
        second = open_recording(right)
        by_time = first.frame_count != second.frame_count
        if by_time and left.is_dir() and right.is_dir():
            raise InputError(
                f"{left} has {first.frame_count} pictures and {right} has {second.frame_count}. They pair in order."
            )
        sides = [(str(path), pictures(one, by_time=by_time)) for path, one in ((left, first), (right, second))]
    elif any(topic is topics.RIGHT for topic, _ in islice(first.samples(), SAMPLES_TO_FIND_RIGHT)):
        sides = [(f"{left}, {topic.name}", pictures(first, topic)) for topic in (topics.LEFT, topics.RIGHT)]
    else:
        sides = [
            (f"the {name} half of {left}", _halves(pictures(first), n)) for n, name in enumerate(("left", "right"))
        ]
    return sight(board, *sides[0]), sight(board, *sides[1])


def stereo_job(left: Path, right: Path | None, board: Board, out: Path, *, fisheye: bool, force: bool) -> list[str]:
    paths = [out / "left.yaml", out / "right.yaml"]
    _check_free(paths, force)
    rig = calibrate_rig(board, *_sight_pair(board, left, right), fisheye=fisheye)
    return [
        *_describe("Left", rig.lenses[0]),
        *_describe("Right", rig.lenses[1]),
        f"Baseline {1000 * rig.baseline_m:.1f} mm, error {rig.error_px:.2f} px over {rig.pairs} pairs. "
        "Check it with a ruler: every range scales with it.",
        *(_write(path, info_text(info, path.stem)) for path, info in zip(paths, rig.infos, strict=True)),
    ]


def drive_job(source: Path, settings: list[Setting], out: Path, *, force: bool) -> list[str]:
    _check_free([out], force)
    reading, depth = section(settings, InputParams), section(settings, DepthParams)
    findings = calibrate_drive(open_recording(source, reading).samples(), depth)
    if not findings.parameters:
        raise InputError(f"Nothing can be calibrated from {source}. {' '.join(findings.lines)}")
    comments = "".join(f"# {line}\n" for line in findings.lines)
    return [*findings.lines, _write(out, comments + yaml.safe_dump({"/**": {PARAMETERS_KEY: findings.parameters}}))]
