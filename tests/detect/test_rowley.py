import numpy as np
import pytest
import safetensors.numpy
import skimage.data
from numpy.lib.stride_tricks import sliding_window_view

from facekit import ModelError, _core, models

FILE = models.DETECTORS["rowley"]
DOWN, ACROSS = np.mgrid[:20, :20] - 9.5
OVAL = np.hypot(DOWN, ACROSS) < 10.2


@pytest.fixture(scope="module")
def grey(astronaut):
    return _core.to_grey(astronaut)[20:300:5, 100:450:5].copy()


def textbook_equalised(window):
    """A least-squares plane, then each pixel's exact rank among those in the oval."""
    plane = np.stack([np.ones((20, 20)), ACROSS, DOWN], axis=-1)
    residuals = window - plane @ np.linalg.lstsq(plane[OVAL], window[OVAL], rcond=None)[0]
    return 254 * np.searchsorted(np.sort(residuals[OVAL]), residuals) / OVAL.sum()


def test_the_preprocessing_is_a_plane_and_an_equalisation(simd_level):
    windows = sliding_window_view(skimage.data.gravel(), (20, 20))[::41, ::43].reshape(-1, 20, 20)
    errors = abs(_core.equalise_windows(windows) - np.array(list(map(textbook_equalised, windows))))
    assert errors.mean() < 2 and errors.max() < 20


def test_a_ramp_of_light_changes_nothing(grey, simd_level):
    window = grey[10:30, 15:35] // 2
    lit = (window + 60 + 3 * ACROSS - DOWN).astype(np.uint8)
    plain, corrected = _core.equalise_windows(np.stack([window, lit])).astype(int)
    assert plain.std() > 60 and abs(plain - corrected).max() <= 3


@pytest.mark.parametrize("shape", [(56, 70), (20, 20), (21, 53), (47, 20)])
def test_the_scan_scores_each_window_as_the_weights_say(shape, grey, simd_level):
    picture, arrays = grey[: shape[0], : shape[1]], safetensors.numpy.load_file(FILE)
    corners, logits = _core.RowleyNetwork("", FILE.read_bytes()).scan(picture[..., None], -1e9)
    windows = sliding_window_view(picture, (20, 20))
    assert corners[:, ::-1].tolist() == [list(place) for place in np.ndindex(windows.shape[:2])]

    inputs = _core.equalise_windows(windows.reshape(-1, 20, 20)).astype(float)
    sums = np.einsum("nyx,fuyx->nfu", inputs, arrays["weights"])
    hidden = np.tanh(sums * arrays["scales"] + arrays["biases"])
    expected = np.einsum("nfu,fu->n", hidden, arrays["output_weights"]) + arrays["output_bias"]
    np.testing.assert_allclose(logits, expected, atol=0.05)


def test_a_flat_window_is_never_a_hit(simd_level):
    ramp = np.tile(np.arange(200, dtype=np.uint8), (40, 1))[..., None]
    assert not len(_core.RowleyNetwork("", FILE.read_bytes()).scan(ramp, -1e9)[0])


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("weights", 100, "outside -64 to 64"), ("biases", np.nan, "not a finite number")],
)
def test_damaged_weights_are_refused(name, value, message):
    arrays = safetensors.numpy.load_file(FILE)
    arrays[name].flat[0] = value
    with pytest.raises(ModelError, match=message):
        _core.RowleyNetwork("damaged", safetensors.numpy.save(arrays, models.ROWLEY_FORMAT))
