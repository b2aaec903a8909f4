"""What the verifier learns from: the search's candidates in the training photos, as crops.

Candidates that the verifier gets wrong come back more often.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facekit import _core
from facekit.evaluate.detection import overlaps
from facekit.faces import Floats
from facekit.media.arrays import Pixels
from facekit.train import augment
from facekit.train.detector.photos import Photo, from_corners, mapped_sizes

CROP_PX = _core.VERIFIER_CROP_PX
FACE_PX = CROP_PX / _core.VERIFIER_CROP_OVER_FACE  # a candidate's size in its crop

LEAST_MATCH = 0.25  # the overlap from which a candidate is that face's
LEAST_FACE_PX, AMPLE_PX = 5, 32
FACE_SHARE = 0.5  # of the crops
INCOMPLETE_WEIGHT = 0.35  # those photos are mostly easy portraits
TURNED_SHARE = 0.22  # of the crops, which lie at any angle
LEAST_TURNED_PX = 14
TILT_DEGREES = 9  # the deviation of the others
MIN_FACE_SHARES = (0.03, 0.2)  # of a photo's side, for the searches at other scales
FIRST_FACE_ERROR, LEAST_FACE_PRIORITY, LEAST_BACKGROUND_PRIORITY = 0.3, 0.1, 0.02
LARGEST_ERROR = 0.5  # a wrong label must not come back for ever


@dataclass(frozen=True)
class Crops:
    pixels: Pixels  # (N, CROP_PX, CROP_PX, 3)
    boxes: Floats  # (N, 4) centre offset and sides in the candidate's sizes; NaN for background
    rolls: Floats  # (N,) radians
    roll_weights: Floats  # (N,)
    candidates: NDArray[np.int64]  # (N,) their places in the pool


class CandidatePool:
    def __init__(self, photos: list[Photo], proposer: _core.Proposer, seed: int) -> None:
        rng = np.random.default_rng(seed)
        tables = [_labelled_candidates(photo, proposer, rng) for photo in photos]
        self._photos = photos
        self._photo_of = np.repeat(np.arange(len(photos)), list(map(len, tables)))
        self._boxes, scores, self._faces, rolls, shares = np.hsplit(
            np.vstack(tables), [4, 5, 9, 10]
        )
        self._rolls, self._shares = rolls[:, 0], shares[:, 0]
        self._is_face = ~np.isnan(self._faces[:, 0])
        self._errors = np.where(self._is_face, FIRST_FACE_ERROR, scores[:, 0] ** 2)
        self.reweigh()

    def __str__(self) -> str:
        return f"{self._is_face.sum():,} candidates on faces, and {(~self._is_face).sum():,} others"

    def reweigh(self) -> None:
        """Lets the errors since the last call decide what is drawn."""
        least = np.where(self._is_face, LEAST_FACE_PRIORITY, LEAST_BACKGROUND_PRIORITY)
        priorities = self._shares * (least + np.minimum(self._errors, LARGEST_ERROR))
        for kind, share in (self._is_face, FACE_SHARE), (~self._is_face, 1 - FACE_SHARE):
            if kind.any():
                priorities[kind] *= share / priorities[kind].sum()
        self._cumulative_priorities = np.cumsum(priorities)

    def learn(self, crops: Crops, errors: Floats) -> None:
        self._errors[crops.candidates] += 0.5 * (errors - self._errors[crops.candidates])

    def draw(self, count: int, rng: np.random.Generator) -> Crops:
        limits = self._cumulative_priorities
        chosen = limits.searchsorted(rng.uniform(0, limits[-1], count))
        boxes, faces = self._boxes[chosen], self._faces[chosen]
        transforms, scales = _placements(boxes, rng)
        pixels = np.empty((count, CROP_PX, CROP_PX, 3), np.uint8)
        for crop, candidate in enumerate(chosen):
            photo = self._photos[self._photo_of[candidate]]
            pixels[crop] = _render(photo, transforms[crop], scales[crop], rng)
        _occlude(pixels, rng)

        centres = np.einsum("nij,nj->ni", transforms[..., :2], faces[:, :2]) + transforms[..., 2]
        targets = np.hstack([centres - CROP_PX / 2, mapped_sizes(faces[:, 2:], transforms)])
        rolls = np.radians(np.nan_to_num(self._rolls[chosen]))
        up = np.column_stack([np.sin(rolls), -np.cos(rolls)])
        up_x, up_y = np.einsum("nij,nj->in", transforms[..., :2], up)
        return Crops(
            pixels,
            (targets / FACE_PX).astype(np.float32),
            np.arctan2(up_x, -up_y).astype(np.float32),
            np.where(np.isnan(self._rolls[chosen]), 0.3, 1).astype(np.float32),
            chosen,
        )


def _labelled_candidates(
    photo: Photo, proposer: _core.Proposer, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Rows of the candidate's box and score, its face's box and roll or NaN, and its share.

    Boxes are centre x, centre y, w, h. The labelled boxes are candidates too.
    """
    pixels = photo.octaves[0]
    found = [np.column_stack([photo.boxes, np.ones(len(photo.boxes))])]
    found.append(_search(proposer, pixels, None, 0))
    if not photo.incomplete:
        for quarter_turns in 0, int(rng.integers(4)):
            share = np.exp(rng.uniform(*np.log(MIN_FACE_SHARES)))
            min_face = max(share * min(pixels.shape[:2]), 14)
            found.append(_search(proposer, pixels, min_face, quarter_turns))
    candidates = np.vstack(found)

    # A last, empty face stands for the background.
    faces = np.vstack([np.column_stack([photo.boxes, photo.rolls]), np.full(5, np.nan)])
    fits = overlaps(from_corners(candidates[:, :4]), photo.corner_boxes)
    match = np.column_stack([fits, np.full(len(fits), LEAST_MATCH)]).argmax(axis=1)
    is_face = match < len(photo.boxes)
    usable = np.append(photo.sure & (photo.face_sizes >= LEAST_FACE_PX), True)[match]
    if photo.incomplete:  # only parts of its faces are sure to be no face
        usable &= is_face | (fits[:, photo.sure].max(axis=1, initial=0) > 0.05)
    # Each face counts once, however many candidates it has, and one in a crowd a little less.
    shares = np.where(is_face, 1 / np.bincount(match, minlength=1)[match], 1.0)
    shares[is_face] *= max(len(photo.boxes), 1) ** -0.15
    if photo.incomplete:
        shares *= INCOMPLETE_WEIGHT
    # Most candidates are tiny, and many of those are a guess for anyone.
    shares *= np.minimum(np.sqrt(candidates[:, 2] * candidates[:, 3]) / AMPLE_PX, 1) ** 1.3
    return np.column_stack([candidates, faces[match], shares]).compress(usable, axis=0)


def _search(
    proposer: _core.Proposer, pixels: Pixels, min_face: float | None, quarter_turns: int
) -> Floats:
    """Centre x, centre y, w, h and score in the picture, found with it turned anticlockwise."""
    turned = np.ascontiguousarray(np.rot90(pixels, quarter_turns))
    x, y, w, h, scores = proposer(turned, min_face).T
    # As complex numbers about the centre, where a quarter turn clockwise is a factor of i.
    found = (x + w / 2) + 1j * (y + h / 2) - complex(*turned.shape[1::-1]) / 2
    centres = found * 1j**quarter_turns + complex(*pixels.shape[1::-1]) / 2
    return np.column_stack(
        [centres.real, centres.imag, *((h, w) if quarter_turns % 2 else (w, h)), scores]
    )


def _placements(
    boxes: NDArray[np.float64], rng: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Random (N, 2, 3) maps from the photos to the crops, and their scales."""
    count, sizes = len(boxes), np.sqrt(boxes[:, 2] * boxes[:, 3])
    scales = FACE_PX / sizes * np.exp(rng.normal(0, 0.1, count))
    is_turned = (rng.random(count) < TURNED_SHARE) & (sizes >= LEAST_TURNED_PX)
    degrees = np.where(is_turned, rng.uniform(-180, 180, count), rng.normal(0, TILT_DEGREES, count))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    stretch = np.exp(rng.normal(0, 0.04, count))
    across, down = scales * stretch * rng.choice([-1, 1], count), scales / stretch
    linear = np.array([[cos * across, -sin * down], [sin * across, cos * down]]).transpose(2, 0, 1)
    centres = CROP_PX / 2 + rng.normal(0, 0.06 * FACE_PX, (count, 2))
    shifts = centres - np.einsum("nij,nj->ni", linear, boxes[:, :2])
    return np.concatenate([linear, shifts[..., None]], axis=2), scales


def _render(
    photo: Photo, transform: NDArray[np.float64], scale: float, rng: np.random.Generator
) -> Pixels:
    coarse, light, noisy, compressed = rng.random(4)
    if coarse < 0.15:  # with less detail
        scale *= rng.uniform(0.6, 1)
    crop = photo.warped(transform, scale, CROP_PX)
    if light < 0.7:
        crop = augment.relight(crop, rng)
    if noisy < 0.05:
        crop = augment.add_noise(crop, rng)
    return augment.recompress(crop, rng) if compressed < 0.08 else crop


def _occlude(crops: Pixels, rng: np.random.Generator) -> None:
    """Covers a patch of some crops, faces and backgrounds alike, with another crop's corner."""
    for crop in np.flatnonzero(rng.random(len(crops)) < 0.15):
        w, h = rng.integers(CROP_PX // 6, CROP_PX // 3 + 1, 2)
        x, y = rng.integers(CROP_PX - w), rng.integers(CROP_PX - h)
        crops[crop, y : y + h, x : x + w] = crops[crop - 1, :h, :w]
