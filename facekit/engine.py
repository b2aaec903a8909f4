"""From settings to loaded models on a device."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from facekit import _core, models
from facekit.detectors import Plan, load_detector, uses_onnx
from facekit.errors import DeviceError, ModelError
from facekit.layout import Layout, is_free_column
from facekit.runtime import cuda, load_network


@dataclass(frozen=True)
class EngineSettings:
    tasks: tuple[str, ...]
    detector: Plan
    files: dict[str, Path]  # in place of the bundled `model`, `age_model`, `aam` or `au_model`
    age_hierarchy: bool
    refine: bool
    min_face: float | None
    min_score: float | None
    device: str


@dataclass(frozen=True)
class Engine:
    core: _core.Analyzer
    layout: Layout
    device: str
    device_note: str  # why it is not CUDA, where that was wanted


def gpu_of(device: str) -> int | None:
    try:
        return 0 if device == "auto" else _core.gpu_named(device)
    except ValueError:
        raise ValueError(f"device must be one of auto, cpu, cuda, cuda:N, got {device!r}") from None


def load_engine(settings: EngineSettings) -> Engine:
    _core.simd_level()  # a wrong FACEKIT_SIMD must fail here, not once for every picture
    if (gpu := gpu_of(settings.device)) is None:
        return _load(settings, None)
    try:
        cuda.require_gpu(gpu)
        if settings.tasks == ("detect",) and not uses_onnx(settings.detector):
            return _load(settings, None, "this detector runs on the CPU alone")
        return _load(settings, gpu)
    except DeviceError as error:
        if settings.device != "auto":
            raise DeviceError(f"CUDA does not work: {error}, or choose the device `cpu`") from error
        return _load(settings, None, f"no CUDA: {error}")


def _load(settings: EngineSettings, gpu: int | None, device_note: str = "") -> Engine:
    tasks = settings.tasks
    core = _core.load_analyzer(
        detector=load_detector(settings.detector, gpu),
        min_face=settings.min_face,
        min_score=settings.min_score,
        attributes="attributes" in tasks,
        geometry="landmarks" in tasks or "pose" in tasks,
        expression="expression" in tasks,
        refine=settings.refine,
        age_hierarchy=settings.age_hierarchy,
        files=settings.files,
        gpu=gpu,
        load_network=partial(load_network, gpu=gpu),
        models=models.FOLDER,
    )
    own, units = tuple(core.own_attributes), core.action_units
    if not all(map(is_free_column, own)) or len(set(own)) < len(own):
        raise ModelError(f"{settings.files['model']}: the heads {own!r} cannot all be columns")
    counts = zip(units.numbers, units.state_counts, strict=True) if units else ()
    states = {f"AU{number:02}": count for number, count in counts}
    layout = Layout(
        tuple(core.attributes),
        "landmarks" in tasks,
        "pose" in tasks,
        tuple(states),
        tuple(name for name, count in states.items() if count > 2),
        own,
    )
    device = "cpu" if gpu is None else f"cuda:{gpu}" if gpu else "cuda"
    return Engine(core, layout, device, device_note)
