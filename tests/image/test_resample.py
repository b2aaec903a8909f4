import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facekit import _core

sides = st.integers(1, 90)


def noise(height, width, channels=3, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, channels), np.uint8)


def resized(pixels, width, height, bgr=False):
    whole = (0, 0, pixels.shape[1], pixels.shape[0])
    return _core.resample(pixels, whole, width, height, bgr)[..., :3]


@pytest.mark.parametrize(
    ("size", "method"),
    [
        ((301, 207), cv2.INTER_AREA),
        ((256, 256), cv2.INTER_AREA),
        ((37, 91), cv2.INTER_AREA),
        ((700, 999), cv2.INTER_LINEAR),
    ],
)
def test_matches_opencv(simd_level, astronaut, size, method):
    expected = cv2.resize(astronaut, size, interpolation=method).astype(int)
    error = np.abs(resized(astronaut, *size) - expected)
    assert error.max() <= 4
    assert error.mean() < 0.4


@given(sides, sides)
def test_same_size_is_a_copy(simd_level, height, width):
    pixels = noise(height, width)
    np.testing.assert_array_equal(resized(pixels, width, height), pixels)


@given(sides, sides, sides, sides)
def test_flat_stays_flat(simd_level, height, width, new_height, new_width):
    colour = np.array([255, 0, 77], np.uint8)
    assert (resized(np.tile(colour, (height, width, 1)), new_width, new_height) == colour).all()


@given(sides, sides, sides, sides)
def test_pixel_formats_agree(simd_level, height, width, new_height, new_width):
    rgba = noise(height, width, 4)
    rgb, grey, size = rgba[..., :3].copy(), rgba[..., :1].copy(), (new_width, new_height)
    expected = resized(rgb, *size)
    np.testing.assert_array_equal(resized(rgba, *size), expected)
    np.testing.assert_array_equal(resized(rgb, *size, bgr=True), expected[..., ::-1])
    np.testing.assert_array_equal(resized(grey, *size), expected[..., :1].repeat(3, 2))


@given(sides, sides, st.tuples(*[st.floats(-100, 100)] * 2, *[st.floats(0.01, 400)] * 2), sides)
def test_levels_agree_on_any_region(simd_level, height, width, region, side):
    _core.set_simd_level("baseline")
    expected = _core.resample(noise(height, width), region, side, side)
    _core.set_simd_level(simd_level)
    np.testing.assert_array_equal(
        _core.resample(noise(height, width), region, side, side), expected
    )


def test_outside_is_black(simd_level):
    pixels = noise(20, 30)
    expected = np.pad(pixels, ((4, 6), (7, 3), (0, 0)))
    np.testing.assert_array_equal(
        _core.resample(pixels, (-7, -4, 40, 30), 40, 30)[..., :3], expected
    )
