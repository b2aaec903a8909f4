"""The results that users get: columns, and the pictures that can be made of them."""

from html import escape
from typing import Literal

import numpy as np

from facekit import _core
from facekit.faces import FaceColumns
from facekit.faces.schema import POINT_COLUMNS
from facekit.media.arrays import Pixels
from facekit.media.images import ImageInput, read_picture

Style = Literal["blur", "pixelate", "solid"]
BLACK = (0, 0, 0, 255)
CROP_PX = 112
MOST_ROWS_SHOWN = 30


class Faces(FaceColumns):
    """The faces of one picture, best score first. Each column is an array, one entry a face.

    Index it with a mask, a slice, a list or a number to get the Faces of a subset, and with a
    name, such as "AU12", to get that column. A face under 16 pixels has only a box and a score.

    Where a method takes an `image`, that is the picture in any form that a call takes. Without
    one, it is `faces.image`. For OpenCV's arrays, pass `channels="bgr"`; results are RGB.
    """

    __slots__ = ()

    def draw(self, image: ImageInput | None = None, *, channels: str = "rgb") -> Pixels:
        """A new array, with the faces marked."""
        from facekit.render.drawing import draw_faces  # OpenCV is slow to import

        return draw_faces(self._rgb_copy(image, channels), self)

    def blur(
        self, image: ImageInput | None = None, style: Style = "blur", *, channels: str = "rgb"
    ) -> Pixels:
        """A new array, with these faces hidden. `facekit blur` looks harder for them."""
        pixels = self._rgb_copy(image, channels)
        _core.hide_faces(pixels, self.boxes, style, BLACK)
        return pixels

    def crops(
        self, image: ImageInput | None = None, size: int = CROP_PX, *, channels: str = "rgb"
    ) -> Pixels:
        """(N, size, size, 3), on ArcFace's five-point template. It needs the task `landmarks`.

        The crop of a face that is too small for landmarks is black.
        """
        pixels, bgr = self._pixels(image, channels)
        crops = np.zeros((len(self), max(size, 0), max(size, 0), 3), np.uint8)
        for crop, points in zip(crops, self.landmarks, strict=True):
            if not np.isnan(points).any():
                crop[:] = _core.aligned_crop(pixels, bgr, points, size)
        return crops

    def _repr_html_(self) -> str:
        """For notebooks."""
        names = [name for name in self.columns if name not in POINT_COLUMNS]
        rows = [names]
        for face in self[:MOST_ROWS_SHOWN].to_dicts():
            cells = (face[name] for name in names)
            rows.append([f"{c:.3g}" if isinstance(c, float) else c or "" for c in cells])
        lines = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows)
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        return f"<table><caption>{escape(repr(self))}</caption>{body}</table>"

    def _pixels(self, image: ImageInput | None, channels: str) -> tuple[Pixels, bool]:
        if image is None:
            if self.image is None:
                raise ValueError("pass the picture, or get these faces from `video(pixels=True)`")
            return self.image, False
        picture = read_picture(image)
        if self.picture_size not in (None, picture.size):
            raise ValueError(
                f"these faces are from a picture of {self.picture_size}, not {picture.size}"
            )
        return picture.pixels, is_bgr(channels) and isinstance(image, np.ndarray)

    def _rgb_copy(self, image: ImageInput | None, channels: str) -> Pixels:
        return as_rgb(*self._pixels(image, channels))


def as_rgb(pixels: Pixels, bgr: bool) -> Pixels:
    """A copy with three channels."""
    if pixels.shape[2] == 1:
        return pixels.repeat(3, axis=2)
    return np.array(pixels[..., 2::-1] if bgr else pixels[..., :3], order="C")


def is_bgr(channels: str) -> bool:
    if channels not in ("rgb", "bgr"):
        raise ValueError(f"channels must be 'rgb' or 'bgr', got {channels!r}")
    return channels == "bgr"
