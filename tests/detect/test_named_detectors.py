import pickle

import cv2
import numpy as np
import pytest

from facekit import Analyzer, _core
from facekit.analyzer.detectors import NAMED

pytestmark = pytest.mark.parametrize("name", [name for name in NAMED if name != "dense"])


@pytest.fixture(scope="module")
def portrait(astronaut):
    return cv2.resize(astronaut[:300], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def test_the_best_face_is_hers_at_every_level(name, portrait, astronaut_face, overlap, simd_level):
    analyzer = Analyzer(tasks="detect", detector=name, min_score=0.05)
    found = analyzer(portrait).values
    assert overlap(found[0, :4], astronaut_face / 2) > 0.55
    assert (np.diff(found[:, 4]) <= 0).all() and 0.05 <= found[-1, 4] <= found[0, 4] <= 1
    _core.set_simd_level("baseline")
    np.testing.assert_array_equal(found, pickle.loads(pickle.dumps(analyzer))(portrait).values)


def test_min_face_reaches_small_faces(name, portrait, astronaut_face, overlap):
    small = cv2.resize(portrait, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA)
    found = Analyzer(tasks="detect", detector=name, min_face=10, min_score=0.05)(small)
    assert overlap(found.boxes, astronaut_face * 0.15).max() > 0.5


@pytest.mark.parametrize("shape", [(1, 1), (19, 19), (19, 300), (300, 3)])
def test_a_picture_smaller_than_the_window_has_no_faces(name, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert not len(Analyzer(tasks="detect", detector=name, min_score=0)(noise))


def test_a_flat_picture_has_no_faces(name):
    flat = np.full((90, 120), 128, np.uint8)
    assert not len(Analyzer(tasks="detect", detector=name, min_score=0)(flat))
