"""The way in: pictures to Faces."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from facekit import _core, models
from facekit.batch.schedule import chunks, ordered_map, snapshot
from facekit.detectors import DetectorChoice, plan_detector
from facekit.engine import EngineSettings, load_engine
from facekit.errors import ImageError
from facekit.faces import VALUE_COLUMNS, Faces
from facekit.io.images import ImageInput, read_reduced
from facekit.runtime.cores import usable_cores

TASKS = ("detect", "attributes")


class Analyzer:
    """Finds and describes faces. It can be pickled, and threads may share it.

    Args:
        tasks: a list or comma list of `detect` and `attributes`, or `all`.
        detector: a name (docs/detectors.md), a file from `facekit train`, an OpenCV cascade, or
            an ONNX file with YuNet's outputs; or several, as a list or joined by `+`.
        combine: how many of several detectors must find a face: `and`, `or`, a number, or
            `vote` for most of them, which is the default.
        model: a file from `facekit train attributes`, in place of the bundled one.
        min_face: the longer side in pixels of the smallest box wanted. Unset, large pictures
            are searched at a reduced size.
        min_score: 0 to 1; unset, the detector's own operating point.
        device: `cpu`, `cuda`, or `auto` for CUDA where it works.
        threads: how many `map` uses; unset, every core that the process may use.
        channels: `rgb` or `bgr`, the order of the arrays passed in.
    """

    def __init__(
        self,
        *,
        tasks: str | Iterable[str] = TASKS,
        detector: DetectorChoice = "dense",
        combine: str | int | None = None,
        model: str | Path | None = None,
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
        attribute_model = Path(model or models.ATTRIBUTES).absolute()
        self._settings = EngineSettings(
            plan_detector(detector, combine),
            attribute_model if "attributes" in self.tasks else None,
            min_face,
            min_score,
            device,
        )
        self._engine = load_engine(self._settings)

    @property
    def device(self) -> str:
        """`cpu` or `cuda`: where the networks run."""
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
        batch, source = _core.Batch(self._engine.core), _source(image)
        try:
            self._add(batch, image, self._bgr if channels is None else _is_bgr(channels))
        except ImageError as error:
            if source:
                error.args = (f"{source}: {error}",)
            raise
        return Faces(batch.finish()[0], self._engine.attribute_columns, source)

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
        results = ordered_map(lambda chunk: self._analyze(chunk, bgr), chunks(images), self.threads)
        return (faces for chunk in results for faces in chunk)

    def no_faces(self, source: str | None = None, error: str | None = None) -> Faces:
        """An empty result with this analyzer's columns."""
        nothing = np.empty((0, len(VALUE_COLUMNS)), np.float32)
        return Faces(nothing, self._engine.attribute_columns, source, error)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_engine"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._engine = load_engine(self._settings)

    def _analyze(self, images: list[ImageInput], bgr: bool) -> list[Faces]:
        batch = _core.Batch(self._engine.core)
        errors: list[str | None] = []
        for image in images:
            try:
                self._add(batch, image, bgr)
                errors.append(None)
            except OSError as error:
                errors.append(f"cannot open: {error.strerror}")
            except (ValueError, TypeError) as error:
                errors.append(str(error))
        found, columns = iter(batch.finish()), self._engine.attribute_columns
        return [
            self.no_faces(_source(image), error)
            if error
            else Faces(next(found), columns, _source(image))
            for image, error in zip(images, errors, strict=True)
        ]

    def _add(self, batch: _core.Batch, image: ImageInput, bgr: bool) -> None:
        pixels, reduction = read_reduced(image, self._engine.core.spare_reduction)
        batch.add(pixels, bgr and isinstance(image, np.ndarray), reduction)


def _source(image: ImageInput) -> str | None:
    return os.fspath(image) if isinstance(image, str | os.PathLike) else None


def _is_bgr(channels: str) -> bool:
    if channels not in ("rgb", "bgr"):
        raise ValueError(f"channels must be 'rgb' or 'bgr', got {channels!r}")
    return channels == "bgr"


def _parse_tasks(tasks: str | Iterable[str]) -> tuple[str, ...]:
    names = {name.strip() for name in (tasks.split(",") if isinstance(tasks, str) else tasks)}
    if unknown := names - {*TASKS, "all"}:
        raise ValueError(f"unknown task {min(unknown)!r}; choose from {', '.join(TASKS)}, all")
    return tuple(task for task in TASKS if task == "detect" or names & {task, "all"})
