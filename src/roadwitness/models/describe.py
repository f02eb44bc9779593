"""Working out an exported network's card from its outputs and from what its exporter left with it."""

import ast
import json
from pathlib import Path
from typing import Any

import yaml

from roadwitness.perception.detection.card import Head, ModelCard
from roadwitness.perception.detection.heads import class_kinds

NO_NAMES = "it has no class names (Ultralytics metadata, a metadata.yaml, or a config.json beside it)"


def describe(name: str, file: str, path: Path, network: Any) -> ModelCard:
    """`network` is the OpenVINO model read from `path`, with a fixed input shape."""
    _, _, height, width = network.input().shape
    shapes = [
        [side.get_length() if side.is_static else 0 for side in output.partial_shape] for output in network.outputs
    ]
    normalisation: dict[str, Any] = {}
    head: Head
    if len(shapes) == 2 and len(shapes[0]) == 3 and shapes[1][-1] == 4:
        labels = json.loads(path.with_name("config.json").read_bytes())["id2label"]
        classes = tuple(labels.get(str(index), "") for index in range(max(map(int, labels)) + 1))
        head = "detr_softmax" if shapes[0][-1] == len(classes) + 1 else "detr_sigmoid"
        processor = json.loads(path.with_name("preprocessor_config.json").read_bytes())
        if processor.get("do_normalize", True):
            normalisation = {"mean": tuple(processor["image_mean"]), "std": tuple(processor["image_std"])}
    elif len(shapes) == 1 and len(shapes[0]) == 3:
        classes = _ultralytics_classes(path)
        head = "yolo_nms_free" if shapes[0][2] == 6 else "yolo"
        if head == "yolo" and shapes[0][1] != 4 + len(classes):
            raise ValueError(
                f"its output {shapes[0]} is not that of an Ultralytics detector with {len(classes)} classes"
            )
    else:
        raise ValueError(f"its outputs {shapes} are those of neither an Ultralytics nor a transformers detector")
    if not class_kinds(classes).any():
        raise ValueError(f"none of its classes ({', '.join(classes[:5])}, ...) is a road user")
    return ModelCard(name, file, head, classes, width, height, **normalisation)


def _ultralytics_classes(path: Path) -> tuple[str, ...]:
    if path.suffix.lower() == ".onnx":
        import onnx

        metadata = {entry.key: entry.value for entry in onnx.load(path, load_external_data=False).metadata_props}
        names = ast.literal_eval(metadata.get("names", "None"))
    else:
        beside = path.with_name("metadata.yaml")
        names = yaml.safe_load(beside.read_bytes()).get("names") if beside.is_file() else None
    if not names:
        raise ValueError(NO_NAMES)
    return tuple(names[index] for index in range(len(names)))
