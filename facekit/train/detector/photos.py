"""Training photos, decoded once and kept at every octave."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facekit.analyzer import Analyzer
from facekit.faces import Floats
from facekit.media.arrays import Pixels
from facekit.media.images import read_named_image, read_rgb
from facekit.tables.labels import LabelledPhoto

TEACHER_SURE = 0.6  # a weaker find counts neither as a face nor as background
MOST_MODEL_LABELLED = 5000  # photos from one set; they all stay in memory
AMPLE_FACE_PX = 80


@dataclass(frozen=True)
class Photo:
    octaves: list[Pixels]  # each half the size of the one before
    boxes: Floats  # (N, 4) centre x, centre y, w, h in the first octave
    sure: NDArray[np.bool_]  # (N,)
    rolls: Floats  # (N,) degrees clockwise; NaN where unknown, which means roughly upright
    incomplete: bool  # it may show faces that have no box, so it is no background

    @property
    def face_sizes(self) -> Floats:
        return np.asarray(np.sqrt(self.boxes[:, 2] * self.boxes[:, 3]))

    @property
    def corner_boxes(self) -> Floats:
        return from_corners(self.boxes)

    def warped(self, transform: NDArray[np.float64], scale: float, side: int) -> Pixels:
        """The square that a (2, 3) map of the first octave fills, with the detail of that scale."""
        octave = min(max(int(-math.log2(scale) + 0.3), 0), len(self.octaves) - 1)
        (a, b, x), (c, d, y) = (transform * (2**octave, 2**octave, 1)).tolist()
        # OpenCV counts from pixel centres.
        matrix = np.array([[a, b, x + (a + b - 1) / 2], [c, d, y + (c + d - 1) / 2]])
        return np.asarray(cv2.warpAffine(self.octaves[octave], matrix, (side, side)))


def from_corners(centred: Floats) -> Floats:
    """From boxes by their centres to x, y, w, h."""
    return np.hstack([centred[:, :2] - centred[:, 2:] / 2, centred[:, 2:]])


def mapped_sizes(
    sizes: NDArray[np.floating], transform: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The (N, 2) sides of boxes after one affine map, or one each. A face is the box's ellipse."""
    return np.asarray(np.linalg.norm(transform[..., :2] * sizes[:, None, :], axis=-1))


def labelled_photos(listed: list[LabelledPhoto]) -> Iterator[Photo]:
    for photo in listed:
        boxes = photo.table("x", "y", "w", "h")
        drawn = (boxes[:, 2:] > 0).all(axis=1)
        if not drawn.any() and not np.isnan(photo.table("smile", "male", "age")).all():
            raise ValueError(f"{photo.path} has a face but no box; pass its set with --unlabelled")
        invalid, rolls = photo.table("invalid", "roll")[drawn].T
        incomplete = bool((photo.table("incomplete") == 1).any())
        yield _stored(
            read_rgb(read_named_image(photo.path)), boxes[drawn], invalid != 1, rolls, incomplete
        )


def model_labelled_photos(listed: list[LabelledPhoto], teacher: Analyzer) -> Iterator[Photo]:
    photos = []
    for index in np.random.default_rng(0).permutation(len(listed))[:MOST_MODEL_LABELLED]:
        pixels = read_rgb(read_named_image(listed[index].path))
        faces = teacher(pixels)
        # Beside the faces that a teacher found, there may be some that it missed.
        sure, incomplete = faces.score >= TEACHER_SURE, len(faces) > 0
        photos.append(_stored(pixels, faces.boxes, sure, faces.roll, incomplete))
    # In a set of faces, a photo without one is more likely the teacher's miss than background.
    with_faces = [photo for photo in photos if photo.sure.any()]
    yield from with_faces if len(with_faces) > len(photos) / 2 else photos


def _stored(
    pixels: Pixels, boxes: Floats, sure: NDArray[np.bool_], rolls: Floats, incomplete: bool
) -> Photo:
    """Keep no more resolution than the photo's smaller faces can use."""
    scale = min(1.0, 1024 / max(pixels.shape))
    if len(boxes):
        small_face = float(np.quantile(np.sqrt(boxes[:, 2] * boxes[:, 3]), 0.25))
        scale = min(scale, max(AMPLE_FACE_PX / small_face, 0.35))
    octaves = [_shrunk(pixels, scale)]
    while min(octaves[-1].shape[:2]) >= 48:
        octaves.append(_shrunk(octaves[-1], 0.5))
    centred = np.hstack([boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:]])
    return Photo(octaves, centred * np.float32(scale), sure, rolls, incomplete)


def _shrunk(pixels: Pixels, scale: float) -> Pixels:
    return np.asarray(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
