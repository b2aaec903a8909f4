"""Calls that could lose work, or give a wrong table without a word."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import simplejpeg
from PIL import Image
from typer.testing import CliRunner

from facekit import models
from facekit.cli import app
from facekit.media import images

KINDS = ("csv", "jsonl", "parquet")


def analyze(*arguments, status=0):
    run = CliRunner().invoke(app, ["analyze", *map(str, arguments)], catch_exceptions=False)
    assert run.exit_code == status, run.output
    return run.output


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.fixture
def save(tmp_path, monkeypatch, astronaut):
    """Writes a picture with that many faces, in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def write(name, faces=1):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        person = astronaut[:256:2, 96:352:2]
        Image.fromarray(np.hstack([person] * faces + [person * 0] * (3 - faces))).save(name)

    return write


def assert_resumes_as_fresh(kind, *inputs, status=0):
    output = analyze(*inputs, "-o", f"t.{kind}", "--resume", status=status)
    analyze(*inputs, "-o", f"fresh.{kind}", "--overwrite", status=status)
    if kind == "parquet":
        pd.testing.assert_frame_equal(
            pd.read_parquet("t.parquet"), pd.read_parquet("fresh.parquet")
        )
    else:
        assert Path(f"t.{kind}").read_text() == Path(f"fresh.{kind}").read_text()
    return output


def test_drawings_never_go_among_originals(save):
    save("r/1.jpg")
    save("r/trip/1.jpg", 2)
    before = contents("r")
    assert "did not write" in analyze("r", "--draw", "r/trip", "--overwrite", status=2)
    assert contents("r") == before


def test_later_runs_pass_over_drawings_unless_they_are_named(save):
    save("r/1.jpg")
    analyze("r", "--draw", "r/drawn")
    assert "in 1 photo" in analyze("r")
    assert "in 1 photo" in analyze("r", "--draw", "r/drawn", "--overwrite")
    assert "r/drawn/1.jpg" in analyze("r/drawn")


def test_a_picture_is_decoded_once_for_its_table_and_its_drawing(save, monkeypatch, encode):
    import av

    save("in/1.jpg")
    encode(Path("in/2.mp4"), [images.read_rgb("in/1.jpg")] * 3)
    calls, decode, open_video = [], simplejpeg.decode_jpeg, av.open
    monkeypatch.setattr(
        simplejpeg, "decode_jpeg", lambda *a, **k: calls.append("jpeg") or decode(*a, **k)
    )
    monkeypatch.setattr(av, "open", lambda *a, **k: calls.append(a[1]) or open_video(*a, **k))
    analyze("in", "--draw", "drawn", "--tasks", "all", "-o", "t.csv")
    assert calls == ["jpeg", "r", "w"]


@pytest.mark.parametrize("inputs", [["photoz"], ["a.jpg", "b.jpg"], ["empty"]])
def test_without_any_input_the_table_stays(save, inputs):
    save("photos/1.jpg")
    os.mkdir("empty")
    analyze("photos", "-o", "t.csv")
    before = contents(".")
    for option in "--overwrite", "--resume":
        analyze(*inputs, "-o", "t.csv", option, "--draw", "drawn", status=2)
    assert contents(".") == before and not os.path.exists("drawn")


def test_an_input_named_twice_is_analysed_once(save):
    for name in "r/1.jpg", "r/s/2.jpg", "r/z.jpg":
        save(name)
    os.symlink("r/1.jpg", "link.jpg")
    analyze(
        "r/s",
        "r/z.jpg",
        "r",
        "./r/1.jpg",
        "r/",
        os.path.abspath("r/z.jpg"),
        "link.jpg",
        "-o",
        "t.csv",
    )
    assert list(pd.read_csv("t.csv").source) == ["r/s/2.jpg", "r/z.jpg", "r/1.jpg"]


@pytest.mark.parametrize("kind", KINDS)
def test_resume_takes_mended_changed_and_new_files_in_their_places(save, kind):
    for name in "bdfh":
        save(f"in/{name}.bmp")
    Path("in/c.bmp").write_text("still being copied")
    analyze("in", "-o", f"t.{kind}", status=1)
    assert "resumed after 4 inputs" in assert_resumes_as_fresh(kind, "in", status=1)

    save("in/a.bmp", 3)
    save("in/c.bmp", 2)
    before = os.stat("in/f.bmp")
    save("in/f.bmp", 0)  # of the same size, and given its old time
    os.utime("in/f.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    save("in/z.bmp")
    assert "in 4 photos" in assert_resumes_as_fresh(kind, "in")
    assert "in 0 photos" in assert_resumes_as_fresh(kind, "in")
    assert not [name for name in os.listdir() if name.endswith((".partial", ".parts", ".lock"))]


@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_that_was_briefly_missing_blocks_nothing(save, kind):
    save("b/1.jpg")
    analyze("a", "b", "-o", f"t.{kind}", status=1)
    save("a/1.jpg", 2)
    assert_resumes_as_fresh(kind, "a", "b")


def test_resume_from_another_folder_is_refused_unless_it_holds_the_same_files(save, monkeypatch):
    save("one/photos/1.jpg")
    save("two/photos/1.jpg", 2)
    monkeypatch.chdir("one")
    analyze("photos", "-o", "../t.csv")
    before = contents("..")
    monkeypatch.chdir("../two")
    assert "it was begun in" in analyze("photos", "-o", "../t.csv", "--resume", status=2)
    assert contents("..") == before
    os.rename("../one", "../moved")
    monkeypatch.chdir("../moved")
    assert "resumed after 1 input" in analyze("photos", "-o", "../t.csv", "--resume")


def test_resume_notices_other_bundled_weights(save, monkeypatch):
    save("1.jpg")
    analyze("1.jpg", "-o", "t.csv")
    monkeypatch.setattr(models, "AAM", models.AGE_HIERARCHY)
    assert "`bundled models`" in analyze("1.jpg", "-o", "t.csv", "--resume", status=2)


def test_a_kill_leaves_no_spool_and_resume_no_partial_video(save, encode, astronaut):
    os.mkdir("in")
    os.mkdir("tmp")
    encode(Path("in/a.mp4"), [astronaut[:256:2, 96:352:2]] * 400)
    shutil.copy("in/a.mp4", "in/b.mp4")
    call = "in", "-o", "t.csv", "--draw", "drawn", "--threads", "2", "--resume"
    command = [sys.executable, "-m", "facekit", "analyze", *call]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": "tmp"}) as run:
        while not any(Path("drawn").glob(".*.partial")):
            assert run.poll() is None
            time.sleep(0.002)
        run.send_signal(signal.SIGKILL)
    assert not [name for name in os.listdir("tmp") if not name.startswith("mat-debug")]
    analyze(*call)
    assert sorted(os.listdir("drawn")) == [".facekit-output", "a.mp4", "b.mp4"]


def test_a_tiffs_pages_are_frames_without_tracks(save):
    for name, faces in ("a.png", 1), ("b.png", 0), ("c.png", 2):
        save(name, faces)
    first, *others = map(Image.open, ("a.png", "b.png", "c.png"))
    first.save("pages.tif", save_all=True, append_images=others)
    analyze("pages.tif", "-o", "t.csv", "--tasks", "all", "--draw", "drawn")
    table = pd.read_csv("t.csv")
    assert list(table.frame) == [0, 1, 2, 2] and table.AU12.count() == 3
    assert table.track.isna().all() and table.time.isna().all()
    assert sorted(os.listdir("drawn"))[1:] == [f"pages.tif.{page}.jpg" for page in range(3)]


def test_a_failure_of_onnx_runtime_stops_the_run(save, monkeypatch):
    def fail(*_):
        raise Exception("CUDA failure 700")

    save("1.jpg")
    monkeypatch.setattr(onnxruntime.InferenceSession, "run", fail)
    assert "CUDA failure 700" in analyze("1.jpg", "-o", "t.csv", "--device", "cpu", status=3)


def test_a_full_disk_is_named(save, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    save("1.jpg")
    os.symlink("/dev/full", "t.csv")
    assert "No space left on device: 't.csv'" in analyze(
        "1.jpg", "-o", "t.csv", "--overwrite", status=3
    )
    monkeypatch.setattr(Path, "write_bytes", fail)
    assert "device: 'drawn/1.jpg'" in analyze("1.jpg", "--draw", "drawn", status=3)
