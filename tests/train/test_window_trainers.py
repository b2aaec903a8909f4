import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image

from facekit import Analyzer, CascadeClassifier
from facekit.classic.cascade.files import read_parts

pytest.importorskip("numba", reason="needs the `train` extra")

from facekit.train.cascade.boosting import best_stump
from facekit.train.cascade.pools import Integrals, LbpPool
from facekit.train.windows.backgrounds import Backgrounds
from facekit.train.windows.sources import MarkedPhoto

TEXTURES = ("camera", "coins", "gravel", "text", "brick", "moon")
PLACE = np.array([203, 141, 75, 50])


def with_sign(grey, box, rng):
    """A road sign of 3 by 2, which is not its own mirror image."""
    paper, ink = int(rng.integers(170, 250)), int(rng.integers(0, 80))
    sign = np.full((80, 120), paper, np.uint8)
    cv2.circle(sign, (35 + int(rng.integers(-2, 3)), 40), 22, ink, -1)
    cv2.rectangle(sign, (72, 14), (108, 30 + int(rng.integers(5))), ink, -1)
    grey, (x, y, w, h) = grey.copy(), box
    grey[y : y + h, x : x + w] = cv2.resize(sign, (w, h), interpolation=cv2.INTER_AREA)
    return grey


@pytest.fixture(scope="module")
def signs(tmp_path_factory):
    folder, rng, lines = tmp_path_factory.mktemp("signs"), np.random.default_rng(0), []
    (folder / "scenes").mkdir()
    for name in TEXTURES:
        scene = getattr(skimage.data, name)()[:200, :300]
        Image.fromarray(scene).save(folder / "scenes" / f"{name}.png")
        box = (*rng.integers(20, 80, 2), *np.multiply((3, 2), rng.integers(15, 40)))
        Image.fromarray(with_sign(scene, box, rng)).save(folder / f"{name} 1.png")
        lines.append(f"{name} 1.png 1 {' '.join(map(str, box))}\n")
    (folder / "info.dat").write_text("".join(lines))
    (folder / "bg.txt").write_text("".join(f"scenes/{name}.png\n" for name in TEXTURES))
    return folder / "info.dat", "--background", folder / "bg.txt"


@pytest.fixture(scope="module")
def unseen():
    return with_sign(skimage.data.chelsea()[..., 1], PLACE, np.random.default_rng(99))


@pytest.mark.parametrize("features", ["haar", "lbp"])
def test_a_cascade_finds_an_unseen_sign_here_and_in_opencv(
    train, features, signs, unseen, overlap, tmp_path
):
    model = tmp_path / "signs.xml"
    train("cascade", *signs, "-o", model, "--features", features, "--samples", 400, "--stages", 6)
    assert overlap(Analyzer(tasks="detect", detector=model)(unseen).boxes[0], PLACE) > 0.7
    if hasattr(cv2, "CascadeClassifier"):
        ours, theirs = (
            kind(str(model)).detectMultiScale(unseen).tolist()
            for kind in (CascadeClassifier, cv2.CascadeClassifier)
        )
        assert sorted(ours) == sorted(theirs)


def test_an_interrupted_cascade_ends_as_an_unbroken_one(train, signs, tmp_path):
    whole, resumed, common = tmp_path / "a.xml", tmp_path / "b.xml", (*signs, "--samples", 300)
    train("cascade", *common, "-o", whole, "--stages", 3)
    train("cascade", *common, "-o", resumed, "--stages", 1)
    resumed.unlink()
    for option, difference in (
        (("--window", 9, 9), "other settings"),
        (("--hit-rate", 0.9), "other settings"),
        (("--background", signs[0].parent / "scenes"), "other pictures"),
    ):
        assert difference in train("cascade", *common, "-o", resumed, *option, status=2)
    assert "after stage 1" in train("cascade", *common, "-o", resumed, "--stages", 3)
    assert len(read_parts(whole).stages) == 3 and whole.read_text() == resumed.read_text()


def test_the_split_search_finds_the_least_squared_error():
    rng = np.random.default_rng(0)
    pool = LbpPool(Integrals(rng.integers(0, 256, (300, 6, 6), np.uint8)), rng)
    pool.codes %= 6
    labels, weights = np.repeat([1, -1], [100, 200]), rng.dirichlet(np.ones(300))

    def error(left):
        means = (np.average(labels[side], weights=weights[side]) for side in (left, ~left))
        return weights @ (labels - np.where(left, *means)) ** 2

    sides = (subset >> codes & 1 > 0 for codes in pool.codes for subset in range(1, 63))
    least = min(error(left) for left in sides if 0 < left.sum() < 300)
    index, goes_left, leaves = best_stump(pool, np.float32(weights), 100)
    outputs = np.where(goes_left, *leaves)[pool.codes[index]]
    assert weights @ (labels - outputs) ** 2 == pytest.approx(least)


def test_no_background_window_is_a_marked_object(tmp_path):
    picture = np.zeros((90, 120), np.uint8)
    picture[20:50, 10:40] = 255
    Image.fromarray(picture).save(tmp_path / "a.png")

    def brightest(placements):
        photo, rng = MarkedPhoto(tmp_path / "a.png", placements), np.random.default_rng(0)
        return Backgrounds([photo], (20, 20)).mine(None, 2000, 200, rng).windows.mean((1, 2)).max()

    assert brightest(np.array([[25.0, 35, 30, 30, 0]])) < 160 < 220 < brightest(np.empty((0, 5)))


def test_a_rowley_network_learns_a_face_from_its_points(
    train, signs, astronaut, astronaut_face, overlap, tmp_path
):
    pytest.importorskip("torch", reason="needs the `train` extra")
    Image.fromarray(astronaut).save(tmp_path / "a.png")
    (tmp_path / "labels.csv").write_text(
        "file,x0,y0,x1,y1,x2,y2,x3,y3\na.png,204,101,247,104,225,126,223,146\n"
    )
    train("rowley", tmp_path, *signs[1:], "-o", tmp_path / "r.safetensors", "--steps", 600)
    faces = Analyzer(tasks="detect", detector=tmp_path / "r.safetensors")(astronaut[::2, ::2])
    assert overlap(faces.boxes[0], astronaut_face / 2) > 0.6


@pytest.mark.parametrize("count", [1, 4])
def test_a_handful_of_crops_make_a_correlation_detector(
    train, count, signs, unseen, overlap, tmp_path
):
    (tmp_path / "crops").mkdir()
    for seed in range(count):
        crop = with_sign(np.zeros((40, 60), np.uint8), (0, 0, 60, 40), np.random.default_rng(seed))
        Image.fromarray(crop).save(tmp_path / "crops" / f"{seed}.png")
    model = tmp_path / "c.safetensors"
    train("correlation", tmp_path / "crops", "-b", signs[0].parent / "scenes", "-o", model)
    (box,) = Analyzer(tasks="detect", detector=model)(unseen).boxes
    assert overlap(box, PLACE) > 0.75
