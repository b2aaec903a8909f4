import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import facekit
from facekit import Analyzer, CascadeClassifier, ModelError, _core, models
from facekit.classic.cascade.files import read_parts, write_parts
from facekit.cli import app

BUNDLED = models.DETECTORS["cascade"]


@pytest.fixture(scope="module")
def xml(tmp_path_factory):
    parts, file = read_parts(BUNDLED), tmp_path_factory.mktemp("cascade") / "short.xml"
    del parts.stages[2:]
    del parts.features[sum(len(stage.trees) for stage in parts.stages) :]
    write_parts(parts, file)
    return file.read_text()


def test_threads_and_pickles_find_the_same_face(astronaut, astronaut_face, overlap):
    cascade, bgr = CascadeClassifier(BUNDLED), astronaut[..., ::-1]
    boxes = cascade.detectMultiScale(bgr)
    assert overlap(boxes, astronaut_face).max() > 0.6
    with ThreadPoolExecutor(4) as pool:
        others = list(pool.map(cascade.detectMultiScale, [bgr] * 8))
    others.append(cascade.detectMultiScale(bgr, threads=3))
    others.append(pickle.loads(pickle.dumps(cascade)).detectMultiScale(bgr))
    assert all(np.array_equal(found, boxes) for found in others)


def test_a_missing_file_leaves_it_empty_and_is_named_on_use(tmp_path, astronaut):
    cascade = CascadeClassifier(BUNDLED)
    assert not cascade.empty()
    assert not cascade.load(tmp_path / "gone.xml") and cascade.empty()
    with pytest.raises(ModelError, match=r"gone\.xml: No such file"):
        cascade.detectMultiScale(astronaut)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scaleFactor": 1}, "must exceed 1"),
        ({"scaleFactor": float("nan")}, "must exceed 1"),
        ({"scaleFactor": 1 + 1e-9}, "10,000 scales"),
        ({"minSize": 30}, r"minSize must be \(width, height\)"),
    ],
)
def test_a_wrong_search_is_refused(options, message, astronaut):
    with pytest.raises(ValueError, match=message):
        CascadeClassifier(BUNDLED).detectMultiScale(astronaut, **options)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "not XML"),
        (lambda text: "<!DOCTYPE html><html>", "a web page"),
        (lambda text: text.replace("HAAR", "HOG"), "its features are HOG"),
        (lambda text: text.replace("<width>24", "<width>12"), "leaves the 12 x 24 window"),
        (lambda text: text.replace("<tilted>0", "<tilted>1"), "leaves the 24 x 24 window"),
        (lambda text: text.replace(">0 -1 3 ", ">0 -1 9999 "), "uses feature 9999"),
        (lambda text: text.replace("leafValues", "x"), "stage 0: tree 0: <leafValues> is missing"),
    ],
)
def test_a_broken_file_is_named_with_its_fault(damage, message, xml, tmp_path):
    (tmp_path / "bad.xml").write_text(damage(xml))
    with pytest.raises(ModelError, match=rf"bad\.xml: .*{message}"):
        CascadeClassifier(tmp_path / "bad.xml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_cascade(encoding, xml, tmp_path):
    (tmp_path / "clean.xml").write_text(xml)
    (tmp_path / "windows.XML").write_text(xml, encoding, newline="\r\n")
    assert read_parts(tmp_path / "windows.XML") == read_parts(tmp_path / "clean.xml")


@given(
    name=st.sampled_from(["window", "stage_sizes", "tree_sizes", "nodes", "rectangles", "tilted"]),
    index=st.integers(0, 200),
    value=st.integers(-40, 40) | st.integers(-(2**31), 2**31 - 1),
)
def test_any_damaged_number_is_refused_or_stays_in_bounds(name, index, value, astronaut):
    arrays = safetensors.numpy.load_file(BUNDLED)
    arrays[name].flat[index % arrays[name].size] = value
    try:
        cascade = _core.Cascade("damaged", safetensors.numpy.save(arrays, models.CASCADE_FORMAT))
    except ModelError as error:
        assert str(error).startswith("damaged: ")
    else:
        boxes, _, _ = cascade.detect(astronaut[50:190, 160:290], 1.3, 0, (0, 0), (0, 0), 1)
        assert (boxes[:, :2] + boxes[:, 2:] <= (130, 140)).all()


def test_conversion_keeps_the_cascade_and_spares_existing_files(tmp_path, astronaut):
    def convert(*arguments):
        return CliRunner().invoke(app, ["convert", *map(str, arguments)]).exit_code

    as_xml, back = tmp_path / "c.xml", tmp_path / "c.safetensors"
    assert convert("cascade", "-o", as_xml) == convert(as_xml, "-o", back) == 0
    assert read_parts(back) == read_parts(BUNDLED)
    found = [Analyzer(tasks="detect", detector=d)(astronaut).values for d in (as_xml, "cascade")]
    assert len(found[0]) == 1
    np.testing.assert_array_equal(*found)
    assert convert(as_xml, "-o", back) == convert("dense", "-o", tmp_path / "d.xml") == 2
    assert convert(as_xml, "-o", back, "--overwrite") == 0


def test_the_pipelines_default_is_opencvs_default(astronaut):
    file = facekit.data.haarcascades + "haarcascade_frontalface_default.xml"
    picture = np.hstack([astronaut[::2, ::2], astronaut[:256, 100:400]])
    boxes = CascadeClassifier(file).detectMultiScale(picture[..., ::-1])
    found = Analyzer(tasks="detect", detector=file)(picture).boxes
    assert len(found) >= 2 and sorted(found.tolist()) == sorted(boxes.tolist())
