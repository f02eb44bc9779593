"""Running a prepared network without torch. A backend takes a fitted BGR image, on any number of threads."""

import threading
from ctypes.util import find_library
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, Protocol

import cv2
import numpy as np

from roadwitness.errors import InputError, require_extra
from roadwitness.graph.offline import core_count
from roadwitness.perception.detection.card import ModelCard
from roadwitness.values import Array

BackendName = Literal["auto", "openvino", "onnxruntime"]
CUDA, TENSORRT, CPU = "CUDAExecutionProvider", "TensorrtExecutionProvider", "CPUExecutionProvider"
GPU_DEVICES = (Path("/dev/nvidiactl"), Path("/dev/nvhost-gpu"), Path("/dev/dxg"))  # Desktop, Jetson, WSL.


class Backend(Protocol):
    description: str

    def __call__(self, image: Array) -> list[Array]:
        """The network's outputs, valid until this thread's next call."""


def choose_backend(wanted: BackendName) -> BackendName:
    """`auto` is ONNX Runtime where it can use an NVIDIA GPU, and otherwise OpenVINO."""
    if wanted != "auto":
        return wanted
    if any(map(Path.exists, GPU_DEVICES)) and find_spec("onnxruntime"):
        import onnxruntime

        if CUDA in onnxruntime.get_available_providers():
            return "onnxruntime"
    return "openvino"


def load_backend(wanted: BackendName, folder: Path, card: ModelCard, streams: int) -> Backend:
    path = folder / card.file
    if not path.is_file():
        raise InputError(f"The prepared model in {folder} lacks {card.file}. Delete that folder to prepare it again.")
    if path.suffix == ".onnx" and choose_backend(wanted) == "onnxruntime":
        require_extra("onnxruntime", "detector.backend=onnxruntime", "onnxruntime")
        backend: type[OnnxRuntime | OpenVino] = OnnxRuntime
    elif wanted == "onnxruntime":
        raise InputError(f"{card.name} is an OpenVINO model, which ONNX Runtime cannot run.")
    else:
        backend = OpenVino
    try:
        return backend(path, card, streams)
    except Exception as error:  # Neither runtime has a common base class for its errors.
        cause = str(error).strip().splitlines()[-1]
        raise InputError(f"Cannot load {path}: {cause} Delete its folder to prepare it again.") from error


class OpenVino:
    """Single-threaded streams, one a core, give the most frames a second. A lone stream takes every core."""

    description = "OpenVINO"

    def __init__(self, path: Path, card: ModelCard, streams: int) -> None:
        import openvino as ov

        core = ov.Core()
        steps = ov.preprocess.PrePostProcessor(core.read_model(path))
        source = steps.input()
        source.tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        source.model().set_layout(ov.Layout("NCHW"))
        source.preprocess().convert_element_type(ov.Type.f32)
        if any(card.mean):
            source.preprocess().mean([255 * mean for mean in card.mean])
        source.preprocess().scale([255 * std for std in card.std])
        threads = streams if streams > 1 else core_count()
        config = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        if card.head.startswith("yolo"):
            # These heads compute pixel coordinates, which the default bfloat16 would round to several pixels.
            config["INFERENCE_PRECISION_HINT"] = ov.Type.f32
        self._model = core.compile_model(steps.build(), "CPU", config)
        self._local = threading.local()
        # The bindings set themselves up on first use, and deadlock with the GIL when two threads get there at once.
        self(np.zeros((card.height, card.width, 3), np.uint8))
        del self._local.request

    def __call__(self, image: Array) -> list[Array]:
        if not hasattr(self._local, "request"):
            self._local.request = self._model.create_infer_request()
        request = self._local.request
        cv2.cvtColor(image, cv2.COLOR_BGR2RGB, dst=request.get_input_tensor().data[0])
        request.infer(share_outputs=True)
        return [tensor.data for tensor in request.output_tensors]


class OnnxRuntime:
    """TensorRT, CUDA or the CPU: the first that this build of ONNX Runtime has and can start."""

    def __init__(self, path: Path, card: ModelCard, streams: int) -> None:
        import onnxruntime

        available, chosen = onnxruntime.get_available_providers(), []
        # A GPU build lists TensorRT whether or not its libraries are installed.
        if TENSORRT in available and find_library("nvinfer"):
            chosen.append((TENSORRT, {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(path.parent)}))
        if CUDA in available:
            chosen.append((CUDA, {}))
            onnxruntime.preload_dlls()  # Finds CUDA and cuDNN where pip installed them.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1 if streams > 1 else 0
        if streams == 1:  # As on a vehicle: no core spins between frames, and each tensor is freed once it is used.
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            options.enable_mem_pattern = options.enable_mem_reuse = False
        self._session = onnxruntime.InferenceSession(path, options, providers=[*chosen, (CPU, {})])
        self._input, self._card = self._session.get_inputs()[0].name, card
        self.description = f"ONNX Runtime ({self._session.get_providers()[0].removesuffix('ExecutionProvider')})"

    def __call__(self, image: Array) -> list[Array]:
        return self._session.run(None, {self._input: self._card.tensor(image)})
