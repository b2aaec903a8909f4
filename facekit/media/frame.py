"""One frame of a video, an animation or a camera, or one page."""

from typing import Any, NamedTuple

from facekit.media.arrays import Pixels


class Frame(NamedTuple):
    pixels: Pixels  # as shown
    time: float | None  # seconds
    bgr: bool = False
    is_page: bool = False  # of a TIFF: it does not follow from the one before
    decoded: Any = None  # as its decoder gave it, for those who write it again
