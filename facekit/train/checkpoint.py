"""Arrays that let a training go on, as long as it is the same training."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import numpy as np
import safetensors.numpy

from facekit.atomic import replacing
from facekit.train.linear import Arrays


class Labelled(Protocol):
    """A picture or a video, and its labels."""

    @property
    def path(self) -> Path: ...

    @property
    def rows(self) -> object: ...


class Checkpoint:
    """The file of one training. It refuses that of a training on anything else.

    Args:
        file: where it is kept.
        photos: everything that the training reads, with the labels.
        settings: whatever else the result depends on. Values are compared by their `repr`.
    """

    def __init__(self, file: Path, photos: Iterable[Labelled], settings: object) -> None:
        pictures, labels = hashlib.sha256(), hashlib.sha256()
        for photo in photos:
            if photo.path.is_file():  # rows of points alone have none
                pictures.update(file_digest(photo.path).encode())
            labels.update(repr(photo.rows).encode())
        self.file = file
        self._identity = {
            "pictures": pictures.hexdigest(),
            "labels": labels.hexdigest(),
            "settings": hashlib.sha256(repr(settings).encode()).hexdigest(),
        }
        self._arrays = self._read() if file.exists() else {}

    def load(self, part: str = "") -> Arrays:
        """What `save` last got for this part of the training; empty if nothing."""
        prefix = f"{part}/"
        return {
            name.removeprefix(prefix): values
            for name, values in self._arrays.items()
            if name.startswith(prefix)
        }

    def save(self, arrays: Arrays, part: str = "") -> None:
        """Replaces this part, and keeps the others."""
        prefix = f"{part}/"
        self._arrays = {n: v for n, v in self._arrays.items() if not n.startswith(prefix)}
        # safetensors writes an array's memory as it lies.
        self._arrays |= {prefix + n: np.array(values, order="C") for n, values in arrays.items()}
        with replacing(self.file) as partial:
            partial.write_bytes(safetensors.numpy.save(self._arrays, self._identity))

    def refusal(self, difference: str) -> ValueError:
        return ValueError(
            f"{self.file} is from a training with {difference}; choose another output"
        )

    def _read(self) -> Arrays:
        try:
            with safetensors.safe_open(self.file, "numpy") as saved:
                identity = saved.metadata() or {}
        except safetensors.SafetensorError:
            identity = {}
        if identity.keys() != self._identity.keys():
            raise self.refusal("another version of facekit")
        if others := [name for name, digest in self._identity.items() if identity[name] != digest]:
            raise self.refusal(f"other {' and '.join(others)}")
        return safetensors.numpy.load_file(self.file)


def file_digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
