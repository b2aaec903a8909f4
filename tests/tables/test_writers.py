import os
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet

from facekit.batch.output import Output
from facekit.batch.tally import write_all
from facekit.faces.ages import age_decade_of
from facekit.faces.arrow import TableShape
from facekit.tables.terminal import TerminalWriter

READERS = {
    "csv": pd.read_csv,
    "jsonl": lambda file: pd.read_json(file, lines=True),
    "parquet": pd.read_parquet,
}
HEADER_LINE = (
    "source,frame,time,track,face,x,y,w,h,score,smile,male,age,age_group,age_decade,"
    "image_width,image_height,error"
)


@pytest.fixture
def result(faces_with):
    def make(source, ages=(), error=None):
        same = {"x": 1, "y": 2.5, "w": 3, "h": 4, "score": 0.9, "smile": 0.1, "male": 0.2}
        columns = {name: [value] * len(ages) for name, value in same.items()}
        decades = age_decade_of(np.float32(ages))
        return faces_with(source, error, age=ages, age_decade=decades, **columns)

    return make


@pytest.fixture
def write(result):
    def run(file, results):
        table = Output(file, TableShape(result(None).schema), {})
        with table.claimed([]):
            return table.write(lambda _: nullcontext(results))

    return run


@pytest.mark.parametrize("kind", READERS)
def test_every_input_has_its_rows(result, write, tmp_path, kind):
    names = ['é, "二"\n.jpg', os.fsdecode(b"caf\xe9.jpg"), "bad.jpg"]
    results = [result(names[0], [9, 61]), result(names[1]), result(names[2], error="broken")]
    tally = write(tmp_path / f"t.{kind}", results)
    table = READERS[kind](tmp_path / f"t.{kind}")
    assert (tally.photos, tally.faces, tally.failed) == (3, 2, 1)
    assert list(table) == HEADER_LINE.split(",")
    assert list(table.source) == [names[0], names[0], r"caf\xe9.jpg", "bad.jpg"]
    assert list(table.iloc[1, 5:13]) == pytest.approx([1, 2.5, 3, 4, 0.9, 0.1, 0.2, 61])
    assert list(table.age_decade[:2]) == ["0s", "60+"]
    assert table.iloc[2:, 1:-1].isna().all(axis=None)
    assert list(table.error.fillna("")) == ["", "", "", "broken"]
    assert sorted(os.listdir(tmp_path)) == [f".t.{kind}.run", f"t.{kind}"]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_no_input_still_gives_the_columns(result, write, tmp_path, kind):
    write(tmp_path / f"t.{kind}", [])
    assert list(READERS[kind](tmp_path / f"t.{kind}")) == HEADER_LINE.split(",")


def test_parquet_parts_are_joined_in_order(result, write, tmp_path, monkeypatch):
    monkeypatch.setattr("facekit.tables.parquet.PART_ROWS", 100)
    write(tmp_path / "t.parquet", (result(str(index), [30]) for index in range(1000)))
    file = parquet.ParquetFile(tmp_path / "t.parquet")
    assert file.num_row_groups > 1
    assert file.read()["source"].to_pylist() == [str(index) for index in range(1000)]
    assert file.schema_arrow.metadata[b"facekit.format_version"] == b"1"


@pytest.mark.parametrize(("kind", "kept"), [("csv", "t.csv"), ("parquet", "t.parquet.parts")])
def test_an_interrupted_run_keeps_its_rows(result, write, tmp_path, kind, kept):
    def interrupted():
        yield from (result(str(index), [30]) for index in range(300))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / f"t.{kind}", interrupted())
    assert sorted(os.listdir(tmp_path)) == [f".t.{kind}.run", kept]
    assert len(READERS[kind](tmp_path / kept)) == 300
    with pytest.raises(ValueError, match="--overwrite"):
        write(tmp_path / f"t.{kind}", [])


def test_names_stay_text(result, write, tmp_path, capsys):
    write(tmp_path / "t.csv", [result("=1+1.jpg"), result("-a.jpg")])
    assert list(pd.read_csv(tmp_path / "t.csv").source) == ["./=1+1.jpg", "./-a.jpg"]
    write(tmp_path / "u.csv", [result("a;=1+1.jpg")])
    assert (tmp_path / "u.csv").read_text().split("\n")[1].startswith('"a;=1+1.jpg",')
    write_all([result("\x1b[2J.jpg")], TerminalWriter(result(None).schema))
    assert r"\x1b[2J.jpg" in capsys.readouterr().out
