"""`facekit train age`: a one-against-all classifier for each of three groups and seven decades."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from facekit import _core, models
from facekit.analyzer import Analyzer
from facekit.atomic import replacing
from facekit.faces import Floats
from facekit.faces.ages import AGE_DECADES, AGE_GROUPS, age_decade_of, age_group_of
from facekit.media.arrays import Pixels
from facekit.media.images import read_named_image
from facekit.runtime.threads import ordered_map
from facekit.tables.labels import LabelledPhoto, read_labels
from facekit.train.age.features import FACES_A_STEP, learn_features, mirrored
from facekit.train.age.svm import fit_svm, svm_arrays
from facekit.train.face_boxes import labelled_boxes
from facekit.train.linear import Arrays, as_stored
from facekit.train.run import Run, console

VIEWS = 4  # of each face
SHIFT, ZOOM = 0.02, 0.03  # a detector's scatter, in the face's sizes
HELD_OUT_EVERY = 8  # the features fit their own faces too well for an SVM to learn from those
LEAST_FACES_A_CLASS = 4
SVM_FACES = {"group": 2400, "decade": 640}  # they bound the file's size


@dataclass(frozen=True)
class Contest:
    stage: str
    index: int
    title: str
    classes: NDArray[np.int64]  # each face's; -1 for one that takes no part

    @property
    def name(self) -> str:
        return f"{self.stage}{self.index}"


def train_age(sets: Sequence[Path], finder: Analyzer, run: Run) -> None:
    photos = [photo for folder in sets for photo in read_labels(folder, "train")]
    checkpoint = run.checkpoint(photos, run.steps, finder.fingerprint())
    arrays = checkpoint.load()
    _contests(np.concatenate([np.empty((0, 2)), *map(_years, photos)]))  # fails early

    def faces_of(index: int) -> list[tuple[Pixels, Floats]]:
        return _faces(photos[index], finder, np.random.default_rng([run.seed, index]))

    faces = [f for some in ordered_map(faces_of, range(len(photos)), finder.threads) for f in some]
    console.print(f"{len(faces)} faces in {len(photos)} photos")
    contests = _contests(np.array([years for _, years in faces]).reshape(-1, 2))
    pictures = np.concatenate([views for views, _ in faces])
    left = [contest for contest in contests if f"{contest.name}.rank" not in arrays]
    learned = ordered_map(lambda contest: _learn(contest, pictures, run), left, finder.threads)
    for contest, classifier in zip(left, learned, strict=True):
        checkpoint.save(arrays := arrays | classifier)
        vectors = len(classifier[f"{contest.name}.vectors"])
        console.print(f"{contest.stage} {contest.title}: {vectors} support vectors")
    with replacing(run.output) as file:
        file.write_bytes(safetensors.numpy.save(arrays, models.AGE_FORMAT))


def _years(photo: LabelledPhoto) -> Floats:
    """Each row's least and greatest age; NaN if it has none."""
    age, bounds = np.hsplit(photo.table("age", "age_min", "age_max"), [1])
    return np.where(np.isnan(age), bounds, age)


def _faces(
    photo: LabelledPhoto, finder: Analyzer, rng: np.random.Generator
) -> list[tuple[Pixels, Floats]]:
    def view(box: Floats, in_mirror: bool) -> Pixels:
        sides = box[2:] * (1 + rng.normal(0, ZOOM))
        corner = box[:2] + (box[2:] - sides) / 2 + rng.normal(0, SHIFT, 2) * sides
        picture = _core.age_picture(pixels, [*corner, *sides])
        return mirrored(picture) if in_mirror else picture

    if np.isnan(years := _years(photo)).any(axis=1).all():
        return []
    pixels = read_named_image(photo.path)
    return [
        (np.array([view(box, n % 2 == 1) for n in range(VIEWS)]), bounds)
        for box, bounds in zip(labelled_boxes(photo, pixels, finder), years, strict=True)
        if box is not None and not np.isnan(bounds).any()
    ]


def _contests(years: Floats) -> list[Contest]:
    """A band that spans two classes is in neither. A decade meets only those of its own groups."""
    known = ~np.isnan(years).any(axis=1)
    groups, decades = (
        np.where(known & (bounds[:, 0] == bounds[:, 1]), bounds[:, 0], -1)
        for bounds in (age_group_of(years), age_decade_of(years))
    )
    every_age = np.arange(100, dtype=np.float32)
    group_at, decade_at = age_group_of(every_age), age_decade_of(every_age)
    contests = [Contest("group", index, title, groups) for index, title in enumerate(AGE_GROUPS)]
    for index, title in enumerate(AGE_DECADES):
        rivals = decade_at[np.isin(group_at, group_at[decade_at == index])]
        contests.append(
            Contest("decade", index, title, np.where(np.isin(decades, rivals), decades, -1))
        )
    if few := [c.title for c in contests if (c.classes == c.index).sum() < LEAST_FACES_A_CLASS]:
        raise ValueError(
            f"each age group and decade needs {LEAST_FACES_A_CLASS} training faces with `age`, or "
            f"`age_min` and `age_max`; there are too few for {', '.join(few)}"
        )
    return contests


def _learn(contest: Contest, pictures: Pixels, run: Run) -> Arrays:
    name, rng = contest.name, np.random.default_rng([run.seed, contest.index])
    members = (contest.classes == contest.index).repeat(VIEWS)
    held_out = np.zeros(len(contest.classes), bool)
    held_out[np.argsort(contest.classes, kind="stable")[::HELD_OUT_EVERY]] = True
    for each in np.unique(contest.classes):
        held_out[np.argmax(contest.classes == each)] = True

    def drawn(among: NDArray[np.bool_], count: int) -> NDArray[np.int64]:
        """Pictures, about as many of each class."""
        classes = np.where(among, contest.classes + 1, 0).repeat(VIEWS)
        chances = (classes > 0) / np.bincount(classes)[classes]
        return rng.choice(len(classes), count, p=chances / chances.sum())

    batches = drawn(~held_out, run.steps * FACES_A_STEP).reshape(run.steps, -1)
    arrays = learn_features(name, pictures, members, batches, run.seed)
    features = _core.AdaptiveFeatures(safetensors.numpy.save(arrays), name)

    chosen = drawn(held_out, SVM_FACES[contest.stage])
    arrays |= svm_arrays(name, fit_svm(features(pictures[chosen]), members[chosen]))
    svm = _core.RadialSvm(safetensors.numpy.save(arrays), name)

    chosen = drawn(held_out, 10_000)
    scale = LogisticRegression(class_weight="balanced").fit(
        svm(features(pictures[chosen]))[:, None], members[chosen]
    )
    return arrays | {f"{name}.rank": as_stored([scale.coef_.item(), scale.intercept_.item()])}
