import itertools
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import onnx
import pytest
from PIL import Image

from facekit import Analyzer, ImageError, ModelError, models
from facekit.media.images import read_picture


def assert_same(found, expected):
    np.testing.assert_allclose(found.values, expected.values, rtol=1e-4, atol=1e-5)


@pytest.fixture(scope="module")
def scenes(astronaut):
    """From no face to more than one run of the network holds."""
    person = cv2.resize(astronaut[:256, 96:352], (96, 96), interpolation=cv2.INTER_AREA)
    rows = [np.hstack([person // (1 + i % 3) for i in range(count)]) for count in (1, 19, 3, 2)]
    return [*rows[:2], np.zeros((40, 40), np.uint8), *rows[2:]]


def test_describes_the_astronaut(analyzer, astronaut):
    faces = analyzer(astronaut)
    assert faces.smile > 0.8
    assert faces.male < 0.5
    assert faces.age_group == "18-45"


def test_every_kind_of_input_gives_the_same_faces(analyzer, astronaut, tmp_path):
    file = tmp_path / "a.png"
    Image.fromarray(astronaut).save(file)
    expected = analyzer(astronaut)
    for image in (
        file,
        str(file),
        file.read_bytes(),
        Image.open(file),
        np.dstack([astronaut, astronaut[..., 0]]),
        np.asfortranarray(astronaut),
        astronaut[::-1].copy()[::-1],
        astronaut[..., ::-1].copy()[..., ::-1],
        np.pad(astronaut, ((0, 0), (5, 9), (0, 0)))[:, 5:-9],
    ):
        assert_same(analyzer(image), expected)
    assert_same(analyzer(cv2.imread(str(file)), channels="bgr"), expected)
    assert_same(Analyzer(channels="bgr", device="cpu")(file), expected)
    assert analyzer(file).source == str(file)


@pytest.mark.parametrize("min_face", [None, 400])
def test_a_large_jpeg_gives_the_faces_of_its_full_pixels(astronaut, tmp_path, overlap, min_face):
    large, file = cv2.resize(astronaut[:256, :250], (4001, 4095)), tmp_path / "large.jpg"
    Image.fromarray(large).save(file, quality=95)
    analyzer = Analyzer(min_face=min_face, device="cpu")
    assert read_picture(file, analyzer.core.spare_reduction).reduction > 1
    found, expected = analyzer(file), analyzer(large)
    assert overlap(found.boxes, expected.boxes) > 0.95
    assert found.x + found.w <= 4001
    assert found.age == pytest.approx(expected.age, abs=2)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000, 3), (5000, 1, 4), (2, 2, 1)])
def test_odd_shapes_have_no_face(analyzer, shape):
    assert analyzer(np.zeros(shape, np.uint8)).boxes.shape == (0, 4)


@pytest.mark.parametrize("threads", [1, 3])
def test_map_equals_single_calls(analyzer, scenes, threads):
    expected = [analyzer(scene) for scene in scenes]
    assert [len(faces) for faces in expected] == [1, 19, 0, 3, 2]
    found = Analyzer(threads=threads, device="cpu").map(scenes * 20)
    for faces, single in zip(found, expected * 20, strict=True):
        assert_same(faces, single)


def test_map_reports_where_a_call_raises(analyzer, photos):
    inputs = [photos / "c.jpg", photos / "a.jpg", photos / "missing.jpg", None, photos / "b.PNG"]
    results = list(analyzer.map(inputs))
    assert [len(faces) for faces in results] == [0, 1, 0, 0, 2]
    assert [bool(faces.error) for faces in results] == [True, False, True, True, False]
    assert results[0].source == str(inputs[0])
    with pytest.raises(ImageError, match=r"c\.jpg: not a picture"):
        analyzer(inputs[0])
    with pytest.raises(FileNotFoundError):
        analyzer(inputs[2])
    with pytest.raises(TypeError, match="several inputs"):
        analyzer.map(str(photos))


def test_map_streams_from_a_generator_that_reuses_its_buffer(analyzer, scenes):
    produced = itertools.count()

    def camera():
        frame = np.empty_like(scenes[0])
        while True:
            frame[:] = scenes[0] * (next(produced) % 2)
            yield frame

    assert [len(faces) for faces in itertools.islice(analyzer.map(camera()), 6)] == [0, 1] * 3
    assert next(produced) < 1000


def test_threads_may_share_it(analyzer, scenes):
    with ThreadPoolExecutor(8) as pool:
        for faces, scene in zip(pool.map(analyzer, scenes * 8), scenes * 8, strict=True):
            assert_same(faces, analyzer(scene))


def test_pickling_keeps_the_settings(astronaut):
    original = Analyzer(tasks="detect", min_score=0.01, min_face=30, channels="bgr")
    assert_same(pickle.loads(pickle.dumps(original))(astronaut), original(astronaut))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_works_in_another_process(analyzer, astronaut, method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_same(pool.apply_async(analyzer, [astronaut]).get(120), analyzer(astronaut))


class Described:
    def __init__(self, analyzer, pictures):
        self.analyzer, self.pictures = analyzer, pictures

    def __len__(self):
        return len(self.pictures)

    def __getitem__(self, index):
        return next(self.analyzer.map([self.pictures[index]])).values


def test_works_in_a_torch_data_loader(analyzer, scenes):
    data = pytest.importorskip("torch.utils.data", reason="needs the `train` extra")
    expected = list(analyzer.map(scenes))  # so that it has had threads before the fork
    loader = data.DataLoader(Described(analyzer, scenes), None, num_workers=2, timeout=120)
    for values, faces in zip(loader, expected, strict=True):
        np.testing.assert_array_equal(values, faces.values)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"tasks": "detect,mood"}, "unknown task 'mood'"),
        ({"detector": "sparse"}, "one of: dense"),
        ({"min_face": 0}, "min_face"),
        ({"min_score": float("nan")}, "min_score"),
        ({"device": "tpu"}, "auto, cpu, cuda"),
        ({"threads": 0}, "threads"),
        ({"channels": "yuv"}, "'rgb' or 'bgr'"),
    ],
)
def test_wrong_settings_are_explained(settings, advice):
    with pytest.raises(ValueError, match=advice):
        Analyzer(**settings)


def test_a_model_of_a_later_format_is_refused(tmp_path):
    model = onnx.load(models.ATTRIBUTES)
    onnx.helper.set_model_props(model, {"kind": "attributes", "format_version": "2"})
    onnx.save(model, tmp_path / "later.onnx")
    with pytest.raises(ModelError, match=r"later\.onnx: has format version 2"):
        Analyzer(model=tmp_path / "later.onnx")
