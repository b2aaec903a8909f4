import os

from facekit.media.folders import FolderSearch


def test_walks_in_order_and_counts_what_it_passes_over(tmp_path):
    for name in (
        "b.JPG",
        "a/z.webp",
        "a/._z.webp",
        "c.txt",
        ".git/x.png",
        "d.jpg/e.png",
        "out/f.png",
        "out/.facekit-output",
        "e.HIF",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (tmp_path / "gone.png").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.jpg")
    search = FolderSearch()
    files = [*search.files_at(str(tmp_path)), *search.files_at(str(tmp_path / "c.txt"))]
    found = [os.path.relpath(file, tmp_path) for file in files]
    assert found == ["a/z.webp", "b.JPG", "d.jpg/e.png", "e.HIF", "gone.png", "c.txt"]
    assert search.passed_over == 5
