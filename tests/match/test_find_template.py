import cv2
import numpy as np
import pytest
import skimage.data

from facekit import find_template, match_template

CAMERA = skimage.data.camera()
HEAD = CAMERA[90:170, 190:270]


@pytest.mark.parametrize("picture", ["camera", "brick", "text", "coins"])
def test_it_finds_the_full_maps_best_match(picture):
    clean, rng = getattr(skimage.data, picture)(), np.random.default_rng(0)
    noisy = (0.8 * clean + rng.normal(20, 3, clean.shape)).clip(0, 255).astype(np.uint8)
    for _ in range(25):
        size = rng.integers(6, 90, 2)
        y, x = rng.integers(clean.shape - size + 1)
        template = clean[y : y + size[0], x : x + size[1]]
        scores = match_template(noisy, template)
        (match,) = find_template(noisy, template)
        assert match.score == scores.max() == scores[round(match.y), round(match.x)]


def test_the_position_is_finer_than_a_pixel():
    for dx, dy in np.random.default_rng(0).uniform(-3, 3, (20, 2)):
        shift = np.array([[1, 0, dx], [0, 1, dy]])
        (match,) = find_template(cv2.warpAffine(CAMERA, shift, (512, 512)), HEAD)
        assert match[:4] == pytest.approx((190 + dx, 90 + dy, 80, 80), abs=0.2)


@pytest.mark.parametrize("scale", [0.55, 0.83, 1.0, 1.37, 1.9])
def test_the_scale_is_found(scale):
    scene = cv2.resize(CAMERA, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    (match,) = find_template(scene, HEAD, scales=(0.5, 20))
    assert match[:4] == pytest.approx(np.multiply((190, 90, 80, 80), scale), abs=1)
    assert match.score > 0.97


def test_each_copy_is_found_once():
    scene, corners = skimage.data.grass().copy(), [(0, 0), (81, 3), (301, 207), (432, 432)]
    for x, y in corners:
        scene[y : y + 80, x : x + 80] = HEAD
    matches = find_template(scene, HEAD, count=9, min_score=0.8)
    assert sorted((round(match.x), round(match.y)) for match in matches) == corners
    assert len(find_template(scene, HEAD, count=2)) == 2


def test_flat_pictures_score_zero():
    flat = np.full((200, 200), 9, np.uint8)
    assert find_template(flat, HEAD)[0].score == find_template(CAMERA, flat)[0].score == 0
    assert find_template(flat, HEAD, min_score=0.1) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scales": (2, 1)}, "the smaller one first"),
        ({"scales": (7, 8)}, "larger than the image"),
        ({"count": 0}, "1 or more"),
        ({"min_score": 80}, "from -1 to 1"),
    ],
)
def test_a_wrong_call_says_why(options, message):
    with pytest.raises(ValueError, match=message):
        find_template(CAMERA, HEAD, **options)
