"""From settings to loaded models on a device."""

from dataclasses import dataclass
from pathlib import Path

from facekit import _core, models
from facekit.detectors import Plan, load_detector, uses_onnx
from facekit.errors import DeviceError, ModelError
from facekit.faces import ATTRIBUTE_COLUMNS
from facekit.runtime import cuda

DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class EngineSettings:
    detector: Plan
    attribute_model: Path | None
    min_face: float | None
    min_score: float | None
    device: str


@dataclass(frozen=True)
class Engine:
    core: _core.Analyzer
    attribute_columns: tuple[str, ...]
    device: str
    device_note: str  # why it is not CUDA, where that was wanted


def load_engine(settings: EngineSettings) -> Engine:
    if settings.device not in DEVICES:
        raise ValueError(f"device must be one of {', '.join(DEVICES)}, got {settings.device!r}")
    _core.simd_level()  # a wrong FACEKIT_SIMD must fail here, not once for every picture
    if settings.device == "cpu":
        return _load(settings, "cpu")
    try:
        cuda.require_gpu()
        if settings.attribute_model is None and not uses_onnx(settings.detector):
            return _load(settings, "cpu", "this detector runs on the CPU alone")
        return _load(settings, "cuda")
    except DeviceError as error:
        if settings.device == "cuda":
            raise DeviceError(f"CUDA does not work: {error}, or choose the device `cpu`") from error
        return _load(settings, "cpu", f"no CUDA: {error}")


def _load(settings: EngineSettings, device: str, device_note: str = "") -> Engine:
    attributes = None
    columns: tuple[str, ...] = ()
    if settings.attribute_model is not None:
        attributes, columns = _load_attributes(settings.attribute_model, device)
    detector = load_detector(settings.detector, device)
    core = _core.Analyzer(detector, settings.min_face, settings.min_score, attributes)
    return Engine(core, columns, device, device_note)


def _load_attributes(file: Path, device: str) -> tuple[_core.Network, tuple[str, ...]]:
    from facekit.runtime.sessions import load_network

    loaded = load_network(file, device)
    found = {key: loaded.metadata.get(key) for key in models.ATTRIBUTES_FORMAT}
    if found != models.ATTRIBUTES_FORMAT:
        raise ModelError(
            f"{file}: expected a model from `facekit train attributes` "
            f"({models.ATTRIBUTES_FORMAT}), got {found}"
        )
    return loaded.network, tuple(name for name in ATTRIBUTE_COLUMNS if name in loaded.outputs)
