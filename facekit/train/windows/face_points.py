"""A window for each frontal face that is labelled with points."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from facekit.train.points import points_of

# Both eyes and the mouth, as x + iy from the window's centre, in window widths.
LANDMARKS = np.array([-0.205 - 0.15j, 0.205 - 0.15j, 0.28j])
# For each number of points, those that average to the eyes, the nose and the mouth.
LAYOUTS: dict[int, list[Sequence[int]]] = {
    4: [[0], [1], [2], [3]],
    5: [[0], [1], [2], [3, 4]],
    68: [range(36, 42), range(42, 48), [30], [48, 54]],
}
MOST_NOSE_SHIFT = 0.15  # window widths from the middle; about 30 degrees of yaw
MOST_MISFIT = 0.09  # window widths between a point and its place
LEAST_WIDTH_PX = 16


def face_placements(rows: Sequence[dict[str, float]]) -> NDArray[np.float64]:
    """(faces, 5) as MarkedPhoto has them. Turned and tiny faces are left out."""
    fits = (_fit(points) for points in map(points_of, rows) if len(points) in LAYOUTS)
    return np.array([fit for fit in fits if fit]).reshape(-1, 5)


def _fit(points: NDArray[np.complex128]) -> tuple[float, ...] | None:
    left, right, nose, mouth = (points[list(group)].mean() for group in LAYOUTS[len(points)])
    found = np.array([*sorted([left, right], key=lambda eye: eye.real), mouth])
    centred = LANDMARKS - LANDMARKS.mean()
    across = np.vdot(centred, found) / np.vdot(centred, centred)  # the window's top edge
    centre = found.mean() - across * LANDMARKS.mean()
    if (
        abs(across) < LEAST_WIDTH_PX
        or abs(((nose - centre) / across).real) > MOST_NOSE_SHIFT
        or abs((found - centre) / across - LANDMARKS).max() > MOST_MISFIT
    ):
        return None
    return centre.real, centre.imag, abs(across), abs(across), float(np.angle(across))
