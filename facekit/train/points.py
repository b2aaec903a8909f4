"""Points and head poses as complex numbers, x + iy in the picture, which turn by multiplying."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]

_EYES = [36, 37, 38, 39, 42, 43, 44, 45], [40, 41, 46, 47]
_LIPS = range(48, 55), range(55, 60), range(60, 65), range(65, 68)
MIRRORED_68 = np.arange(68)  # the point that each becomes in a mirror
for _run in (range(17), range(17, 27), range(31, 36), *_EYES, *_LIPS):
    MIRRORED_68[list(_run)] = _run[::-1]


def points_of(row: dict[str, float]) -> Points:
    """Those that a row of labels has, from x0, y0 to the first gap."""
    points: list[complex] = []
    while (x := f"x{len(points)}") in row and (y := f"y{len(points)}") in row:
        points.append(complex(row[x], row[y]))
    return np.array(points, complex)


def as_complex(pairs: NDArray[Any]) -> Points:
    """From x0, y0, x1 ... along the last axis."""
    return np.ascontiguousarray(pairs, np.float64).view(np.complex128)


def as_pairs(points: Points) -> NDArray[np.float32]:
    return np.ascontiguousarray(points, np.complex128).view(np.float64).astype(np.float32)


def head_axes(angles: NDArray[Any]) -> Points:
    """From (..., 3) yaw, pitch and roll to how the head's x, y and z axes appear in the picture."""
    radians = -np.radians(np.moveaxis(angles, -1, 0))
    (cos_y, cos_x, cos_z), (sin_y, sin_x, sin_z) = np.cos(radians), np.sin(radians)
    right = cos_y * cos_z, -cos_y * sin_z, sin_y
    up = (
        cos_x * sin_z + sin_x * sin_y * cos_z,
        cos_x * cos_z - sin_x * sin_y * sin_z,
        -sin_x * cos_y,
    )
    return np.asarray(np.stack(right, -1) - 1j * np.stack(up, -1))


def box_around(points: Points) -> NDArray[np.float32]:
    """About the box that a detector gives a face with these points, which stop at the brows."""
    left, top, w, h = points.real.min(), points.imag.min(), np.ptp(points.real), np.ptp(points.imag)
    return np.array([left, top - 0.28 * h, w, 1.28 * h], np.float32)
