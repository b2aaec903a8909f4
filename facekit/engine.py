"""From settings to loaded models on a device."""

from dataclasses import dataclass, replace
from pathlib import Path

from facekit import _core, models
from facekit.detectors import Plan, load_detector, uses_onnx
from facekit.errors import DeviceError, ModelError
from facekit.layout import ATTRIBUTE_COLUMNS, Layout, is_free_column
from facekit.runtime import cuda

DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class EngineSettings:
    tasks: tuple[str, ...]
    detector: Plan
    model: Path | None
    age_model: Path | None
    aam: Path | None
    action_unit_model: Path
    min_face: float | None
    min_score: float | None
    device: str


@dataclass(frozen=True)
class Engine:
    core: _core.Analyzer
    layout: Layout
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
        if settings.tasks == ("detect",) and not uses_onnx(settings.detector):
            return _load(settings, "cpu", "this detector runs on the CPU alone")
        return _load(settings, "cuda")
    except DeviceError as error:
        if settings.device == "cuda":
            raise DeviceError(f"CUDA does not work: {error}, or choose the device `cpu`") from error
        return _load(settings, "cpu", f"no CUDA: {error}")


def _load(settings: EngineSettings, device: str, device_note: str = "") -> Engine:
    tasks, layout = settings.tasks, Layout()
    attributes = age = geometry = aam = units = None
    if tasks != ("detect",):
        from facekit.runtime.sessions import load_network  # slow, and detection needs none of it

        bundled = models.ATTRIBUTES_INT8 if device == "cpu" else models.ATTRIBUTES
        model = load_network(settings.model or bundled, device)
        layout = Layout(landmarks="landmarks" in tasks, pose="pose" in tasks)
        if "attributes" in tasks:
            attributes = model.network
            age = _core.AgeHierarchy(settings.age_model) if settings.age_model else None
            heads = [*model.outputs, *["age"] * bool(age)]
            layout = replace(layout, attributes=tuple(n for n in ATTRIBUTE_COLUMNS if n in heads))
        if {"landmarks", "pose", "expression"}.intersection(tasks):
            # A model without these heads borrows the bundled one's.
            has_heads = "landmarks" in model.outputs
            geometry = (model if has_heads else load_network(bundled, device)).network
            aam = _core.Aam(settings.aam) if settings.aam else None
    if "expression" in tasks:
        units = _core.ActionUnits(settings.action_unit_model)
        names = tuple(f"AU{number:02}" for number in units.numbers)
        graded = tuple(
            name for name, states in zip(names, units.state_counts, strict=True) if states > 2
        )
        layout = replace(layout, units=names, graded_units=graded)
    detector = load_detector(settings.detector, device)
    core = _core.Analyzer(
        detector, settings.min_face, settings.min_score, attributes, geometry, aam, units, age
    )
    own = tuple(core.own_attributes)
    if not all(map(is_free_column, own)) or len(set(own)) < len(own):
        raise ModelError(f"{settings.model}: the heads {own!r} cannot all be columns")
    return Engine(core, replace(layout, own_attributes=own), device, device_note)
