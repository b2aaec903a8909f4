"""The weights that turn the verifier's features into a score."""

import cv2
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from facekit import _core
from facekit.evaluate.detection import overlaps
from facekit.faces import Floats
from facekit.train.detector.photos import Photo
from facekit.train.linear import Arrays, as_stored

# For the logits of the last look, the first look and the search, the log size, and the turn.
# Tuned on dev. A fit to labelled sets, which are full of crowds, trusts tiny candidates too much.
FEATURE_WEIGHTS = np.array([0.41, 0.18, 0.88, 1.3, -1.2])
FALSE_ALARM_SHARE = 0.026  # of the boxes that score 0.5 or more
MOST_PHOTOS = 3000
LEAST_OF_A_KIND = 50  # of faces, and of false alarms; with fewer, the verifier's own logit serves
LEAST_LOGIT = -5
SAME_FACE_OVERLAP, TOUCHING_OVERLAP = 0.4, 0.1


def score_weights(networks: Arrays, photos: list[Photo]) -> Floats:
    """One for each feature, and then the intercept, which sets the share of false alarms."""
    uncalibrated = as_stored(np.eye(_core.VERIFIER_FEATURES + 1)[0])
    container = safetensors.numpy.save(networks | {"score_weights": uncalibrated})
    proposer, verifier = _core.Proposer(container), _core.Verifier(container)
    complete = [photo for photo in photos if not photo.incomplete]
    chosen = complete[:: len(complete) // MOST_PHOTOS + 1]
    outcomes = [_outcomes(photo, proposer, verifier) for photo in chosen]

    is_false = np.concatenate([np.empty(0, bool), *(flags for _, flags in outcomes)])
    if min(is_false.sum(), (~is_false).sum()) < LEAST_OF_A_KIND:
        return uncalibrated
    logits = np.concatenate([logits for logits, _ in outcomes])
    best_first = np.argsort(-logits)
    shares = is_false[best_first].cumsum() / np.arange(1, len(logits) + 1)
    last = np.flatnonzero(shares <= FALSE_ALARM_SHARE).max(initial=0)
    if last < LEAST_OF_A_KIND:
        return uncalibrated
    return as_stored(np.append(FEATURE_WEIGHTS, -logits[best_first[last]]))


def _outcomes(
    photo: Photo, proposer: _core.Proposer, verifier: _core.Verifier
) -> tuple[Floats, NDArray[np.bool_]]:
    """The logit of each box that the photo would get, and whether it touches no face."""
    pixels = photo.octaves[0]
    boxes, _rolls, features = np.hsplit(verifier(pixels, proposer(pixels, None)), [4, 5])
    logits = features @ FEATURE_WEIGHTS
    above_least = (logits - LEAST_LOGIT).tolist()
    kept = list(cv2.dnn.NMSBoxes(boxes.tolist(), above_least, 0, SAME_FACE_OVERLAP))
    nearest = overlaps(boxes[kept], photo.corner_boxes).max(axis=1, initial=0)
    return logits[kept], nearest < TOUCHING_OVERLAP
