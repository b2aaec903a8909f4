import cv2
import numpy as np
import pytest
import skimage.data

from facekit import _core, sift

CAMERA = skimage.data.camera()
POINTS = np.random.default_rng(0).uniform(-5, 517, (150, 2)).astype(np.float32)


@pytest.mark.parametrize(("size", "least"), [(10, 0.85), (16, 0.95), (32, 0.98), (101, 0.98)])
def test_descriptors_are_close_to_opencvs(size, least, simd_level):
    keypoints = [cv2.KeyPoint(float(x), float(y), size / 6, 0) for x, y in POINTS]
    expected, ours = cv2.SIFT_create().compute(CAMERA, keypoints)[1], sift(CAMERA, POINTS, size)
    lengths = np.linalg.norm([expected, ours], axis=2).clip(1)
    assert np.median((expected * ours).sum(axis=1) / lengths.prod(axis=0)) > least
    assert np.median(lengths[1]) == pytest.approx(512, abs=1) and ours.max() <= 255


def test_a_point_gives_the_same_alone_in_company_and_at_every_level(simd_level):
    points = (POINTS / 3).round(1)
    together = sift(CAMERA[::-1], points, threads=2)
    _core.set_simd_level("baseline")
    np.testing.assert_array_equal(together, [sift(CAMERA[::-1].copy(), [p])[0] for p in points])


def test_flat_empty_and_distant_inputs():
    assert not sift(np.full((1, 1), 9, np.uint8), [(0, 0), (1e30, -1e30)]).any()
    assert sift(CAMERA, []).shape == (0, 128)


@pytest.mark.parametrize(
    ("grey", "points", "size", "message"),
    [
        (CAMERA, [1, 2, 3], 32, r"\(N, 2\)"),
        (CAMERA, [(np.nan, 2)], 32, "not a finite number"),
        (CAMERA, [(1, 2)], 0, "4 to 1024"),
        (skimage.data.astronaut(), [(1, 2)], 32, "takes grey pictures"),
    ],
)
def test_a_wrong_call_says_why(grey, points, size, message):
    with pytest.raises(ValueError, match=message):
        sift(grey, points, size)
