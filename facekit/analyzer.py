"""The way in: pictures to Faces."""

import hashlib
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from facekit import __version__, _core
from facekit.batch.schedule import chunks, ordered_map, read_ahead, snapshot
from facekit.detectors import DetectorChoice, files_of, plan_detector
from facekit.engine import EngineSettings, load_engine
from facekit.errors import ImageError
from facekit.faces import Faces, Floats
from facekit.io.images import ImageInput, read_reduced
from facekit.io.video import VideoInput, read_frames
from facekit.runtime.cores import usable_cores

TASKS = ("detect", "attributes", "landmarks", "pose", "expression")
DEFAULT_TASKS = TASKS[:-1]
GPU_CHUNK_SCALE = 8


class Analyzer:
    """Finds and describes faces. It can be pickled, and threads may share it.

    Args:
        tasks: a list or comma list of `detect`, `attributes`, `landmarks`, `pose` and
            `expression`, or `all`. The default is all but `expression`.
        detector: a name (docs/detectors.md), a file from `facekit train`, an OpenCV cascade, or
            an ONNX file with YuNet's outputs; or several, as a list or joined by `+`.
        combine: how many of several detectors must find a face: `and`, `or`, a number, or
            `vote` for most of them, which is the default.
        model: a file from `facekit train attributes`, in place of the bundled one.
        age_model: `cnn`; `svm` for the bundled age hierarchy; or a file from `facekit train age`.
        aam: a file from `facekit train aam` to refine the landmarks with, or False for none.
        au_model: a file from `facekit train au`, in place of the bundled one.
        min_face: the longer side in pixels of the smallest box wanted. Unset, large pictures
            are searched at a reduced size.
        min_score: 0 to 1; unset, the detector's own operating point.
        device: `cpu`, `cuda`, `cuda:1` for another GPU, or `auto` for CUDA where it works.
        threads: how many `map` uses; unset, every core that the process may use.
        channels: `rgb` or `bgr`, the order of the arrays passed in.
    """

    def __init__(
        self,
        *,
        tasks: str | Iterable[str] = DEFAULT_TASKS,
        detector: DetectorChoice = "dense",
        combine: str | int | None = None,
        model: str | Path | None = None,
        age_model: str | Path = "cnn",
        aam: str | Path | Literal[False] | None = None,
        au_model: str | Path | None = None,
        min_face: float | None = None,
        min_score: float | None = None,
        device: str = "auto",
        threads: int | None = None,
        channels: str = "rgb",
    ) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be 1 or more, got {threads}")
        self.tasks = _parse_tasks(tasks)
        self._threads = threads
        self._bgr = _is_bgr(channels)
        hierarchy = _is_hierarchy(age_model) and "attributes" in self.tasks
        files = {"model": model, "aam": aam, "au_model": au_model}
        files["age_model"] = age_model if hierarchy and age_model != "svm" else None
        self._settings = EngineSettings(
            self.tasks,
            plan_detector(detector, combine),
            {name: Path(file).absolute() for name, file in files.items() if file},
            hierarchy,
            aam is not False,
            min_face,
            min_score,
            device,
        )
        self._engine = load_engine(self._settings)

    @property
    def device(self) -> str:
        """`cpu`, `cuda` or `cuda:N`: where the networks run."""
        return self._engine.device

    @property
    def device_summary(self) -> str:
        """`device`, with the reason where CUDA was wanted and not taken."""
        note = self._engine.device_note
        return f"{self.device} ({note})" if note else self.device

    @property
    def threads(self) -> int:
        return self._threads or usable_cores()

    def __call__(self, image: ImageInput, *, channels: str | None = None) -> Faces:
        """The faces in a file, encoded bytes, a PIL image or a uint8 array.

        Raises OSError for a file that cannot be opened, and ImageError for any other bad input.
        """
        batch, source = self.batch(), _source(image)
        try:
            size = self._add(batch, image, self._bgr if channels is None else _is_bgr(channels))
        except ImageError as error:
            if source:
                error.args = (f"{source}: {error}",)
            raise
        return self._faces(batch.finish()[0], source, picture_size=size)

    def map(self, images: Iterable[ImageInput], *, channels: str | None = None) -> Iterator[Faces]:
        """The faces of each input, in order, batched and on all threads.

        It reads only a little ahead, so `images` may be endless. A bad input gives an empty
        Faces with `error` set.
        """
        if isinstance(images, str | bytes | os.PathLike):
            raise TypeError("map takes several inputs, such as Path(folder).glob('*.jpg')")
        bgr = self._bgr if channels is None else _is_bgr(channels)
        if not isinstance(images, Sequence):
            images = map(snapshot, images)
        # A GPU wants large batches, and a thread that decodes while another waits for it.
        on_gpu = self.device != "cpu"
        groups, threads = chunks(images, GPU_CHUNK_SCALE if on_gpu else 1), self.threads + on_gpu
        results = ordered_map(lambda chunk: self._analyze(chunk, bgr), groups, threads)
        return (faces for chunk in results for faces in chunk)

    def video(
        self, source: VideoInput, *, channels: str | None = None, threads: int | None = None
    ) -> Iterator[Faces]:
        """The tracked faces of every frame of a file, a camera (its number) or any pictures.

        With action units, each comes six frames late. A source that fails gives the frames that
        could be read, and then an empty Faces with `error` set. Threads beyond the first decode.
        """
        name, error = _source(source), None
        bgr = self._bgr if channels is None else _is_bgr(channels)
        threads = threads or self.threads
        frames = read_frames(source, threads, bgr)
        video = _core.VideoAnalyzer(self._engine.core)
        waiting: deque[dict[str, Any]] = deque()
        try:
            # A camera's frames would grow stale in a queue.
            for index, frame in enumerate(read_ahead(frames, threads) if name else frames):
                cells = video.add(frame.pixels, frame.bgr)
                waiting.append(
                    {"frame": index, "time": frame.time, "picture_size": frame.pixels.shape[1::-1]}
                )
                if cells is not None:
                    yield self._faces(cells, name, **waiting.popleft())
        except (OSError, ValueError) as fault:
            error = _described(fault)
        for cells in video.finish():
            yield self._faces(cells, name, **waiting.popleft())
        if error:
            yield self.no_faces(name, error)

    def fingerprint(self) -> dict[str, Any]:
        """All that its results depend on, with each model file by its content."""
        settings = self._settings
        files = [*settings.files.values(), *files_of(settings.detector)]
        digests = [hashlib.sha256(file.read_bytes()).hexdigest()[:16] for file in files]
        kind = self.device.partition(":")[0]
        return vars(settings) | {"device": kind, "model contents": digests, "version": __version__}

    def no_faces(self, source: str | None = None, error: str | None = None) -> Faces:
        """An empty result with this analyzer's columns."""
        return self._faces(np.empty(0, np.float32), source, error=error)

    def batch(self) -> _core.Batch:
        """The core's own way in, which the trainers share."""
        return _core.Batch(self._engine.core)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_engine"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._engine = load_engine(self._settings)

    def _faces(self, cells: Floats, source: str | None, **details: Any) -> Faces:
        layout = self._engine.layout
        return Faces(cells.reshape(-1, len(layout.index)), layout, source, **details)

    def _analyze(self, images: list[ImageInput], bgr: bool) -> list[Faces]:
        batch = self.batch()
        outcomes: list[tuple[int, int] | str] = []
        for image in images:
            try:
                outcomes.append(self._add(batch, image, bgr))
            except (OSError, ValueError, TypeError, MemoryError) as error:
                outcomes.append(_described(error))
        found = iter(batch.finish())
        return [
            self.no_faces(_source(image), outcome)
            if isinstance(outcome, str)
            else self._faces(next(found), _source(image), picture_size=outcome)
            for image, outcome in zip(images, outcomes, strict=True)
        ]

    def _add(self, batch: _core.Batch, image: ImageInput, bgr: bool) -> tuple[int, int]:
        """Returns the width and height that were analysed."""
        pixels, reduction = read_reduced(image, self._engine.core.spare_reduction)
        batch.add(pixels, bgr and isinstance(image, np.ndarray), reduction)
        return reduction * pixels.shape[1], reduction * pixels.shape[0]


def _is_hierarchy(age_model: str | Path) -> bool:
    if age_model not in ("cnn", "svm") and not Path(age_model).is_file():
        raise ValueError(
            f"age_model must be 'cnn', 'svm' or a model's file, got {str(age_model)!r}"
        )
    return age_model != "cnn"


def _source(given: object) -> str | None:
    return os.fspath(given) if isinstance(given, str | os.PathLike) else None


def _described(error: Exception) -> str:
    return (
        f"cannot open: {error.strerror}"
        if isinstance(error, OSError) and error.strerror
        else str(error)
    )


def _is_bgr(channels: str) -> bool:
    if channels not in ("rgb", "bgr"):
        raise ValueError(f"channels must be 'rgb' or 'bgr', got {channels!r}")
    return channels == "bgr"


def _parse_tasks(tasks: str | Iterable[str]) -> tuple[str, ...]:
    names = {name.strip() for name in (tasks.split(",") if isinstance(tasks, str) else tasks)}
    if unknown := names - {*TASKS, "all"}:
        raise ValueError(f"unknown task {min(unknown)!r}; choose from {', '.join(TASKS)}, all")
    return tuple(task for task in TASKS if task == "detect" or names & {task, "all"})
