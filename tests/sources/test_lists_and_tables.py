import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

LISTS = {
    "plain": lambda names: "\n".join(names).encode(),
    "notepad": lambda names: "\r\n".join([*names, "", ""]).encode("utf-8-sig"),
    "powershell": lambda names: "\r\n".join(names).replace("/", "\\").encode("utf-16"),
    "spreadsheet": lambda names: "".join(f'"{n}";;\r\n' for n in ["Path", *names]).encode(),
    "old mac": lambda names: "\r".join(names).encode(),
}


def without_source(table):
    return table.drop(columns="source").to_csv()


@pytest.mark.parametrize("form", LISTS)
def test_a_list_gives_a_folders_rows(pictures, rows, form):
    Path("list.txt").write_bytes(text := LISTS[form]([f"photos/{name}" for name in pictures]))
    expected = rows("photos").to_csv()
    assert rows("@list.txt").to_csv() == expected
    assert rows("-", stdin=text).to_csv() == expected


def test_a_missing_file_costs_a_row_and_a_missing_list_is_a_wrong_call(pictures, rows, facekit):
    assert list(rows("-", stdin="gone.jpg\nphotos/a.jpg").error != "") == [True, False]
    assert "gone.txt" in facekit("analyze", "@gone.txt", status=2).output


@pytest.mark.parametrize("source", ["@list.txt", "list.csv"])
def test_a_listed_url_needs_the_option(photos, pictures, rows, source):
    pytest.importorskip("fsspec")
    Path(source.lstrip("@")).write_text(f"path\n{(photos / 'a.jpg').as_uri()}\n")
    assert "--follow-urls" in rows(source).error[0]
    followed = rows(source, "--follow-urls", status=0)
    assert without_source(followed) == without_source(rows("photos/a.jpg", status=0))


@pytest.mark.parametrize("form", ["bytes", "large", "hugging face", "paths", "categories"])
def test_parquet_gives_a_folders_rows(pictures, rows, form):
    column = {
        "bytes": list(pictures.values()),
        "large": pa.array(pictures.values(), pa.large_binary()),
        "hugging face": [{"bytes": b, "path": name} for name, b in pictures.items()],
        "paths": list(pictures),
        "categories": pa.array(list(pictures)).dictionary_encode(),
    }[form]
    parquet.write_table(pa.table({"label": list("wxyz"), "it": column}), "photos/s.parquet")
    table = rows("photos/s.parquet")
    assert without_source(table) == without_source(rows("photos"))
    assert list(table.source) == [f"photos/s.parquet/{row}" for row in (0, 1, 1, 2, 3)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("start", ["id,file", "id;file", "id\tfile", "sep=;\r\nid;file"])
def test_csv_gives_a_folders_rows(pictures, rows, start, encoding):
    lines = [f"é{start[-5]}photos\\{name}" for name in pictures]
    Path("s.csv").write_bytes("\r\n".join([start, *lines, start[-5], ""]).encode(encoding))
    table = rows("s.csv", "--keep-column", "id")
    assert set(table.pop("id")) == {"é"}
    assert without_source(table) == without_source(rows("photos"))


def test_a_csv_file_without_a_header_does_not_lose_its_first_row(pictures, facekit):
    Path("s.csv").write_text("photos/a.jpg\nphotos/b.PNG\n")
    assert "add a header" in facekit("analyze", "s.csv", status=2).output


def test_an_empty_cell_costs_a_row(pictures, pack, rows):
    pack("s.parquet", {"a": None, "b": b"", "c": pictures["a.jpg"]})
    assert list(rows("s.parquet").error != "") == [True, True, False]


def test_rival_columns_are_named(pictures, rows, facekit):
    table = pa.table({"left": [pictures["a.jpg"]], "right": [pictures["b.PNG"]], "n": [1]})
    parquet.write_table(table, "s.parquet")
    assert "`left`, `right`" in facekit("analyze", "s.parquet", status=2).output
    assert len(rows("s.parquet", "--image-column", "right", status=0)) == 2
    for options in ["other"], ["left", "--keep-column", "other"]:
        refusal = facekit("analyze", "s.parquet", "--image-column", *options, status=2)
        assert "`other`" in refusal.output


def test_a_table_in_another_encoding_says_so(pictures, rows, facekit):
    Path("s.csv").write_text("id,file\n1,photos/a.jpg\n", "utf-16")
    assert "save it as CSV UTF-8" in rows("s.csv").error[0]
    assert "CSV UTF-8" in facekit("analyze", "s.csv", "--keep-column", "id", status=2).output


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_kept_columns_are_on_every_row(pictures, facekit, kind):
    ids = [2**60 + index for index in range(4)]
    columns = {"id": ids, "age": list("wxyz"), "tags": [["a", "b"]] * 4}
    parquet.write_table(pa.table(columns | {"jpg": list(pictures.values())}), "s.parquet")
    options = [f"--keep-column={name}" for name in columns]
    call = "analyze", "s.parquet", *options, "-o", f"t.{kind}", "--resume"
    for _ in range(2):
        facekit(*call)
        if kind == "jsonl":
            table = pd.DataFrame(map(json.loads, Path("t.jsonl").read_text().splitlines()))
        else:
            table = getattr(pd, f"read_{kind}")(f"t.{kind}")
        assert list(table.id) == [ids[row] for row in (0, 1, 1, 2, 3)]
        assert list(table.input_age) == list("wxxyz")
        assert table.age.count() == 3
        assert kind == "csv" or list(table.tags[0]) == ["a", "b"]


def test_standard_output_is_the_csv_file(pictures, facekit, rows):
    facekit("analyze", "photos", "-o", "t.csv")
    assert facekit("analyze", "photos", "-o", "-").stdout_bytes == Path("t.csv").read_bytes()
    table = rows("photos")
    assert list(table.face) == ["0", "0", "1", "", ""]
    assert list(table.image_width) == ["512", "1024", "1024", "", "64"]
    assert list(table.image_height) == ["512", "512", "512", "", "48"]
