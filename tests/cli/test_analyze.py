import os
import pty
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from facekit import __version__, _core
from facekit.cli import app
from facekit.cli.info import clashes

COMMAND = [sys.executable, "-m", "facekit"]


def facekit(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_a_folder_becomes_a_table(photos, tmp_path, analyzer):
    run = facekit("analyze", photos, "-o", tmp_path / "new" / "t.csv")
    table = pd.read_csv(tmp_path / "new" / "t.csv")
    assert run.exit_code == 1
    names = [os.path.relpath(source, photos) for source in table.source]
    assert names == ["a.jpg", "b.PNG", "b.PNG", "c.jpg", "d/a.jpg"]
    assert list(table.error.notna()) == [False, False, False, True, False]
    expected = analyzer(photos / "b.PNG").to_pandas().loc[:, "x":"age"]
    np.testing.assert_allclose(table.loc[1:2, "x":"age"], expected, rtol=0.01, atol=0.01)
    for line in "device: ", "3 faces in 4 photos", "passed over 1 file", "1 failed":
        assert line in run.stderr


def test_without_an_output_a_person_gets_a_table(photos):
    run = facekit("analyze", photos / "a.jpg", photos / "d", "--tasks", "detect")
    header, face, nothing = run.stdout.splitlines()
    assert run.exit_code == 0
    assert header.split() == ["x", "y", "w", "h", "score", "source"]
    assert face.split()[5] == str(photos / "a.jpg")
    assert nothing.endswith("(no face)")


def test_draws_each_picture_under_its_own_name(photos):
    drawn = photos / "zz"
    facekit("analyze", photos, "--draw", drawn)
    names = sorted(str(file.relative_to(drawn)) for file in drawn.rglob("*.*"))
    assert names == [".facekit-output", "a.jpg", "b.PNG.jpg", "d/a.jpg"]
    change = np.asarray(Image.open(drawn / "a.jpg"), int) - np.asarray(Image.open(photos / "a.jpg"))
    rows, columns = np.nonzero(np.abs(change).sum(2) > 100)
    assert rows.max() == pytest.approx(177, abs=10)
    assert columns.min() == pytest.approx(178, abs=10)


def test_nothing_is_overwritten_unasked(photos, tmp_path):
    table, before = tmp_path / "t.csv", (photos / "a.jpg").read_bytes()
    table.write_text("mine")
    assert facekit("analyze", photos, "-o", table).exit_code == 2
    assert table.read_text() == "mine"
    assert facekit("analyze", photos / "a.jpg", "--draw", photos, "--overwrite").exit_code == 2
    assert facekit("analyze", photos, "--draw", photos / "d").exit_code == 2
    assert (photos / "a.jpg").read_bytes() == before
    assert facekit("analyze", photos / "a.jpg", "-o", table, "--overwrite").exit_code == 0
    assert len(pd.read_csv(table)) == 1


@pytest.mark.parametrize(
    "option", [("-o", "t.xlsx"), ("--tasks", "mood"), ("--min-score", "2"), ("--model", "no.onnx")]
)
def test_a_wrong_call_exits_with_2(photos, option):
    run = facekit("analyze", photos, *option)
    assert (run.exit_code, run.stdout) == (2, "")
    assert "facekit: " in run.stderr


def test_a_terminal_gets_a_progress_bar(photos, tmp_path):
    ours, theirs = pty.openpty()
    call = [*COMMAND, "analyze", photos, "-o", tmp_path / "t.csv"]
    subprocess.run(call, stderr=theirs, env=os.environ | {"TERM": "xterm"}, timeout=120)
    assert b"4/4" in os.read(ours, 65536)


def test_facekit_simd_forces_a_level():
    def info(level):
        environment = os.environ | {"FACEKIT_SIMD": level}
        return subprocess.run([*COMMAND, "info"], env=environment, capture_output=True, text=True)

    assert f"baseline (of {', '.join(_core.supported_simd_levels())})" in info("baseline").stdout
    assert "FACEKIT_SIMD may be baseline" in info("mmx").stderr


def test_prints_its_version():
    assert facekit("--version").stdout == f"facekit {__version__}\n"


def test_info_names_a_clash_and_its_cure():
    (clash,) = clashes({"onnxruntime", "onnxruntime-gpu", "opencv-python"})
    assert "pip uninstall -y onnxruntime onnxruntime-gpu && pip install onnxruntime-gpu" in clash
