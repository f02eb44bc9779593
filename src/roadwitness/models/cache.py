"""Choosing the detector, and preparing it unless the cache already has it."""

import logging
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from platformdirs import user_cache_path

from roadwitness.errors import InputError, require_extra, writing_to
from roadwitness.models.builder import build_apart, sync_files
from roadwitness.models.origin import HUB_FILES, digest, from_hub, is_hub_name, on_disk
from roadwitness.models.recipe import Recipe, calibration_files, input_size
from roadwitness.perception.detection.backends import choose_backend
from roadwitness.perception.detection.card import CARD_FILE
from roadwitness.perception.detection.stage import DetectorParams

DEFAULT_MODELS = ("Ultralytics/YOLO11", "facebook/detr-resnet-50")
NEEDS = {
    "ultralytics": ("ultralytics", ("ultralytics", "onnx")),
    "transformers": ("export", ("transformers", "torch", "onnx")),
    "onnx": ("export", ("onnx",)),
}

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("ROADWITNESS_CACHE") or user_cache_path("roadwitness")) / "models"


def prepared_model(params: DetectorParams, image_size: tuple[int, int]) -> Path:
    """The folder of the prepared detector. Only a default may stand in for another; a named model never does."""
    if params.model:
        return _prepare(params.model, params, image_size)
    problems = []
    for name in DEFAULT_MODELS:
        try:
            folder = _prepare(name, params, image_size)
        except InputError as error:
            problems.append(str(error))
        else:
            for problem in problems:
                log.info("%s Using %s instead.", problem, name)
            return folder
    raise InputError(" ".join(["No default detector can be had; name one with --model.", *dict.fromkeys(problems)]))


def copy_prepared(params: DetectorParams, image_size: tuple[int, int], target: Path, *, force: bool) -> None:
    """Make `target` a prepared model that stands alone. Only an empty folder is replaced unasked."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        if not (target / CARD_FILE).is_file():
            raise InputError(f"{target} exists, and is no prepared model. Choose another --out.")
        if not force:
            raise InputError(f"{target} already holds a model. Choose another --out, or pass --force to replace it.")
    prepared = prepared_model(params, image_size)
    with writing_to(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{target.name}-", dir=target.parent) as scratch:
            (draft := Path(scratch, "model")).mkdir()
            for file in filter(Path.is_file, prepared.iterdir()):
                shutil.copyfile(file, draft / file.name)
            sync_files(draft)
            if target.exists():
                for file in sorted(draft.iterdir(), key=lambda file: file.name == CARD_FILE):
                    file.replace(target / file.name)
            else:
                draft.rename(target)


def _prepare(name: str, params: DetectorParams, image_size: tuple[int, int]) -> Path:
    path = Path(name).expanduser()
    if (path / CARD_FILE).is_file():
        return path
    origin = None if is_hub_name(name) else on_disk(path)
    frames = calibration_files(Path(params.calibration_frames).expanduser()) if params.calibration_frames else []
    backend = "openvino" if origin and origin.kind == "openvino" else choose_backend(params.backend)
    is_yolo = name in HUB_FILES or name.lower().endswith(".pt")
    precision = params.precision
    if precision == "auto":
        precision = "int8" if backend == "openvino" and (is_yolo or frames) else "float"
    if precision == "int8" and backend != "openvino":
        raise InputError("detector.precision=int8 runs only with detector.backend=openvino.")
    recipe = Recipe(
        path.resolve().name if origin else f"{name}/{HUB_FILES[name]}" if name in HUB_FILES else name,
        digest(origin.files()) if origin else name,
        *input_size(image_size, params.input_kilopixels),
        precision,
        backend,
        digest(frames) if frames and precision == "int8" else "",
    )
    folder = cache_folder() / recipe.folder_name
    if folder.is_dir():
        return folder

    origin = origin or from_hub(name)
    if origin.kind in NEEDS:
        require_extra(NEEDS[origin.kind][0], f"Preparing {name}", *NEEDS[origin.kind][1])
    if precision == "int8":
        require_extra("export", "Preparing an int8 model", "nncf")
    with writing_to(folder.parent, "ROADWITNESS_CACHE moves it."):
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{folder}.lock").acquire()
    with lock:
        if not folder.is_dir():
            log.info(
                "Preparing %s (%s, %dx%d). This happens once.", recipe.name, precision, recipe.width, recipe.height
            )
            build_apart(recipe, origin, frames, folder)
    return folder
