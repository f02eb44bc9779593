"""Finding the files of a detector, on disk or on the Hugging Face hub."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from roadwitness.errors import InputError, require_extra

HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?:/(?P<file>.+\.(?:pt|onnx)))?")
# These repositories hold every size of a model; the bare name means the smallest.
HUB_FILES = {
    "Ultralytics/YOLOv5": "yolov5nu.pt",
    "Ultralytics/YOLOv8": "yolov8n.pt",
    "Ultralytics/YOLO11": "yolo11n.pt",
    "Ultralytics/YOLO26": "yolo26n.pt",
}
HUB_TIMEOUT_S = 5
Kind = Literal["ultralytics", "transformers", "onnx", "openvino"]
KINDS: dict[str, Kind] = {".pt": "ultralytics", ".onnx": "onnx", ".xml": "openvino"}
WEIGHTS = (".bin", ".onnx.data", ".onnx_data")  # As OpenVINO, torch and Optimum store them beside a network.
DESCRIPTIONS = ("config.json", "preprocessor_config.json", "metadata.yaml")


@dataclass(frozen=True)
class Origin:
    """A model's file, or the folder of a transformers checkpoint."""

    path: Path

    @property
    def kind(self) -> Kind:
        return "transformers" if self.path.is_dir() else KINDS[self.path.suffix.lower()]

    def files(self) -> list[Path]:
        """Every file that has a bearing on the prepared model."""
        if self.path.is_dir():
            return sorted(path for pattern in ("*.json", "*.safetensors", "*.bin") for path in self.path.glob(pattern))
        beside = [*map(self.path.with_suffix, WEIGHTS), *map(self.path.with_name, DESCRIPTIONS)]
        return [self.path, *(path for path in beside if self.kind != "ultralytics" and path.is_file())]


def digest(files: list[Path]) -> str:
    total = hashlib.sha256()
    for path in files:
        try:
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    total.update(block)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return total.hexdigest()


def is_hub_name(name: str) -> bool:
    """Whether `name` is to be looked for on the hub. What looks like a mistyped path never is."""
    match = HUB_NAME.fullmatch(name)
    if not match or Path(name).exists() or Path(name.partition("/")[0]).exists():
        return False
    return Path(match["repository"]).suffix.lower() not in KINDS


def on_disk(path: Path) -> Origin:
    if not path.exists():
        raise InputError(f"The model {path} does not exist. A hub name looks like facebook/detr-resnet-50.")
    if path.is_file():
        if path.suffix.lower() not in KINDS:
            raise InputError(f"{path} is not a .pt, .onnx or OpenVINO .xml file.")
        return Origin(path)
    if (path / "config.json").is_file() and any([*path.glob("*.safetensors"), *path.glob("pytorch_model*.bin")]):
        return Origin(path)
    networks = sorted(path.glob("*.xml")) or sorted(path.glob("*.onnx"))
    if len(networks) != 1:
        cause = f"{len(networks)} models; name one of them" if networks else "no OpenVINO, ONNX or transformers model"
        raise InputError(f"{path} holds {cause}.")
    return Origin(networks[0])


def from_hub(name: str) -> Origin:
    require_extra("export", f"Downloading {name}", "huggingface_hub")
    from huggingface_hub import hf_hub_download, snapshot_download

    match = HUB_NAME.fullmatch(name)
    assert match
    repository, file = match["repository"], match["file"] or HUB_FILES.get(name)
    try:
        if file:
            found = hf_hub_download(repository, file, etag_timeout=HUB_TIMEOUT_S)
        else:
            found = snapshot_download(
                repository, allow_patterns=["*.json", "*.safetensors"], etag_timeout=HUB_TIMEOUT_S
            )
    except Exception as error:  # The client raises its own, its HTTP library's and the system's errors.
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise InputError(f"Cannot get {name} from the Hugging Face hub: {cause}") from error
    return on_disk(Path(found))
