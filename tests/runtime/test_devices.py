import ctypes
import os
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
from typer.testing import CliRunner

from facekit import Analyzer, DeviceError, models
from facekit.cli import app
from facekit.runtime import cuda, sessions
from facekit.runtime.graph import Graph, save_graph


def no_driver(monkeypatch):
    def missing(name):
        raise OSError(name)

    monkeypatch.setattr(ctypes, "CDLL", missing)


def no_gpu(monkeypatch):
    monkeypatch.setattr(ctypes, "CDLL", lambda name: SimpleNamespace(cuInit=lambda flags: 100))


def cpu_wheel(monkeypatch):
    monkeypatch.setattr(cuda, "require_gpu", lambda number: None)
    monkeypatch.setattr(sessions, "available_providers", lambda: ["CPUExecutionProvider"])


def silent_fall_back(monkeypatch):
    """What ONNX Runtime does when NVIDIA's libraries are missing."""
    real = sessions.open_session
    monkeypatch.setattr(cuda, "require_gpu", lambda number: None)
    monkeypatch.setattr(sessions, "available_providers", lambda: [cuda.PROVIDER])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("Failed to load libcublas"))
    monkeypatch.setattr(sessions, "open_session", lambda model, *_: real(model))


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


def test_cuda_agrees_with_the_cpu(analyzer, crowds):
    automatic = Analyzer()
    if automatic.device != "cuda":
        pytest.skip(f"needs a GPU: {automatic.device_summary}")
    assert_near(automatic.map(crowds), analyzer.map(crowds))


def assert_near(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours.boxes, theirs.boxes, atol=0.01)
        np.testing.assert_allclose([ours.smile, ours.male], [theirs.smile, theirs.male], atol=0.01)


@pytest.fixture(scope="module")
def crowds(astronaut):
    person = astronaut[:256:4, 96:352:4]
    return [np.hstack([person // (1 + i % 3) for i in range(count)]) for count in range(1, 13)]


@pytest.fixture
def pretend_gpu(monkeypatch):
    """The CPU, without the 8-bit fusions that CUDA lacks, and with memory for `most_faces`."""
    gpu = SimpleNamespace(most_faces=256, batches=[], options=[], models=[])

    class Session(onnxruntime.InferenceSession):
        def __init__(self, model, options, providers, **more):
            self.is_gpu = providers[0][0] == cuda.PROVIDER
            if self.is_gpu:
                gpu.options.append(providers[0][1])
                gpu.models.append(model)
                options.add_session_config_entry("session.disable_quant_qdq", "1")
            super().__init__(model, options, ["CPUExecutionProvider"], **more)

        def get_providers(self):
            return [cuda.PROVIDER] if self.is_gpu else super().get_providers()

        def run_with_iobinding(self, binding):
            gpu.batches.append(len(*binding._numpy_obj_references.values()))
            if gpu.batches[-1] > gpu.most_faces:
                raise RuntimeError("Failed to allocate memory for requested buffer of size 9")
            super().run_with_iobinding(binding)

    driver = SimpleNamespace(
        cuInit=lambda flags: 0, cuDeviceGet=lambda _, number: 101 * (number > 1)
    )
    monkeypatch.setattr(ctypes, "CDLL", lambda name: driver)
    monkeypatch.setattr(sessions, "available_providers", lambda: [cuda.PROVIDER])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    return gpu


def test_a_gpu_gets_whole_batches_across_pictures(pretend_gpu, analyzer, crowds):
    second = Analyzer(device="cuda:1", threads=1)
    assert (second.device, pretend_gpu.options[0]["device_id"]) == ("cuda:1", "1")
    assert_near(second.map(crowds * 4), analyzer.map(crowds * 4))
    assert pretend_gpu.batches == [256, 256]
    with pytest.raises(DeviceError, match="no GPU number 2"):
        Analyzer(device="cuda:2")


def test_batches_shrink_when_its_memory_runs_out(pretend_gpu, analyzer, crowds):
    pretend_gpu.most_faces, on_gpu = 40, Analyzer(device="cuda")
    assert_near(on_gpu.map(crowds), analyzer.map(crowds))
    assert pretend_gpu.batches == [256, 128, 64, 32, 32, 32]
    pretend_gpu.most_faces = 0
    with pytest.raises(RuntimeError, match="Failed to allocate"):
        on_gpu(crowds[0])


@pytest.mark.parametrize(("offset", "holds"), [(0, True), (5000, False)])
def test_half_precision_is_used_only_where_it_holds(pretend_gpu, tmp_path, offset, holds):
    graph = Graph()
    mean = graph.apply("ReduceMean", "faces", axes=[1, 2, 3], keepdims=0)
    raised = graph.apply("Add", mean, graph.constant(np.float32([offset])))
    centred = graph.apply("Sub", raised, graph.constant(np.float32([offset + 128])))
    scaled = graph.apply("Div", centred, graph.constant(np.float32([16])))
    # 65,504 is the largest number that half precision has.
    large = graph.apply("Mul", scaled, graph.constant(np.float32([1 + offset * 20])))
    small = graph.apply("Div", large, graph.constant(np.float32([1 + offset * 10])))
    graph.apply("Sigmoid", small, output="smile")
    whole = graph.whole("a", {"faces": ["N", 3, 8, 8]}, {"smile": ["N"]})
    save_graph(whole, models.ATTRIBUTES_FORMAT, file := tmp_path / "a.onnx")
    Analyzer(tasks="attributes", model=file, device="cuda")
    assert isinstance(pretend_gpu.models[-1], bytes) == holds
    run = CliRunner().invoke(app, ["convert", str(file), "-o", str(tmp_path / "half.onnx")])
    assert run.exit_code == 2 * (not holds)


def test_the_exported_dense_detector_finds_the_same_boxes(tmp_path, astronaut, crowds):
    CliRunner().invoke(app, ["convert", "dense", "-o", str(file := tmp_path / "dense.onnx")])
    native, exported = (Analyzer(tasks="detect", detector=d) for d in ("dense", file))
    for picture in astronaut, astronaut[:301, 33:300], crowds[-1]:
        assert len(native(picture)) > 0
        np.testing.assert_allclose(exported(picture).values, native(picture).values, 0.01, 0.01)


def test_telemetry_is_off():
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
