"""Exporting a torch checkpoint as ONNX, with the files that describe it beside it."""

import json
import shutil
from pathlib import Path
from typing import Any

OPSET = 17


def export_ultralytics(source: Path, width: int, height: int, folder: Path) -> Path:
    from ultralytics import YOLO

    # Ultralytics writes beside its input, and reads meaning into the file's name.
    model = YOLO(shutil.copyfile(source, folder / "checkpoint.pt"))
    if model.task != "detect":
        raise ValueError(f"its task is {model.task}, not detect")
    # nms=False takes the NMS-free head of a model that has one.
    return Path(
        model.export(format="onnx", imgsz=(height, width), opset=OPSET, simplify=False, nms=False, device="cpu")
    )


def export_transformers(source: Path, width: int, height: int, folder: Path) -> Path:
    import torch
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    class Outputs(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = AutoModelForObjectDetection.from_pretrained(source, dtype=torch.float32)

        def forward(self, pixel_values: Any) -> tuple[Any, Any]:
            outputs = self.model(pixel_values=pixel_values)
            return outputs.logits, outputs.pred_boxes

    network, path = Outputs().eval(), folder / "checkpoint.onnx"
    example = (torch.zeros(1, 3, height, width),)
    names = {"input_names": ["pixel_values"], "output_names": ["logits", "pred_boxes"]}
    torch.onnx.export(network, example, path, opset_version=OPSET, dynamo=False, **names)
    # Written out in full, because a checkpoint's own files leave defaults unsaid.
    processor = AutoImageProcessor.from_pretrained(source)
    described = {key: getattr(processor, key) for key in ("do_normalize", "image_mean", "image_std")}
    (folder / "preprocessor_config.json").write_text(json.dumps(described), "utf-8")
    (folder / "config.json").write_text(json.dumps({"id2label": network.model.config.id2label}), "utf-8")
    return path
