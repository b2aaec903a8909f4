import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data

from facekit import CascadeClassifier, data
from facekit.classic.cascade.files import read_parts, write_parts
from facekit.classic.cascade.parts import CascadeParts, HaarFeature, LbpFeature, Node, Stage, Tree


def shipped():
    for kind in ("haarcascades", "lbpcascades"):
        try:
            files = sorted(Path(getattr(data, kind)).glob("*.xml"))
            yield from (pytest.param(file, id=file.stem) for file in files)
        except FileNotFoundError as error:
            yield pytest.param(None, marks=pytest.mark.skip(reason=str(error)), id=kind)


@pytest.fixture(scope="module")
def collage(astronaut):
    others = [cv2.resize(skimage.data.chelsea(), (256, 256)), astronaut[::2, ::2]]
    return np.hstack([astronaut, np.vstack(others)])[..., ::-1]


def random_search(rng):
    def size(least, most):
        return tuple(rng.integers(least, most, 2).tolist()) if rng.random() < 0.5 else (0, 0)

    return {
        "scaleFactor": rng.uniform(1.05, 1.5),
        "minNeighbors": int(rng.choice([0, 0, 1, 3, 5])),
        "minSize": size(1, 70),
        "maxSize": size(20, 250),
    }


def rows(*columns):
    return sorted(np.column_stack(columns).tolist()) if len(columns[0]) else []


def assert_same_boxes(ours, theirs, image, search):
    """Returns how many there are."""
    expected = rows(*theirs.detectMultiScale2(image, **search))
    assert rows(*ours.detectMultiScale2(image, **search)) == expected, (image.shape, search)
    return len(expected)


def leading_stages(file, count, folder):
    parts = read_parts(file)
    del parts.stages[count:]
    write_parts(parts, folder / "short.xml")
    return folder / "short.xml"


@pytest.mark.parametrize("file", list(shipped()))
def test_each_shipped_cascade_gives_opencvs_boxes(file, opencv, collage, simd_level, tmp_path):
    rng = np.random.default_rng(zlib.crc32(f"{file.name} {simd_level}".encode()))
    # The picture shows no body or number plate, so those files find things only when cut short.
    found = 0
    for version in (file, leading_stages(file, 7, tmp_path)):
        ours, theirs = CascadeClassifier(version), opencv(str(version))
        for _ in range(4):
            image = cv2.resize(collage, rng.integers(30, (330, 260)).tolist())
            image = image if rng.random() < 0.5 else image[..., 1]
            found += assert_same_boxes(ours, theirs, image, random_search(rng))
        found += assert_same_boxes(ours, theirs, collage[::4, ::4], {"minNeighbors": 0})
    assert found


def random_cascade(rng, kind, depth):
    width, height = rng.integers(9, 30, 2).tolist()

    def rectangle(tilted=False, cells=1):
        w, h = (int(rng.integers(1, side // 3 + 1)) for side in [min(width, height)] * 2)
        if tilted:
            return int(rng.integers(h, width - w + 1)), int(rng.integers(height - w - h + 1)), w, h
        return *rng.integers((width - cells * w + 1, height - cells * h + 1)).tolist(), w, h

    def node(index):
        if kind == "lbp":
            features.append(LbpFeature(rectangle(cells=3)))
            split = tuple(rng.integers(-(2**31), 2**31, 8).tolist())
        else:
            tilted, count = rng.random() < 0.4, rng.integers(2, 4)
            weights = rng.uniform(-3, 3, count) if kind == "real" else rng.choice([-2.0, 1], count)
            boxes = tuple(rectangle(tilted) for _ in weights)
            features.append(HaarFeature(boxes, tuple(weights.tolist()), tilted))
            split = rng.normal(0, 0.05)
        return Node(-index, index + 1 if index + 1 < depth else -depth, len(features) - 1, split)

    def tree():
        return Tree([node(index) for index in range(depth)], rng.normal(0, 1, depth + 1).tolist())

    features = []
    stages = [Stage(-2.0, [tree() for _ in range(6)]) for _ in range(4)]
    return CascadeParts((width, height), stages, features)


@pytest.mark.parametrize("kind", ["whole", "real", "lbp"])
@pytest.mark.parametrize("depth", [1, 3])
def test_random_cascades_give_opencvs_boxes(kind, depth, opencv, collage, simd_level, tmp_path):
    rng, file, found = np.random.default_rng(depth), tmp_path / "random.xml", 0
    for _ in range(24):
        write_parts(random_cascade(rng, kind, depth), file)
        image = cv2.resize(collage, rng.integers(8, (300, 70)).tolist())
        search = random_search(rng)
        found += assert_same_boxes(CascadeClassifier(file), opencv(str(file)), image, search)
    assert found > 100


@pytest.mark.parametrize("blank", [False, True])
def test_each_method_returns_what_opencvs_does(blank, opencv, collage):
    file = data.haarcascades + "haarcascade_frontalface_default.xml"
    ours, theirs, image = CascadeClassifier(file), opencv(file), collage[:256, :400] * (not blank)
    for method, options in [
        ("detectMultiScale", {"flags": cv2.CASCADE_SCALE_IMAGE}),
        ("detectMultiScale2", {}),
        ("detectMultiScale3", {"outputRejectLevels": True}),
    ]:
        got, expected = (getattr(c, method)(image, 1.2, 5, **options) for c in (ours, theirs))
        assert repr(got) == repr(expected)
        assert ("array" in repr(got)) != blank
