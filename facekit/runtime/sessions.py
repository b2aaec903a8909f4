"""ONNX Runtime behind the core's Network interface."""

import contextlib
import io
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from facekit import _core
from facekit.errors import DeviceError, ModelError
from facekit.runtime import cuda

Provider = str | tuple[str, dict[str, str]]


def available_providers() -> list[str]:
    """Those built in, whether or not they work on this machine."""
    return list(onnxruntime.get_available_providers())


def open_session(model: Path | bytes, provider: Provider = "CPUExecutionProvider") -> Any:
    options = onnxruntime.SessionOptions()
    # Callers bring the threads. A session without a pool of its own also survives `fork`.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # errors come as exceptions too, and some are handled
    return onnxruntime.InferenceSession(model, options, [provider], enable_fallback=False)


def cpu_session(file: Path) -> Any:
    try:
        return open_session(file)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(f"{file}: not a usable ONNX model: {error}") from error


def cpu_network(file: Path) -> _core.Network:
    session = cpu_session(file)
    name, _ = _picture_input(session, file)
    return _network(session, file, False, lambda tensor, heads: session.run(heads, {name: tensor}))


def cuda_network(file: Path, gpu: int) -> _core.Network:
    """In half precision, if its results hold."""
    from facekit.runtime.half import halved, holds

    reference = cpu_session(file)  # first, so that a broken model is not blamed on CUDA
    name, shape = _picture_input(reference, file)
    if cuda.PROVIDER not in available_providers():
        raise DeviceError(f"this ONNX Runtime is built without CUDA; run `{cuda.USE_GPU_WHEEL}`")
    if wheel_cuda := getattr(onnxruntime, "cuda_version", ""):
        cuda.require_support(gpu, int(wheel_cuda.partition(".")[0]))
    _load_nvidias_libraries()

    def on_gpu(model: Path | bytes) -> Any:
        session = open_session(model, (cuda.PROVIDER, cuda.provider_options(gpu)))
        if cuda.PROVIDER not in session.get_providers():
            raise RuntimeError("ONNX Runtime could not load its CUDA provider")
        return session

    try:
        half = halved(file)
        if not (half and holds(session := on_gpu(half), reference)):
            session = on_gpu(file)
        # Some libraries are only loaded by the first run.
        trial = [size or default for size, default in zip(shape, (1, 3, 64, 64), strict=True)]
        session.run(None, {name: np.zeros(trial, np.float32)})
    except Exception as error:
        raise DeviceError(f"{error}; {cuda.INSTALL_LIBRARIES}") from error
    return _network(session, file, True, partial(_run_bound, session, name))


def _load_nvidias_libraries() -> None:
    """ONNX Runtime prints a line for each that is missing, and a session would log more."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        onnxruntime.preload_dlls()
    if missing := re.findall(r"Failed to load (lib[\w.]+)", printed.getvalue()):
        raise DeviceError(f"{missing[0]} is missing; {cuda.INSTALL_LIBRARIES}")


def _run_bound(session: Any, name: str, tensor: Any, heads: list[str]) -> list[Any]:
    """Binding copies the input to the GPU at once, while another thread's batch may be running."""
    binding = session.io_binding()
    binding.bind_cpu_input(name, tensor)
    for head in heads:
        binding.bind_output(head)
    binding.synchronize_inputs()
    session.run_with_iobinding(binding)
    binding.synchronize_outputs()
    return list(binding.copy_outputs_to_cpu())


def _network(
    session: Any, file: Path, on_gpu: bool, run: Callable[[Any, list[str]], list[Any]]
) -> _core.Network:
    outputs = [output.name for output in session.get_outputs()]
    metadata = session.get_modelmeta().custom_metadata_map

    def run_or_stop(tensor: Any, heads: list[str]) -> list[Any]:
        try:
            return run(tensor, heads)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise DeviceError(f"ONNX Runtime failed on {file}: {error}") from error

    shape = _picture_input(session, file)[1]
    return _core.Network(str(file), shape, outputs, on_gpu, metadata, run_or_stop)


def _picture_input(session: Any, file: Path) -> tuple[str, list[int]]:
    """The input's name, and its shape with 0 for any size."""
    inputs = session.get_inputs()
    shape = [size if isinstance(size, int) else 0 for tensor in inputs for size in tensor.shape]
    if len(shape) != 4 or shape[1] not in (0, 3) or inputs[0].type != "tensor(float)":
        found = ", ".join(f"{tensor.type} {tensor.shape}" for tensor in inputs)
        raise ModelError(f"{file}: expected one float input (N, 3, H, W), got {found}")
    return inputs[0].name, shape
