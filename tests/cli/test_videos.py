import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from facekit import Analyzer
from facekit.cli import app
from facekit.media.video import read_frames

TIMES = [0, 0.1, 0.15, 0.4]


def facekit(*arguments, status=0):
    run = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert run.exit_code == status, run.output
    return run.output


@pytest.fixture
def interviews(tmp_path, encode, astronaut):
    folder, face = tmp_path / "interviews", astronaut[:240, 80:400]
    folder.mkdir()
    Image.fromarray(face).save(folder / "a.png")
    encode(folder / 'b, "é".MKV', [face, face, face * 0, face], TIMES)
    (folder / "c.mp4").write_text("not a video")
    return folder


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_a_folder_of_photos_and_videos_becomes_one_table(kind, interviews, tmp_path):
    file = tmp_path / f"t.{kind}"
    output = facekit("analyze", interviews, "--tasks", "all", "-o", file, status=1)
    assert "4 faces in 1 photo and 4 frames of 1 video" in output
    table = pd.read_json(file, lines=True) if kind == "jsonl" else getattr(pd, f"read_{kind}")(file)
    np.testing.assert_allclose(table.time.astype(float), [np.nan, *TIMES, np.nan])
    np.testing.assert_array_equal(table.frame.astype(float), [np.nan, 0, 1, 2, 3, np.nan])
    np.testing.assert_array_equal(table.track.astype(float), [np.nan, 0, 0, np.nan, 0, np.nan])
    assert (
        table.error.notna().tolist() == [False] * 5 + [True]
        and table.loc[3, "x":"AU45"].isna().all()
    )
    first = next(Analyzer(tasks="all").video(table.source[1]))
    expected = np.r_[
        first.landmarks.ravel(), first.yaw, first.pitch, first.roll, first.action_units[0]
    ]
    np.testing.assert_allclose(table.loc[1, "x0":"AU45"].astype(float), expected, atol=1e-6)
    assert "track 0: seen for 0.2 s" in facekit("summarize", file)


def test_the_drawn_video_keeps_its_frames_and_times(interviews, tmp_path):
    facekit("analyze", interviews, "--draw", tmp_path / "drawn", status=1)
    assert sorted(file.name for file in (tmp_path / "drawn").iterdir()) == [
        ".facekit-output",
        "a.png.jpg",
        'b, "é".MKV.mp4',
    ]
    frames = list(read_frames(tmp_path / "drawn" / 'b, "é".MKV.mp4'))
    assert [frame.time for frame in frames] == pytest.approx(TIMES)
    green = [(abs(f.pixels - np.array([60, 220, 90])).sum(axis=2) < 60).sum() > 200 for f in frames]
    assert green == [True, True, False, True]


def test_openfaces_columns(interviews, tmp_path):
    video = interviews / 'b, "é".MKV'
    facekit("analyze", video, "--format", "openface", "-o", tmp_path / "t.csv")
    table, first = pd.read_csv(tmp_path / "t.csv"), next(Analyzer(tasks="all").video(video))
    assert list(table)[:6] == ["frame", "face_id", "timestamp", "confidence", "success", "pose_Tx"]
    assert table.frame.tolist() == [1, 2, 3, 4] and table.success.tolist() == [1, 1, 0, 1]
    row = table.loc[0]
    assert (row.x_30, row.y_30) == pytest.approx(first.landmarks[0, 30])
    assert row.pose_Rz == pytest.approx(np.radians(first.roll[0]), abs=1e-5)
    assert row.pose_Tz == pytest.approx(250 * 90 / 62, rel=0.15)  # her eyes span 62 pixels
    assert (
        row.AU12_c == 1 and 1 < row.AU12_r <= 5 and len(table.filter(regex=r"AU\d\d_[rc]").T) == 34
    )
    assert "must end in .csv" in facekit(
        "analyze", video, "--format", "openface", "-o", "t.jsonl", status=2
    )


def test_rates_and_episodes_go_by_time_and_end_where_the_face_is_lost(tmp_path):
    table = {
        "source": "=$a_{$.mp4",
        "frame": range(7),
        "time": [0, 1, 3, 4, 5, 6, 7],
        "track": pd.array([0, 0, 0, None, 0, 0, 1], "Int64"),
        "AU12": [0.1, 0.9, 0.7, None, 0.6, 0.2, 0.8],
    }
    pd.DataFrame(table).to_csv(tmp_path / "t.csv", index=False)
    rates, episodes, plot = (tmp_path / name for name in ("r.csv", "e.csv", "p.png"))
    facekit("summarize", tmp_path / "t.csv", "-o", rates, "--episodes", episodes, "--plot", plot)
    assert pd.read_csv(rates).values.tolist() == [
        ["./=$a_{$.mp4", 0, "AU12", 6, 0.6667, 2, 20, 2],
        ["./=$a_{$.mp4", 1, "AU12", 1, 1, 1, 60, 1],
    ]
    assert pd.read_csv(episodes).values[:, 3:].tolist() == [[1, 4, 0.9], [5, 6, 0.6], [7, 8, 0.8]]
    assert Image.open(plot).width > 1000
    facekit("summarize", tmp_path / "t.csv", "--plot", tmp_path / "p.pdf")
    assert (tmp_path / "p.pdf").read_bytes().startswith(b"%PDF")
    assert "exists" in facekit("summarize", tmp_path / "t.csv", "-o", rates, status=2)
    assert "--tasks all" in facekit("summarize", rates, status=2)
