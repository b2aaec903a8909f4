"""`facekit train aam`: the appearance model, and then the steps that fit it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from facekit import _core, models
from facekit.analyzer import Analyzer
from facekit.atomic import replacing
from facekit.media.arrays import Pixels
from facekit.runtime.sessions import cpu_session
from facekit.train.aam.appearance import appearance_arrays, axis_arrays
from facekit.train.aam.shapes import ShapedFace, read_shaped_photos, shaped_faces
from facekit.train.aam.updates import Step, Trials, learn_update
from facekit.train.checkpoint import file_digest
from facekit.train.face_boxes import network_input
from facekit.train.linear import Arrays
from facekit.train.points import Points, as_complex, as_pairs, points_of
from facekit.train.run import Run, console

STEPS = (
    Step("coarse0", 9, 1e3),
    Step("coarse1", 14, 2e3),
    Step("coarse2", 22, 4e3),
    Step("fine0", 40, 4e3),
)
GUESSED_SHARE = 0.85  # of the fine step's trials, that start from the CNN
BORROWED_ERROR = 0.3  # of another face's, for variety


def train_aam(sources: Sequence[Path], network: Path, finder: Analyzer, run: Run) -> None:
    """`run.steps` is the number of trials for each face, and for its mirror image."""
    photos = read_shaped_photos(sources)
    is_68 = len(points_of(photos[0].rows[0])) == _core.FACE_POINTS
    session = cpu_session(network)
    checkpoint = run.checkpoint(photos, run.steps, file_digest(network), finder.fingerprint())
    can_guess = is_68 and "landmarks" in (output.name for output in session.get_outputs())
    faces = shaped_faces(photos, finder, partial(_guess, session) if can_guess else None, run.steps)
    folds = np.arange(len(faces)) % 2
    if is_68:
        faces, folds = faces + [face.mirrored() for face in faces], np.tile(folds, 2)
    console.print(f"{len(faces):,} faces of {len(faces[0].points)} points")

    truths = np.array([face.points for face in faces]).repeat(run.steps, axis=0)
    if arrays := checkpoint.load():
        console.print(f"continuing from {checkpoint.file}")
    else:
        arrays = _begin(faces, truths, run.seed)
    mean = as_complex(arrays["shape.mean"])
    patches = [face.patch for face in faces for _ in range(run.steps)]
    trials = Trials(patches, truths, as_complex(arrays.pop("trials")), folds.repeat(run.steps))
    for index, step in enumerate(STEPS):
        name = step.name
        if f"{name}.basis" in arrays:
            continue
        rng = np.random.default_rng([run.seed, index])
        if name == "fine0" and can_guess:
            trials = replace(trials, points=_from_guesses(faces, trials, rng))
        learned, moved = learn_update(step, trials, mean, rng)
        before, after = (abs(p - truths).mean() for p in (trials.points, moved))
        console.print(f"{name}: held-out error {before:.2f} to {after:.2f} patch pixels")
        arrays, trials = arrays | learned, replace(trials, points=as_complex(as_pairs(moved)))
        checkpoint.save(arrays | {"trials": as_pairs(moved)})
    with replacing(run.output) as file:
        file.write_bytes(safetensors.numpy.save(arrays, models.AAM_FORMAT))


def _guess(session: Any, pixels: Pixels, box: NDArray[np.float32]) -> Points:
    (given,), (x, y, side, _) = session.get_inputs(), _core.face_region(box.tolist())
    (pairs,) = session.run(["landmarks"], {given.name: network_input(pixels, box, given.shape[-1])})
    return (as_complex(pairs[0]) + 0.5 + 0.5j) * side + complex(x - 0.5, y - 0.5)


def _begin(faces: Sequence[ShapedFace], truths: Points, seed: int) -> Arrays:
    arrays, start = appearance_arrays(faces), truths.mean(axis=0)
    # As if the box were a little off, or the head a little tilted.
    turn, zoom, *shift = np.random.default_rng(seed).standard_normal((4, len(truths), 1))
    offsets = (start - start.mean()) * np.exp(0.12j * turn + 0.04 * zoom)
    trials = start.mean() + offsets + 0.06 * start.std() * (shift[0] + 1j * shift[1])
    axes = axis_arrays(faces, as_complex(arrays["shape.mean"]))
    return arrays | axes | {"start": as_pairs(start), "trials": as_pairs(trials)}


def _from_guesses(faces: Sequence[ShapedFace], trials: Trials, rng: np.random.Generator) -> Points:
    guesses = np.concatenate([face.guesses for face in faces])
    borrowed = BORROWED_ERROR * rng.permutation(guesses - trials.truths)
    return np.where(
        rng.random((len(guesses), 1)) < GUESSED_SHARE, guesses + borrowed, trials.points
    )
