import numpy as np
import pytest
import safetensors.numpy

from facekit import Analyzer, ModelError, _core, models


def test_features_are_limited_inner_products(simd_level):
    arrays = safetensors.numpy.load_file(models.AGE_HIERARCHY)
    pictures = np.random.default_rng(0).integers(100, 156, (20, 1944), np.uint8)
    parts = zip(np.hsplit(pictures, [1296, 1620]), ("luma", "blue", "red"), strict=True)
    sums = np.hstack([pixels.astype(int) @ arrays[f"group1.{part}"].T for pixels, part in parts])
    limits = arrays["group1.limits"]
    expected = (sums * arrays["group1.scales"] + arrays["group1.biases"]).clip(-limits, limits)
    features = _core.AdaptiveFeatures(models.AGE_HIERARCHY.read_bytes(), "group1")(pictures)
    assert abs(features - 64.0 - expected).max() < 0.501


def test_the_picture_does_not_follow_the_light(astronaut, astronaut_face):
    bright, dim, other = (
        _core.age_picture(pixels, astronaut_face).astype(int)
        for pixels in (astronaut, astronaut // 2, astronaut[::-1])
    )
    assert abs(dim - bright).mean() < 2 < 15 < abs(other - bright).mean()


def test_the_hierarchy_changes_only_the_age(analyzer, astronaut):
    usual, faces = analyzer(astronaut), Analyzer(age_model="svm", device="cpu")(astronaut)
    assert faces.age_group[0] == "18-45"
    assert faces.age[0] != usual.age[0]
    assert faces.columns == usual.columns
    np.testing.assert_array_equal(faces.landmarks, usual.landmarks)
    np.testing.assert_array_equal(faces.smile, usual.smile)


@pytest.mark.parametrize(
    ("group", "decade", "expected"),
    [
        (0, 1, "<18 10s"),
        (1, 1, "18-45 10s"),
        (1, 4, "18-45 40s"),
        (2, 4, ">45 40s"),
        (2, 6, ">45 60+"),
    ],
)
def test_the_age_lies_in_the_best_ranked_classes(tmp_path, astronaut, group, decade, expected):
    arrays = safetensors.numpy.load_file(models.AGE_HIERARCHY)
    for name in (name for name in arrays if name.endswith(".rank")):
        arrays[name] = np.float32(
            [0, 5 if name[:-5] in (f"group{group}", f"decade{decade}") else -2]
        )
    arrays["decade0.rank"][1] += 20 * (group > 0)  # a decade outside the group has no say
    safetensors.numpy.save_file(arrays, file := tmp_path / "a.safetensors", models.AGE_FORMAT)
    faces = Analyzer(age_model=file)(astronaut)
    assert f"{faces.age_group[0]} {faces.age_decade[0]}" == expected


def test_refuses_what_is_no_age_model():
    with pytest.raises(ValueError, match="'cnn', 'svm' or a model's file"):
        Analyzer(age_model="smv")
    with pytest.raises(ModelError, match="kind 'age-hierarchy'"):
        Analyzer(age_model=models.AAM)
