"""ONNX Runtime behind the core's Network interface."""

import contextlib
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from facekit import _core
from facekit.errors import DeviceError, ModelError
from facekit.runtime import cuda

# On a CPU, larger batches gain next to nothing.
BEST_BATCH = {"cpu": 16, "cuda": 256}


@dataclass(frozen=True)
class LoadedNetwork:
    network: _core.Network
    outputs: list[str]


def available_providers() -> list[str]:
    """Those built in, whether or not they work on this machine."""
    return list(onnxruntime.get_available_providers())


def load_network(file: Path, device: str) -> LoadedNetwork:
    """On "cpu" or "cuda"; never on the other one instead."""
    session = _cuda_session(file) if device == "cuda" else cpu_session(file)
    input_name, shape = _picture_input(session, file)
    outputs = [output.name for output in session.get_outputs()]
    network = _core.Network(
        str(file),
        shape,
        outputs,
        BEST_BATCH[device],
        session.get_modelmeta().custom_metadata_map,
        lambda tensor, names: session.run(names, {input_name: tensor}),
    )
    return LoadedNetwork(network, outputs)


def _session(file: Path, provider: str | tuple[str, dict[str, str]]) -> Any:
    options = onnxruntime.SessionOptions()
    # Callers bring the threads. A session without a pool of its own also survives `fork`.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(file, options, [provider], enable_fallback=False)


def cpu_session(file: Path) -> Any:
    try:
        return _session(file, "CPUExecutionProvider")
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(f"{file}: not a usable ONNX model: {error}") from error


def _cuda_session(file: Path) -> Any:
    # On the CPU first, so that a broken model is not blamed on CUDA.
    input_name, shape = _picture_input(cpu_session(file), file)
    if cuda.PROVIDER not in available_providers():
        raise DeviceError(f"this ONNX Runtime is built without CUDA; run `{cuda.USE_GPU_WHEEL}`")
    with contextlib.redirect_stdout(sys.stderr):  # it prints, and stdout may be the table
        onnxruntime.preload_dlls()
    try:
        # The default search would time every algorithm again for each new batch size.
        session = _session(file, (cuda.PROVIDER, {"cudnn_conv_algo_search": "HEURISTIC"}))
        if cuda.PROVIDER not in session.get_providers():
            raise RuntimeError("ONNX Runtime could not load its CUDA provider")
        # Some libraries are only loaded by the first run.
        trial = [size or usual for size, usual in zip(shape, (1, 3, 64, 64), strict=True)]
        session.run(None, {input_name: np.zeros(trial, np.float32)})
    except Exception as error:
        raise DeviceError(f"{error}; {cuda.INSTALL_LIBRARIES}") from error
    return session


def _picture_input(session: Any, file: Path) -> tuple[str, list[int]]:
    """The input's name, and its shape with 0 for any size."""
    inputs = session.get_inputs()
    shape = [size if isinstance(size, int) else 0 for tensor in inputs for size in tensor.shape]
    if len(shape) != 4 or shape[1] not in (0, 3) or inputs[0].type != "tensor(float)":
        found = ", ".join(f"{tensor.type} {tensor.shape}" for tensor in inputs)
        raise ModelError(f"{file}: expected one float input (N, 3, H, W), got {found}")
    return inputs[0].name, shape
