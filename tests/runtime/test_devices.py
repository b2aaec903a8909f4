import ctypes
import os
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest

from facekit import Analyzer, DeviceError
from facekit.runtime import cuda, sessions


def no_driver(monkeypatch):
    def missing(name):
        raise OSError(name)

    monkeypatch.setattr(ctypes, "CDLL", missing)


def no_gpu(monkeypatch):
    monkeypatch.setattr(ctypes, "CDLL", lambda name: SimpleNamespace(cuInit=lambda flags: 100))


def cpu_wheel(monkeypatch):
    monkeypatch.setattr(cuda, "require_gpu", lambda: None)
    monkeypatch.setattr(sessions, "available_providers", lambda: ["CPUExecutionProvider"])


def silent_fall_back(monkeypatch):
    """What ONNX Runtime does when NVIDIA's libraries are missing."""
    real = sessions._session
    monkeypatch.setattr(cuda, "require_gpu", lambda: None)
    monkeypatch.setattr(sessions, "available_providers", lambda: [cuda.PROVIDER])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("Failed to load libcublas"))
    monkeypatch.setattr(sessions, "_session", lambda file, _: real(file, "CPUExecutionProvider"))


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (no_driver, "no NVIDIA driver"),
        (no_gpu, "CUDA_VISIBLE_DEVICES"),
        (cpu_wheel, "pip install onnxruntime-gpu"),
        (silent_fall_back, "install NVIDIA's libraries"),
    ],
)
def test_cuda_fails_and_auto_explains(monkeypatch, capsys, astronaut, fault, advice):
    fault(monkeypatch)
    with pytest.raises(DeviceError, match=advice):
        Analyzer(device="cuda")
    analyzer = Analyzer()
    assert analyzer.device == "cpu"
    assert advice in analyzer.device_summary
    assert len(analyzer(astronaut)) == 1
    assert capsys.readouterr().out == ""


def test_cuda_agrees_with_the_cpu(analyzer, astronaut):
    automatic = Analyzer()
    if automatic.device != "cuda":
        pytest.skip(f"needs a GPU: {automatic.device_summary}")
    np.testing.assert_allclose(automatic(astronaut).values, analyzer(astronaut).values, 0.01, 0.01)


def test_telemetry_is_off():
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
