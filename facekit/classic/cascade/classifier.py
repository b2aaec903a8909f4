"""OpenCV's CascadeClassifier, with its names, defaults and return types."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facekit import _core
from facekit.classic.cascade.files import checked, read_container
from facekit.errors import ModelError
from facekit.media.arrays import Pixels, checked_array

CASCADE_DO_CANNY_PRUNING = 1
CASCADE_SCALE_IMAGE = 2
CASCADE_FIND_BIGGEST_OBJECT = 4
CASCADE_DO_ROUGH_SEARCH = 8

# Where there is nothing to list, OpenCV returns an empty tuple in place of an array.
Integers = NDArray[np.int32] | tuple[()]
Reals = NDArray[np.float64] | tuple[()]
Size = Sequence[int] | None


class CascadeClassifier:
    """A Haar or LBP cascade that finds exactly OpenCV 4's boxes.

    It can be pickled, and threads may share it. Images are grey, BGR or BGRA uint8 arrays.
    `flags` is ignored, as in OpenCV 4. A call uses one thread unless given `threads`.
    """

    def __init__(self, filename: str | os.PathLike[str] | None = None) -> None:
        self._source: tuple[Path, bytes] | None = None
        self._cascade: _core.Cascade | None = None
        self._why_empty = "no cascade is loaded"
        if filename is not None:
            self.load(filename)

    def load(self, filename: str | os.PathLike[str]) -> bool:
        """Read OpenCV's XML, or a file from `facekit convert`.

        A file that cannot be opened gives False, and one that is no cascade raises ModelError.
        Either leaves the classifier empty.
        """
        file = Path(filename)
        self._source = self._cascade = None
        self._why_empty = f"{file} did not load"
        try:
            source = file, read_container(file)
        except OSError as error:
            self._why_empty = f"{file}: {error.strerror}"
            return False
        self._cascade, self._source = checked(*source), source
        return True

    def empty(self) -> bool:
        return self._cascade is None

    def getOriginalWindowSize(self) -> tuple[int, int]:
        """The width and height of the smallest box."""
        return self._loaded().window

    def detectMultiScale(
        self,
        image: Pixels,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
        *,
        threads: int = 1,
    ) -> Integers:
        """(N, 4) boxes as x, y, w, h."""
        boxes, _, _ = self._detect(image, scaleFactor, minNeighbors, minSize, maxSize, threads)
        return boxes

    def detectMultiScale2(
        self,
        image: Pixels,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
        *,
        threads: int = 1,
    ) -> tuple[Integers, Integers]:
        """The boxes, and the number of windows that were merged into each."""
        boxes, windows, _ = self._detect(
            image, scaleFactor, minNeighbors, minSize, maxSize, threads
        )
        return boxes, windows

    def detectMultiScale3(
        self,
        image: Pixels,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
        outputRejectLevels: bool = False,
        *,
        threads: int = 1,
    ) -> tuple[Integers, Integers, Reals]:
        """The boxes and, with `outputRejectLevels`, each one's stage count and last sum."""
        boxes, _, sums = self._detect(image, scaleFactor, minNeighbors, minSize, maxSize, threads)
        if not (outputRejectLevels and len(boxes)):
            return boxes, (), ()
        return boxes, np.full(len(boxes), self._loaded().stage_count, np.int32), sums

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cascade": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._source:
            self._cascade = checked(*self._source)

    def _loaded(self) -> _core.Cascade:
        if (cascade := self._cascade) is None:
            raise ModelError(f"the classifier is empty: {self._why_empty}")
        return cascade

    def _detect(
        self, image: Pixels, factor: float, neighbours: int, least: Size, most: Size, threads: int
    ) -> tuple[Integers, Integers, Reals]:
        cascade = self._loaded()
        # cv2.imread and a camera's read() give None on failure, and OpenCV finds nothing in it.
        if image is None or (isinstance(image, np.ndarray) and not image.size):
            return (), (), ()
        sizes = _sides("minSize", least), _sides("maxSize", most)
        hits = cascade.detect(checked_array(image), factor, neighbours, *sizes, threads)
        return hits if len(hits[0]) else ((), (), ())


def _sides(name: str, size: Size) -> tuple[int, int]:
    try:
        width, height = (0, 0) if size is None else size
        return int(width), int(height)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be (width, height), got {size!r}") from None
