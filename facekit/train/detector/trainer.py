"""`facekit train detector`: the search network, then the verifier, then the score's calibration."""

from dataclasses import dataclass, replace
from pathlib import Path

import safetensors.numpy

from facekit import _core, models
from facekit.analyzer import Analyzer
from facekit.atomic import replacing
from facekit.tables.labels import LabelledPhoto, read_labels
from facekit.train.checkpoint import file_digest
from facekit.train.detector.calibration import score_weights
from facekit.train.detector.photos import Photo, labelled_photos, model_labelled_photos
from facekit.train.detector.search import train_search
from facekit.train.detector.verifier import train_verifier
from facekit.train.linear import Arrays
from facekit.train.run import Run, console

TEACHER_LEAST_SCORE = 0.3


@dataclass(frozen=True)
class DetectorData:
    labelled: list[Path]  # sets in which a photo without a box has no face
    unlabelled: list[Path]  # sets for the teacher to label
    teacher: str


def train_detector(data: DetectorData, start: Path | None, verifier_steps: int, run: Run) -> None:
    """`run.steps` are the search network's."""
    first = _starting_arrays(start) if start else {}
    labelled = [read_labels(folder, "train") for folder in data.labelled]
    unlabelled = [read_labels(folder, "train") for folder in data.unlabelled]
    dev = [photo for folder in data.labelled for photo in read_labels(folder, "dev")]
    teacher = Analyzer(tasks="pose", detector=data.teacher, min_score=TEACHER_LEAST_SCORE)
    checkpoint = run.checkpoint(
        [photo for photos in labelled + unlabelled for photo in photos],
        sum(map(len, labelled)),
        teacher.fingerprint() if unlabelled else None,
        start and file_digest(start),
    )

    photos = _read_photos(data.labelled, labelled, None)
    photos += _read_photos(data.unlabelled, unlabelled, teacher)
    arrays = train_search(photos, first, run, checkpoint)
    arrays |= train_verifier(photos, arrays, first, replace(run, steps=verifier_steps), checkpoint)
    has_dev_faces = any("w" in row for photo in dev for row in photo.rows)
    held_out = list(labelled_photos(dev)) if has_dev_faces else photos
    arrays["score_weights"] = score_weights(arrays, held_out)
    with replacing(run.output) as partial:
        partial.write_bytes(safetensors.numpy.save(arrays, models.DETECTOR_FORMAT))


def _read_photos(
    folders: list[Path], sets: list[list[LabelledPhoto]], teacher: Analyzer | None
) -> list[Photo]:
    photos = []
    for folder, listed in zip(folders, sets, strict=True):
        found = list(model_labelled_photos(listed, teacher) if teacher else labelled_photos(listed))
        console.print(f"{folder}: {sum(p.sure.sum() for p in found)} faces in {len(found)} photos")
        photos += found
    return photos


def _starting_arrays(file: Path) -> Arrays:
    _core.load_detector(file)  # which checks it
    arrays = safetensors.numpy.load_file(file)
    if not {"wiring", "search.wiring"} & arrays.keys():
        raise ValueError(f"{file}: expected a model from `facekit train detector`")
    return arrays
