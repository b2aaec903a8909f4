"""The weights that turn the verifier's features into the probability that a box is a face's."""

import cv2
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from facekit import _core
from facekit.evaluate.detection import LEAST_OVERLAP, overlaps
from facekit.faces import Floats
from facekit.train.detector.photos import Photo
from facekit.train.linear import Arrays, as_stored

MOST_PHOTOS = 3000
TURNED_EVERY = 8  # photos; so that a turned face is not taken for a false alarm
LEAST_OF_A_KIND = 50  # of faces, and of false alarms; with fewer, the verifier's own logit serves
LEAST_LOGIT = -5  # the many plain backgrounds under this would only bend the fit
SAME_FACE_OVERLAP = 0.4


def score_weights(networks: Arrays, photos: list[Photo]) -> Floats:
    """One for each feature, and then the intercept."""
    uncalibrated = as_stored(np.eye(_core.VERIFIER_FEATURES + 1)[0])
    container = safetensors.numpy.save(networks | {"score_weights": uncalibrated})
    proposer, verifier = _core.Proposer(container), _core.Verifier(container)
    complete = [photo for photo in photos if not photo.incomplete]
    chosen = complete[:: len(complete) // MOST_PHOTOS + 1]
    chosen += [photo.turned(1 + index % 3) for index, photo in enumerate(chosen[::TURNED_EVERY])]
    outcomes = [_outcomes(photo, proposer, verifier) for photo in chosen]

    is_face = np.concatenate([np.empty(0, bool), *(hits for _, hits in outcomes)])
    if min(is_face.sum(), (~is_face).sum()) < LEAST_OF_A_KIND:
        return uncalibrated
    fit = LogisticRegression().fit(np.vstack([features for features, _ in outcomes]), is_face)
    return as_stored(np.append(fit.coef_, fit.intercept_))


def _outcomes(
    photo: Photo, proposer: _core.Proposer, verifier: _core.Verifier
) -> tuple[Floats, NDArray[np.bool_]]:
    """The features of each box that the photo would get, and whether it is a face's."""
    pixels = photo.octaves[0]
    boxes, _rolls, features = np.hsplit(verifier(pixels, proposer(pixels, None)), [4, 5])
    above_least = features[:, 0] - LEAST_LOGIT
    kept = list(cv2.dnn.NMSBoxes(boxes.tolist(), above_least.tolist(), 0, SAME_FACE_OVERLAP))
    is_near = overlaps(boxes[kept], photo.corner_boxes) >= LEAST_OVERLAP
    is_face = np.asarray(is_near[:, photo.sure].any(axis=1))
    counts = is_face | ~is_near.any(axis=1)
    return features[kept][counts], is_face[counts]
