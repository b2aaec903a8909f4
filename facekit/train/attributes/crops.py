"""Labelled faces, cut out as the pipeline cuts them, and their random variations."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facekit import _core
from facekit.analyzer import Analyzer
from facekit.faces import Floats
from facekit.media.arrays import Pixels
from facekit.media.images import read_named_image
from facekit.runtime.threads import ordered_map
from facekit.tables.labels import LabelledPhoto
from facekit.train import augment
from facekit.train.attributes.network import INPUT_PX
from facekit.train.face_boxes import labelled_boxes

CONTEXT = 1.3  # stored around the pipeline's crop, for shifting and turning it
STORED_PX = 116  # for the compact network
PUBLISHED_MOST_DEGREES = 15
_PLAIN_SCALE = INPUT_PX * CONTEXT / STORED_PX
_PLAIN_SHIFT = (INPUT_PX - 1 - _PLAIN_SCALE * (STORED_PX - 1)) / 2
PLAIN_VIEW = np.array([[_PLAIN_SCALE, 0, _PLAIN_SHIFT], [0, _PLAIN_SCALE, _PLAIN_SHIFT]])


@dataclass(frozen=True)
class FaceCrop:
    pixels: Pixels  # (side, side, 3)
    picture: tuple[int, int, int, int]  # left, top, right, bottom of what the photo covers
    region: tuple[float, float, float]  # its left, top and side in the photo
    labels: Floats  # NaN where unknown


def face_crops(
    photos: Iterable[LabelledPhoto],
    finder: Analyzer,
    columns: Sequence[str],
    input_px: int = INPUT_PX,
) -> list[FaceCrop]:
    def crops_of(photo: LabelledPhoto) -> list[FaceCrop]:
        pixels = read_named_image(photo.path)
        faces = zip(labelled_boxes(photo, pixels, finder), photo.table(*columns), strict=True)
        return [
            _cut(pixels, box, row, input_px)
            for box, row in faces
            if box is not None and not np.isnan(row).all()
        ]

    return [crop for crops in ordered_map(crops_of, photos, finder.threads) for crop in crops]


def plain_view(crop: FaceCrop, input_px: int = INPUT_PX) -> Pixels:
    side = len(crop.pixels) / CONTEXT
    corner = (len(crop.pixels) - side) / 2
    return _core.resample(crop.pixels, (corner, corner, side, side), input_px, input_px)[..., :3]


def turned_view(crop: FaceCrop, input_px: int, rng: np.random.Generator) -> Pixels:
    """Mirrored and rotated at random, and no more, as the published recipe has it."""
    mirror, turn = rng.uniform(-1, 1, 2)
    scale = input_px * CONTEXT / len(crop.pixels)
    matrix = _turn(PUBLISHED_MOST_DEGREES * turn, scale, math.copysign(1, mirror))
    return _warped(crop.pixels, matrix, np.zeros(2), input_px)


def random_view(
    crop: FaceCrop, crops: list[FaceCrop], rng: np.random.Generator, most_degrees: float = 22
) -> tuple[Pixels, NDArray[np.float64]]:
    """The pixels, and the 2 x 3 matrix that takes the crop's pixels to them."""
    pixels = _with_random_border(crop, crops, rng)
    mirror, zoom, stretch, turn, dx, dy = rng.triangular(-1, 0, 1, 6)
    matrix = _turn(
        most_degrees * turn, _PLAIN_SCALE * 1.2**zoom, math.copysign(1.06**stretch, mirror)
    )
    view = _warped(pixels, matrix, INPUT_PX * 0.09 * np.array([dx, dy]), INPUT_PX)

    light, small, noisy, compressed = rng.random(4)
    if light < 0.5:
        view = augment.relight(view, rng)
    if small < 0.12:  # a small face, enlarged
        side = int(rng.integers(22, 64))
        view = _core.resample(view, (0, 0, INPUT_PX, INPUT_PX), side, side)[..., :3].copy()
    elif small < 0.15:
        view = augment.blur(view, rng.uniform(0.6, 1.6))
    if noisy < 0.05:
        view = augment.add_noise(view, rng)
    if compressed < 0.1:
        view = augment.recompress(view, rng)
    if len(view) < INPUT_PX:
        view = np.asarray(cv2.resize(view, (INPUT_PX, INPUT_PX)))
    return view, matrix


def _turn(degrees: float, scale: float, widening: float) -> NDArray[np.float64]:
    matrix = np.asarray(cv2.getRotationMatrix2D((0, 0), degrees, scale), np.float64)
    matrix[:, 0] *= widening
    return matrix


def _warped(
    pixels: Pixels, matrix: NDArray[np.float64], offset: NDArray[np.float64], side: int
) -> Pixels:
    """Completes the matrix, so that the centre lands `offset` from the view's."""
    matrix[:, 2] = (side - 1) / 2 + offset - (matrix[:, 0] + matrix[:, 1]) * (len(pixels) - 1) / 2
    return np.asarray(cv2.warpAffine(pixels, matrix, (side, side)))


def _cut(pixels: Pixels, face: Floats, labels: Floats, input_px: int) -> FaceCrop:
    x, y, side, _ = _core.face_region(face.tolist())
    x, y, side = x - side * (CONTEXT - 1) / 2, y - side * (CONTEXT - 1) / 2, side * CONTEXT
    # For a larger network, no more pixels than the photo has: they would only fill the memory.
    kept = STORED_PX if input_px == INPUT_PX else math.ceil(min(side, input_px * CONTEXT))
    stored = _core.resample(pixels, (x, y, side, side), kept, kept)
    edges: NDArray[np.float64] = np.array([-x, -y, pixels.shape[1] - x, pixels.shape[0] - y])
    left, top, right, bottom = (edges * kept / side).clip(0, kept).round().astype(int)
    rgb = np.asarray(cv2.cvtColor(stored, cv2.COLOR_RGBA2RGB), np.uint8)
    return FaceCrop(rgb, (left, top, right, bottom), (x, y, side), labels)


def _with_random_border(crop: FaceCrop, crops: list[FaceCrop], rng: np.random.Generator) -> Pixels:
    """Borrow other photos' borders and surroundings, or the network would learn each set's."""
    tighter, filled = rng.random(2)
    framing, *others = (crops[index] for index in rng.integers(len(crops), size=5))
    surroundings = max(others, key=lambda other: other.picture[2] - other.picture[0])
    left, top, right, bottom = crop.picture
    if tighter < 0.35:
        left, top = max(left, framing.picture[0]), max(top, framing.picture[1])
        right, bottom = min(right, framing.picture[2]), min(bottom, framing.picture[3])
    pixels = surroundings.pixels.copy() if filled < 0.5 else np.zeros_like(crop.pixels)
    pixels[top:bottom, left:right] = crop.pixels[top:bottom, left:right]
    return pixels
