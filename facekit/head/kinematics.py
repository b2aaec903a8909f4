"""A head's geometry, on any number of poses or points at once."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facekit import _core
from facekit.head.description import DEFAULT_FILE, SIDES, read_description
from facekit.head.urdf import urdf_of

Doubles = NDArray[np.float64]


class Head:
    """From a head file, or else the default head. Metres and radians; x forward, y left, z up.

    Each method takes one row or an array of them, and its result has the same leading shape.
    """

    joint_names = _core.JOINT_NAMES

    def __init__(self, file: str | os.PathLike[str] | None = None) -> None:
        self.description = read_description(Path(file or DEFAULT_FILE))
        self.core = _core.Head(self.description.container())

    @property
    def limits(self) -> Doubles:
        """(9, 2) lower and upper; equal for a locked joint."""
        return np.array([(joint.lower, joint.upper) for joint in self.description.joints])

    @property
    def speeds(self) -> Doubles:
        return np.array([joint.speed for joint in self.description.joints])

    def forward(self, joints: ArrayLike) -> Doubles:
        """(N, 9) to (N, 2, 4, 4): the left and the right eye's pose. An eye looks along its x."""
        return _on_rows(self.core.forward, joints, 9, (2, 4, 4))

    def jacobians(self, joints: ArrayLike) -> Doubles:
        """(N, 9) to (N, 2, 6, 9): each eye's linear, then angular velocity, in the base's axes."""
        return _on_rows(self.core.jacobians, joints, 9, (2, 6, 9))

    def look_at(self, points: ArrayLike) -> Doubles:
        """(N, 3) to (N, 9) joints that verge on each point, or come as near as the limits allow."""
        return _on_rows(self.core.look_at, points, 3, (10,))[..., :9].copy()

    def reaches(self, points: ArrayLike) -> NDArray[np.bool_]:
        return _on_rows(self.core.look_at, points, 3, (10,))[..., 9] > 0

    def rays(self, pixels: ArrayLike, eye: str = "left") -> Doubles:
        """(N, 2) to (N, 3) directions in that eye's frame. (0, 0) is the first pixel's centre."""
        if eye not in self.description.cameras:
            raise ValueError(f"eye must be {' or '.join(self.description.cameras)}, got {eye!r}")
        return _on_rows(lambda rows: self.core.rays(SIDES.index(eye), rows), pixels, 2, (3,))

    def locate(
        self, joints: ArrayLike, left: ArrayLike | None = None, right: ArrayLike | None = None
    ) -> Doubles:
        """Where one face is: from its box (x, y, w, h) in both cameras, or in one by its size."""
        boxes = (None if box is None else row_of(box, 4) for box in (left, right))
        return np.array(self.core.locate(row_of(joints, 9), *boxes))

    def urdf(self) -> str:
        return urdf_of(self.description)

    def __getstate__(self) -> dict[str, object]:
        return {"description": self.description}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self.core = _core.Head(self.description.container())


def row_of(values: ArrayLike, length: int) -> list[float]:
    if (row := np.asarray(values, float)).size != length:
        raise ValueError(f"expected {length} numbers, got the shape {row.shape}")
    return list(row.ravel().tolist())


def _on_rows(
    work: Callable[[Doubles], Doubles], given: ArrayLike, length: int, result: tuple[int, ...]
) -> Doubles:
    rows = np.asarray(given, float)
    if rows.shape[-1:] != (length,):
        raise ValueError(f"expected (N, {length}) or ({length},), got {rows.shape}")
    return work(rows.reshape(-1, length)).reshape(*rows.shape[:-1], *result)
