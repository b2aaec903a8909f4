"""SIFT descriptors at given points, and the active appearance model on its own."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facekit import _core, models
from facekit.faces import Floats
from facekit.media.arrays import Pixels, checked_array
from facekit.media.images import ImageInput, read_image


def sift(grey: Pixels, points: ArrayLike, size: float = 32, *, threads: int = 1) -> Floats:
    """(N, 128) upright descriptors in OpenCV's order and scale, for (N, 2) points as x, y.

    Each covers `size` x `size` pixels, as an OpenCV keypoint of a sixth of that size does.
    """
    return _core.sift(checked_array(grey), np.asarray(points, np.float32), size, threads)


class AamFit(NamedTuple):
    """Parameters count standard deviations along each mode."""

    points: Floats  # (N, 2)
    shape: Floats
    texture: Floats


class Aam:
    """An active appearance model: the bundled one, or a file from `facekit train aam`.

    It can be pickled, and threads may share it.
    """

    def __init__(self, file: str | os.PathLike[str] = models.AAM) -> None:
        self._file = Path(file).absolute()
        self._model = _core.Aam(self._file)

    def fit(self, image: ImageInput, box: ArrayLike, start: ArrayLike = ()) -> AamFit:
        """In a detector's box (x, y, w, h), from the mean shape or else the points `start`."""
        sides = np.asarray(box, float).ravel().tolist()
        if len(sides) != 4:
            raise ValueError(f"expected one box as x, y, w, h; got {len(sides)} numbers")
        return AamFit(*self._model.fit(read_image(image), sides, np.asarray(start, np.float32)))

    def draw(self, shape: ArrayLike = (), texture: ArrayLike = (), side: int = 128) -> Pixels:
        """The face of these parameters, upright and grey on black. Those left out are 0."""
        return self._model.draw(np.ravel(shape).tolist(), np.ravel(texture).tolist(), side)

    def __reduce__(self) -> tuple[type["Aam"], tuple[Path]]:
        return Aam, (self._file,)
