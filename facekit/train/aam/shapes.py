"""Faces with their points, from a labelled set or `.pts` files, as the core's patches."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facekit import _core
from facekit.analyzer import Analyzer
from facekit.faces.schema import point_columns
from facekit.media.arrays import Pixels
from facekit.media.folders import FolderSearch
from facekit.media.images import read_named_image
from facekit.runtime.threads import ordered_map
from facekit.tables.labels import LabelledPhoto, read_labels
from facekit.tables.text import read_text
from facekit.train.face_boxes import labelled_boxes
from facekit.train.points import (
    MIRRORED_68,
    Points,
    as_complex,
    head_axes,
    points_of,
)

LEAST_POINTS = 6
LEAST_FACES = 4
BOX_JITTER = 0.04  # of the box's size

# From pixels and a box to points in those pixels.
Guess = Callable[[Pixels, NDArray[np.float32]], Points]


@dataclass(frozen=True)
class ShapedFace:
    """Points are in the patch's pixels."""

    patch: Pixels
    points: Points
    guesses: Points  # (guesses, points): where the CNN puts them, for boxes about the true one
    axes: Points  # NaN without a pose

    def mirrored(self) -> "ShapedFace":
        def flipped(points: Points) -> Points:
            return np.asarray(len(self.patch) - 1 - points[..., MIRRORED_68].conj())

        axes = self.axes.conj() * (1, -1, -1)
        patch = self.patch[:, ::-1].copy()
        return replace(
            self, patch=patch, points=flipped(self.points), guesses=flipped(self.guesses), axes=axes
        )


def read_shaped_photos(sources: Sequence[Path]) -> list[LabelledPhoto]:
    photos: list[LabelledPhoto] = []
    for source in sources:
        is_set = (source / "labels.csv").exists()
        for photo in read_labels(source, "train") if is_set else _pts_photos(source):
            if rows := [row for row in photo.rows if "x0" in row]:
                photos.append(LabelledPhoto(photo.path, rows))
    counts = [(len(points_of(row)), photo.path) for photo in photos for row in photo.rows]
    if len(counts) < LEAST_FACES or counts[0][0] < LEAST_POINTS:
        raise ValueError(
            f"an AAM needs {LEAST_FACES} faces or more, with {LEAST_POINTS} points or more"
        )
    for count, path in counts:
        if count != counts[0][0]:
            raise ValueError(f"{path} has {count} points, but {counts[0][1]} has {counts[0][0]}")
    return photos


def shaped_faces(
    photos: Sequence[LabelledPhoto], finder: Analyzer, guess: Guess | None, guesses: int
) -> list[ShapedFace]:
    def faces_of(index: int) -> list[ShapedFace]:
        photo, rng, faces = photos[index], np.random.default_rng(index), []
        pixels, poses = read_named_image(photo.path), head_axes(photo.table("yaw", "pitch", "roll"))
        for row, box, axes in zip(
            photo.rows, labelled_boxes(photo, pixels, finder), poses, strict=True
        ):
            assert box is not None
            patch, step, corner = _core.face_patch(pixels, box.tolist())
            moved = box + BOX_JITTER * box[2] * rng.standard_normal((guesses, 4), np.float32).clip(
                -2, 2
            )
            points = np.array([points_of(row), *(guess(pixels, b) for b in moved if guess)])
            points = (points - complex(*corner)) / step
            faces.append(ShapedFace(patch, points[0], points[1:], axes))
        return faces

    return [f for faces in ordered_map(faces_of, range(len(photos)), finder.threads) for f in faces]


def _pts_photos(folder: Path) -> Iterator[LabelledPhoto]:
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    for picture in map(Path, FolderSearch().files_at(str(folder))):
        for file in (picture.with_suffix(".pts"), picture.with_suffix(".PTS")):
            if file.exists():
                pairs = read_pts(file).view(float)
                row = dict(zip(point_columns(len(pairs) // 2), pairs, strict=True))
                yield LabelledPhoto(picture, [row])
                break


def read_pts(file: Path) -> Points:
    """iBUG's format, whose first pixel is (1, 1)."""
    text = read_text(file)
    try:
        if not (parts := re.search(r"n_points\s*:\s*(\d+)\s*\{(.*)\}", text, re.DOTALL)):
            raise ValueError("expected `n_points: N`, then the points in braces")
        numbers = np.array(parts[2].split(), float)
        if len(numbers) != 2 * int(parts[1]) or not np.isfinite(numbers).all():
            raise ValueError(f"expected {parts[1]} pairs of numbers, got {len(numbers)} numbers")
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None
    return as_complex(numbers - 1)
