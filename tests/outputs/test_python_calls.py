import runpy
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image

from facekit.render.captions import placed_captions


@pytest.mark.parametrize("method", ["draw", "blur", "crops"])
def test_any_form_of_the_picture_gives_the_same_new_array(method, analyzer, portrait, tmp_path):
    Image.fromarray(portrait).save(file := tmp_path / "a.png")
    call, own = getattr(analyzer(portrait), method), portrait.copy()
    expected = call(own)
    assert np.array_equal(own, portrait) and not np.array_equal(expected, portrait)
    for result in call(file), call(Image.open(file)), call(own[..., ::-1], channels="bgr"):
        np.testing.assert_array_equal(result, expected)
    assert call(portrait[..., 0]).shape == expected.shape
    with pytest.raises(ValueError, match="from a picture of"):
        call(portrait[:100])
    with pytest.raises(ValueError, match="pixels=True"):
        call()


def test_no_faces_change_nothing(analyzer, portrait):
    none = analyzer(portrait)[:0]
    assert np.array_equal(none.draw(portrait), portrait)
    assert np.array_equal(none.blur(portrait), portrait)
    assert none.crops(portrait).shape == (0, 112, 112, 3)


@pytest.mark.parametrize("style", ["blur", "pixelate", "solid"])
@pytest.mark.parametrize("scale", [1, 5])
def test_a_face_of_any_size_is_hidden(style, scale, analyzer, portrait, shows_face):
    large = cv2.resize(portrait, None, fx=scale, fy=scale)
    hidden = analyzer(large).blur(large, style)
    assert not shows_face(cv2.resize(hidden, (320, 240), interpolation=cv2.INTER_AREA))
    assert np.array_equal(hidden[:, 170 * scale :], large[:, 170 * scale :])


def test_a_notebook_gets_a_table(analyzer, portrait):
    faces = replace(analyzer(np.hstack([portrait, portrait])), source="<b>&.jpg")
    rows = ElementTree.fromstring(faces._repr_html_()).iter("tr")
    titles, *cells = ([cell.text for cell in row] for row in rows)
    assert [float(row[titles.index("x")]) for row in cells] == pytest.approx(faces.x, abs=0.5)
    assert len(list(ElementTree.fromstring(faces[:0]._repr_html_()).iter("tr"))) == 1


def test_a_video_gives_each_result_its_own_frame(analyzer, portrait, shows_face):
    frames = [np.roll(portrait, n, axis=1) for n in range(4)]
    results = list(analyzer.video((f[..., ::-1] for f in frames), channels="bgr", pixels=True))
    for faces, frame in zip(results, frames, strict=True):
        assert np.array_equal(faces.image, frame)
        assert np.array_equal(faces[:1].draw(), faces[:1].draw(frame))
        assert not shows_face(faces.blur(), faces.frame)
    assert next(analyzer.video(frames)).image is None


@pytest.mark.parametrize("side", [20, 40, 90])
def test_in_a_group_each_track_has_its_number_and_no_caption_covers_a_face(side, faces_with):
    y, x = np.mgrid[:3, :4].reshape(2, -1) * (side + 12)
    ones = np.ones(12)
    faces = faces_with(
        x=x, y=y, w=side * ones, h=side * ones, track=range(12), age=30 * ones, smile=ones
    )
    captions = list(placed_captions(faces, 4 * (side + 12), 3 * (side + 12)))
    assert [caption.lines[0].split()[0] for caption in captions] == [f"#{n}" for n in range(12)]
    for index, (left, top, right, bottom) in enumerate(c.place for c in captions):
        covered = (left < x + side) & (x < right) & (top < y + side) & (y < bottom)
        assert set(np.flatnonzero(covered)) <= {index}


def test_drawing_a_video_does_not_flood_the_terminal(facekit, encode, portrait):
    encode(Path("a.mp4"), [portrait] * 100)
    assert len(facekit("analyze", "a.mp4", "--draw", "out").splitlines()) < 50
    assert Path("out/a.mp4").exists()


def test_the_webcam_example_shows_marked_frames(monkeypatch, encode, portrait, tmp_path):
    file, shown = encode(tmp_path / "a.mp4", [portrait] * 4), []
    capture = cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: capture(str(file)))
    monkeypatch.setattr(cv2, "imshow", lambda _, pixels: shown.append(pixels))
    monkeypatch.setattr(cv2, "waitKey", lambda _: 27 if len(shown) == 3 else -1)
    runpy.run_path(str(Path(__file__).parents[2] / "examples/python/webcam.py"))
    assert len(shown) == 3 and (shown[0] == (90, 220, 60)).all(axis=2).sum() > 200
