"""Training photos, decoded once and kept at every octave."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from facekit.analyzer import Analyzer
from facekit.faces import Floats
from facekit.io.arrays import Pixels
from facekit.io.images import read_rgb
from facekit.io.labels import read_labels

TEACHER_SURE = 0.6  # a weaker find counts neither as a face nor as background
MOST_MODEL_LABELLED = 5000  # photos from one set; they all stay in memory
AMPLE_FACE_PX = 90


@dataclass(frozen=True)
class Photo:
    octaves: list[Pixels]  # each half the size of the one before
    boxes: Floats  # (N, 4) centre x, centre y, w, h in the first octave
    sure: NDArray[np.bool_]  # (N,)
    model_labelled: bool

    @property
    def face_sizes(self) -> Floats:
        return np.asarray(np.sqrt(self.boxes[:, 2] * self.boxes[:, 3]))

    @property
    def may_hide_faces(self) -> bool:
        """Beside the faces that a teacher found, there may be some that it missed."""
        return self.model_labelled and len(self.boxes) > 0


def labelled_photos(folder: Path) -> Iterator[Photo]:
    for photo in read_labels(folder, "train"):
        boxes = photo.table("x", "y", "w", "h")
        drawn = (boxes[:, 2:] > 0).all(axis=1)
        if not drawn.any() and not np.isnan(photo.table("smile", "male", "age")).all():
            raise ValueError(f"{photo.path} has a face but no box; pass its set with --unlabelled")
        sure = photo.table("invalid")[:, 0] != 1
        yield _stored(read_rgb(photo.read()), boxes[drawn], sure[drawn], model_labelled=False)


def model_labelled_photos(folder: Path, teacher: Analyzer) -> Iterator[Photo]:
    listed, photos = read_labels(folder, "train"), []
    for index in np.random.default_rng(0).permutation(len(listed))[:MOST_MODEL_LABELLED]:
        pixels = read_rgb(listed[index].read())
        faces = teacher(pixels)
        photos.append(
            _stored(pixels, faces.boxes, faces.score >= TEACHER_SURE, model_labelled=True)
        )
    # In a set of faces, a photo without one is more likely the teacher's miss than background.
    with_faces = [photo for photo in photos if photo.sure.any()]
    yield from with_faces if len(with_faces) > len(photos) / 2 else photos


def _stored(pixels: Pixels, boxes: Floats, sure: NDArray[np.bool_], model_labelled: bool) -> Photo:
    """Keep no more resolution than the photo's smaller faces can use."""
    scale = min(1.0, 1024 / max(pixels.shape))
    if len(boxes):
        small_face = float(np.quantile(np.sqrt(boxes[:, 2] * boxes[:, 3]), 0.25))
        scale = min(scale, max(AMPLE_FACE_PX / small_face, 0.25 if model_labelled else 0.5))
    octaves = [_shrunk(pixels, scale)]
    while min(octaves[-1].shape[:2]) >= 48:
        octaves.append(_shrunk(octaves[-1], 0.5))
    centred = np.hstack([boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:]])
    return Photo(octaves, centred * np.float32(scale), sure, model_labelled)


def _shrunk(pixels: Pixels, scale: float) -> Pixels:
    return np.asarray(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
