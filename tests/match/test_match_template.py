import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate

from facekit import _core, match_template

CAMERA = skimage.data.camera()


def reference(grey, template):
    """In float64, from sums that are rounded to the whole numbers that they are."""

    def sums(image, kernel):
        return np.rint(correlate(image, kernel, "valid"))

    grey, template, ones = grey.astype(float), template.astype(float), np.ones(template.shape)
    total = sums(grey, ones)
    covariance = template.size * sums(grey, template) - total * template.sum()
    spread = (
        np.sqrt(template.size * sums(grey**2, ones) - total**2) * template.size * template.std()
    )
    return np.divide(covariance, spread, np.zeros_like(spread), where=spread > 0)


@given(
    size=st.tuples(st.integers(1, 70), st.integers(1, 70)),
    extra=st.tuples(st.integers(0, 150), st.integers(0, 400)),
    levels=st.sampled_from([(0, 256), (254, 256), (0, 2)]),
    seed=st.integers(0, 99),
)
def test_any_size_agrees_with_float64(size, extra, levels, seed, simd_level):
    rng = np.random.default_rng(seed)
    grey = rng.integers(*levels, np.add(size, extra), np.uint8)
    template = rng.integers(0, 256, size, np.uint8)
    np.testing.assert_allclose(match_template(grey, template), reference(grey, template), atol=1e-6)


@pytest.mark.parametrize("side", [5, 20, 64, 190, 300])
def test_a_photo_with_nearly_flat_parts_agrees_with_float64_and_opencv(side, simd_level):
    grey, template = CAMERA.copy(), CAMERA[100 : 100 + side, 200 : 200 + side]
    expected = cv2.matchTemplate(grey, template, cv2.TM_CCOEFF_NORMED)
    scores = match_template(grey, template)
    assert (scores.shape, scores.dtype) == (expected.shape, expected.dtype)
    assert np.quantile(abs(scores - expected), 0.9) < 0.001

    grey[:340, :340], grey[3, 3] = 255, 254
    scores = match_template(grey, template)
    np.testing.assert_allclose(scores, reference(grey, template), atol=1e-6)
    assert scores[0, 0] != 0 and not scores[4:40, 4:40].any()


@pytest.mark.parametrize("side", [20, 44, 100])
def test_levels_methods_threads_and_strides_give_the_same_bits(side, simd_level):
    grey, template = CAMERA[::-1, 3:], CAMERA[: 2 * side : 2, 200 : 200 + side]
    scores = match_template(grey, template, threads=3)
    _core.set_simd_level("baseline")
    np.testing.assert_array_equal(scores, match_template(grey.copy(), template.copy()))


def test_a_flat_template_scores_zero():
    scores = match_template(CAMERA, np.full((9, 13), 7, np.uint8))
    assert scores.shape == (504, 500) and not scores.any()


@pytest.mark.parametrize(
    ("grey", "template", "message"),
    [
        (CAMERA[:30], CAMERA[:31, :9], r"\(9 x 31\) is larger than the image \(512 x 30\)"),
        (skimage.data.astronaut(), CAMERA[:9, :9], "takes grey pictures"),
        (CAMERA / 255, CAMERA[:9, :9], "expected a uint8 array"),
        (CAMERA, np.zeros((1, 5000), np.uint8), "4096 pixels at most"),
    ],
)
def test_a_wrong_call_says_why(grey, template, message):
    with pytest.raises(ValueError, match=message):
        match_template(grey, template)
