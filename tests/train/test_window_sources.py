import numpy as np
import pytest
from PIL import Image

from facekit.train.windows.sources import read_backgrounds, read_objects


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my signs").mkdir()
    Image.new("L", (64, 48)).save(tmp_path / "my signs" / "né 2.png")
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        "my signs/né 2.png 2 1 2 30 20 10 10 6 4\n",
        "\ufeff# signs\r\n\r\nmy signs\\né 2.png\t2  1 2 30 20   10 10 6 4 \r\n",
        '"my signs/né 2.png" 2 1.0 2.0 30.0 20.0 10 10 6 4\nother.png 0',
    ],
)
def test_info_dat_as_people_save_it(text, folder):
    (folder / "info.dat").write_bytes(text.encode())
    (photo,) = read_objects([folder / "info.dat"])
    assert photo.path == folder / "my signs" / "né 2.png"
    assert photo.placements.tolist() == [[16, 12, 30, 20, 0], [13, 12, 6, 4, 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\nmy signs/né 2.png 2 1 2 30 20".encode(), "line 2 must be a picture, a count"),
        (b"gone.png 1 1 2 30 20", r"names .*gone\.png, which does not exist"),
        ("my signs/né 2.png 1 1 2 0 20".encode(), "is empty or endless"),
        ("a.png 0".encode("utf-16"), "not UTF-8"),
        (b"", "marks no object"),
    ],
)
def test_a_wrong_info_dat_is_named_with_its_fault(content, message, folder):
    (folder / "info.dat").write_bytes(content)
    with pytest.raises(ValueError, match=rf"info\.dat.*{message}"):
        read_objects([folder / "info.dat"])


def test_bg_txt_names_pictures_from_its_own_folder_or_the_current_one(folder, monkeypatch):
    listing = folder / "my signs" / "bg.txt"
    listing.write_text("né 2.png\nmy signs/né 2.png\n", "utf-8")
    monkeypatch.chdir(folder)
    assert [photo.read_grey().shape for photo in read_backgrounds([listing])] == [(48, 64)] * 2


def test_points_give_a_window_that_turns_with_the_face_and_no_background(folder):
    frontal, turned = "-20.5,-15,20.5,-15,0,8,0,28", "-20.5,-15,20.5,-15,19,8,0,28"
    points = (np.array(face.split(","), float).view(complex) for face in (frontal, turned))
    moved = ((face * 0.4 * np.exp(0.3j) + 30 + 20j).view(float) for face in points)
    rows = "".join(f"my signs/né 2.png,{','.join(map(str, face))}\n" for face in moved)
    (folder / "labels.csv").write_text(f"file,x0,y0,x1,y1,x2,y2,x3,y3\n{rows}", "utf-8")
    (photo,) = read_objects([folder])
    np.testing.assert_allclose(photo.placements, [[30, 20, 40, 40, 0.3]])
    with pytest.raises(ValueError, match="cannot be a background"):
        read_backgrounds([folder])
