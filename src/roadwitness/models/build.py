"""The process that prepares one model in its working folder, from the job in its argument."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import openvino as ov

from roadwitness.errors import InputError
from roadwitness.graph.source import DamagedSampleError
from roadwitness.models.builder import REFUSAL_FILE
from roadwitness.models.describe import describe
from roadwitness.models.export import export_transformers, export_ultralytics
from roadwitness.models.origin import Origin
from roadwitness.models.recipe import CALIBRATION_FRAMES, Recipe
from roadwitness.recordings.images import read_frame
from roadwitness.simulator.stills import rendered_stills

EXPORTERS = {"ultralytics": export_ultralytics, "transformers": export_transformers}


def build(recipe: Recipe, origin: Origin, frames: list[Path], folder: Path, scratch: Path) -> None:
    for_openvino = recipe.backend == "openvino"
    try:
        export = EXPORTERS.get(origin.kind)
        path = export(origin.path, recipe.width, recipe.height, scratch) if export else origin.path
        # Converting fuses each activation into one operation. Quantised unfused, they take half of a YOLO's time.
        network = ov.convert_model(path) if path.suffix.lower() == ".onnx" else ov.Core().read_model(path)
        if len(network.inputs) != 1:
            raise ValueError(f"it has {len(network.inputs)} inputs, and a detector here takes the image alone")
        # A network that was exported at a fixed size keeps it.
        sides = zip(network.input().partial_shape, (1, 3, recipe.height, recipe.width), strict=True)
        network.reshape([side.get_length() if side.is_static else wanted for side, wanted in sides])
        card = describe(recipe.name, "model.xml" if for_openvino else "model.onnx", path, network)
    except Exception as error:  # Each library has its own ways of refusing a file.
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise InputError(f"{origin.path} cannot be used as a detector: {cause}") from error

    if any(node.get_type_name() == "FakeQuantize" for node in network.get_ops()):
        card = replace(card, precision="int8", calibration="by the model's maker")
    elif recipe.precision == "int8":
        from roadwitness.models.quantize import quantized

        own = (read_frame(frame).pixels for frame in frames)
        network = quantized(
            network, card, own if frames else rendered_stills(card.width, card.height, CALIBRATION_FRAMES)
        )
        card = replace(
            card, precision="int8", calibration=f"{len(frames)} given frames" if frames else "rendered frames"
        )
    if for_openvino:
        ov.save_model(network, folder / card.file, compress_to_fp16=False)
    else:
        import onnx

        onnx.save(onnx.load(path), folder / card.file)  # Takes in any weights stored beside it.
    card.write(folder)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # Nothing is ever sent.
    os._exit(1)


def main() -> None:
    Thread(target=_end_with_parent, daemon=True).start()
    job, folder = json.loads(sys.argv[1]), Path.cwd()
    try:
        with TemporaryDirectory(dir=folder) as scratch:
            frames = list(map(Path, job["frames"]))
            build(Recipe(**job["recipe"]), Origin(Path(job["source"])), frames, folder, Path(scratch))
    except (InputError, DamagedSampleError) as error:
        (folder / REFUSAL_FILE).write_text(str(error), "utf-8")


if __name__ == "__main__":
    main()
