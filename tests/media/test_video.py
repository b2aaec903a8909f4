import cv2
import numpy as np
import pytest
from PIL import Image

from facekit import Analyzer
from facekit.media.video import is_video, read_frames

TIMES = [0.0, 0.04, 0.1, 0.5, 0.52, 0.9, 1.3, 1.34]


@pytest.fixture(scope="module")
def finder():
    return Analyzer(tasks="detect", threads=2)


@pytest.fixture(scope="module")
def portrait(astronaut):
    return astronaut[:200, 100:380].copy()


@pytest.mark.parametrize(
    ("name", "codec"), [("v.mp4", "libx264"), ("v.mkv", "libx264"), ("v.webm", "libvpx-vp9")]
)
def test_every_frame_has_the_containers_time(name, codec, encode, finder, portrait, tmp_path):
    frames = list(finder.video(encode(tmp_path / name, [portrait] * 8, TIMES, codec)))
    assert [faces.frame for faces in frames] == list(range(8))
    assert [faces.time for faces in frames] == pytest.approx(TIMES)
    assert all(faces.track.tolist() == [0] and not faces.error for faces in frames)


def test_reordered_frames_in_an_avi_have_their_slots_times(encode, portrait, tmp_path):
    frames = read_frames(encode(tmp_path / "v.avi", [portrait] * 12))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(12) / 25)


def test_a_slow_video_is_not_taken_for_a_cut_one(encode, finder, portrait, tmp_path):
    file = encode(tmp_path / "v.flv", [portrait] * 5, codec="flv", rate=1)
    assert [faces.error for faces in finder.video(file)] == [None] * 5


@pytest.mark.parametrize("quarter_turns", [0, 1, 2, 3])
def test_rotation_and_pixel_aspect_are_undone(quarter_turns, encode, portrait, tmp_path):
    stored = np.rot90(portrait, -quarter_turns)
    squeezed = cv2.resize(stored, None, fx=0.5, fy=1, interpolation=cv2.INTER_AREA)
    file = encode(tmp_path / "v.mov", [squeezed], rotation=90 * quarter_turns, aspect=2)
    (frame,) = read_frames(file)
    assert abs(frame.pixels - portrait.astype(int)).mean() < 10


@pytest.mark.parametrize("name", ["a.gif", "a.webp"])
def test_an_animation_is_a_video(name, finder, portrait, tmp_path):
    first, *others = (Image.fromarray(np.roll(portrait, 4 * i, axis=1)) for i in range(3))
    first.save(tmp_path / name, save_all=True, append_images=others, duration=[50, 120, 50])
    first.save(tmp_path / f"still{name}")
    assert is_video(str(tmp_path / name)) and not is_video(str(tmp_path / f"still{name}"))
    frames = list(finder.video(tmp_path / name))
    assert [(faces.time, len(faces)) for faces in frames] == [(0, 1), (0.05, 1), (0.17, 1)]


@pytest.mark.parametrize(
    ("name", "codec"), [("v.mkv", "libx264"), ("v.avi", "mpeg4"), ("v.mp4", "mpeg4")]
)
def test_a_cut_file_keeps_its_frames_and_ends_in_an_error(name, codec, encode, portrait, tmp_path):
    noise = np.random.default_rng(0).integers(0, 30, (60, *portrait.shape), np.uint8)
    file = encode(tmp_path / name, portrait // 8 * 7 + noise, codec=codec)
    analyzer = Analyzer(tasks="all")
    assert [faces.error for faces in analyzer.video(file)] == [None] * 60
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 4 // 5])
    *frames, end = analyzer.video(file)
    assert 0 < len(frames) < 60 and [faces.frame for faces in frames] == list(range(len(frames)))
    assert "cut short" in end.error and end.frame is None and len(frames[0]) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot open"),
        (b"", "not a video"),
        (b"ffconcat version 1.0\nfile b.mp4\n", "not a video"),
    ],
)
def test_what_is_no_video_gives_one_error(
    content, message, encode, finder, portrait, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "b.mp4", [portrait])  # which the playlist must not lead to
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    (only,) = finder.video("a.mp4")
    assert message in only.error and only.source == "a.mp4"


def test_a_camera_gives_bgr_frames_and_is_released(monkeypatch, analyzer, portrait):
    class Camera:
        shots, released = 3, False

        def __init__(self, index):
            self.isOpened = lambda: index == 0

        def read(self):
            Camera.shots -= 1
            return Camera.shots >= 0, portrait[..., ::-1].copy()

        def release(self):
            Camera.released = True

    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    *frames, end = analyzer.video(0)
    assert len(frames) == 3 and frames[0].time < frames[2].time and Camera.released
    assert frames[0].age == analyzer(portrait).age and "stopped" in end.error
    assert next(analyzer.video(1)).error == "cannot open camera 1"
