"""One step of the fit: a ridge regression from the features at wrong points to their errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from facekit import _core
from facekit.media.arrays import Pixels
from facekit.runtime.cores import usable_cores
from facekit.runtime.threads import ordered_map
from facekit.train import augment
from facekit.train.aam.appearance import as_rows, placements
from facekit.train.linear import Arrays, Components, Floats, as_stored, feature_mapping
from facekit.train.points import Points, as_complex, as_pairs

UPDATE_MODES = 64
ROWS_AT_ONCE = 2048


class Step(NamedTuple):
    name: str
    radius_px: float  # the face's root mean square radius, in the frame where SIFT is taken
    ridge: float  # for each trial; high where most of the error left is the labels' own noise


@dataclass(frozen=True)
class Trials:
    """Each is a face and the points that the fit has reached on it."""

    patches: Sequence[Pixels]
    truths: Points
    points: Points
    folds: NDArray[np.integer]  # 0 or 1; the same for all trials of one photo's face


def learn_update(
    step: Step, trials: Trials, mean: Points, rng: np.random.Generator
) -> tuple[Arrays, Points]:
    """The step's arrays, and where it leaves each trial.

    Those places come from the regression on the other fold: a face that was learned from would
    end too well, and teach the next step to do too little.
    """
    name, radius_px, ridge = step
    features = _features(trials, mean, radius_px, rng)
    factors, _ = placements(mean, trials.points)
    errors = as_pairs((trials.truths - trials.points) / factors)
    centre = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    folds = [np.flatnonzero(trials.folds == fold) for fold in (0, 1)]
    equations = [_normal_equations(features, centre, errors, rows) for rows in folds]
    moves = np.empty_like(errors)
    for rows, (gram, right) in zip(folds, equations[::-1], strict=True):
        weights = _solved(gram.copy(), right, ridge * len(features))
        for part in _parts(rows):
            moves[part] = (features[part] - centre) @ weights
    weights = _solved(
        equations[0][0] + equations[1][0], equations[0][1] + equations[1][1], ridge * len(features)
    )
    basis = Components.of(moves, UPDATE_MODES).basis
    arrays = feature_mapping(name, weights @ basis, centre, errors.mean(axis=0) @ basis, radius_px)
    moved = trials.points + factors * as_complex((moves + errors.mean(axis=0)) @ basis @ basis.T)
    return arrays | {f"{name}.basis": as_stored(basis.T)}, moved


def _parts(rows: NDArray[np.integer]) -> list[NDArray[np.integer]]:
    return np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1)


def _features(trials: Trials, mean: Points, radius_px: float, rng: np.random.Generator) -> Pixels:
    seed, mean_rows = int(rng.integers(1 << 62)), as_rows(mean)

    def features_of(index: int) -> Pixels:
        patch = _degraded(trials.patches[index], np.random.default_rng([seed, index]))
        return _core.point_features(
            patch[..., None], as_rows(trials.points[index]), mean_rows, radius_px
        )

    return np.array(list(ordered_map(features_of, range(len(trials.points)), usable_cores())))


def _degraded(patch: Pixels, rng: np.random.Generator) -> Pixels:
    blurred, noisy = rng.random(2)
    if blurred < 0.4:
        patch = augment.blur(patch, rng.uniform(0.4, 1.4))
    return augment.add_noise(patch, rng) if noisy < 0.15 else patch


def _normal_equations(
    features: Pixels, centre: Floats, errors: Floats, rows: NDArray[np.integer]
) -> tuple[Floats, Floats]:
    """The Gram matrix has only its upper half."""
    gram = np.zeros((len(centre),) * 2, np.float32, order="F")
    right = np.zeros((len(centre), errors.shape[1]), np.float32)
    for part in _parts(rows):
        centred = features[part] - centre
        gram = linalg.blas.ssyrk(1, centred.T, beta=1, c=gram, overwrite_c=True)
        right += centred.T @ errors[part]
    return gram, right


def _solved(gram: Floats, right: Floats, ridge: float) -> Floats:
    gram[np.diag_indices_from(gram)] += ridge
    factor = linalg.cho_factor(gram, overwrite_a=True, check_finite=False)
    return np.asarray(linalg.cho_solve(factor, right, check_finite=False))
