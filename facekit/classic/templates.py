"""Finding a pattern in a grey picture by normalised correlation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facekit import _core
from facekit.media.arrays import Pixels, checked_array


class TemplateMatch(NamedTuple):
    """A box, placed to a fraction of a pixel, and its correlation."""

    x: float
    y: float
    w: float
    h: float
    score: float


def match_template(grey: Pixels, template: Pixels, *, threads: int = 1) -> NDArray[np.float32]:
    """The map of OpenCV's TM_CCOEFF_NORMED: entry [y, x] scores the template's top left there.

    Both are grey uint8 arrays. Scores run from -1 to 1, and are 0 where either side is flat.
    """
    return _core.match_template(checked_array(grey), checked_array(template), threads)


def find_template(
    grey: Pixels,
    template: Pixels,
    *,
    scales: tuple[float, float] = (1, 1),
    count: int = 1,
    min_score: float = -1,
) -> list[TemplateMatch]:
    """The best matches, best first, by a coarse-to-fine search.

    Args:
        scales: the least and the most that the template may be enlarged.
        count: the most matches; they overlap by less than half.
        min_score: -1 to 1.
    """
    pictures, (least, most) = (checked_array(grey), checked_array(template)), scales
    found = _core.find_template(*pictures, least, most, count, min_score)
    return [TemplateMatch(*match) for match in found]
