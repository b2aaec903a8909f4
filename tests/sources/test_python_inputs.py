import io

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from facekit import AnalyzeBatch, Analyzer


def values(results):
    return [faces.values.tobytes() for faces in results]


def test_table_is_the_commands(pictures, analyzer, facekit, encode, photos, astronaut):
    encode(photos / "e.mp4", [astronaut] * 3)
    facekit("analyze", "photos", "-o", "t.parquet")
    assert analyzer.table("photos").equals(parquet.read_table("t.parquet"))
    assert analyzer.table([]).schema == analyzer.table("photos").schema


def test_a_pairs_key_is_its_source(pictures, analyzer):
    assert [faces.source for faces in analyzer.map(pictures.items())] == list(pictures)
    assert [faces.source for faces in analyzer.map(enumerate(pictures.values()))] == [0, 1, 2, 3]
    assert analyzer.table(pictures.items())["source"].unique().to_pylist() == list(pictures)


def test_open_files_and_arrow_arrays(pictures, analyzer):
    def closed_after_use():
        for name in pictures:
            with open(f"photos/{name}", "rb") as file:
                yield file

    contents = list(pictures.values())
    expected = values(analyzer.map(contents))
    for inputs in (
        closed_after_use(),
        [io.BytesIO(content) for content in contents],
        pa.array(contents),
        pa.chunked_array([contents[:1], contents[1:]]),
        pa.array([f"photos/{name}" for name in pictures]),
        pa.array([{"bytes": content, "path": None} for content in contents]),
    ):
        assert values(analyzer.map(inputs)) == expected
    assert next(analyzer.map(pa.array([None], pa.binary()))).error


def test_corners_dictionaries_and_an_empty_selection(pictures, analyzer):
    faces = analyzer("photos/b.PNG")
    corners = [faces.x, faces.y, faces.x + faces.w, faces.y + faces.h]
    assert np.array_equal(faces.xyxy, np.transpose(corners))
    assert [(d["face"], d["x"]) for d in faces.to_dicts()] == list(enumerate(faces.x))
    none = faces[faces.score > 1]
    assert (none.to_dicts(), none.to_arrow().num_rows, none.xyxy.shape) == ([], 0, (0, 4))


@pytest.mark.parametrize("threads", [1, 2])
def test_map_yields_all_that_it_took_before_the_inputs_raise(pictures, threads):
    def failing():
        yield from ((key, pictures["d/a.jpg"]) for key in range(60))
        raise KeyError("the source broke")

    keys = []
    with pytest.raises(KeyError, match="broke"):
        for faces in Analyzer(device="cpu", threads=threads).map(failing()):
            keys.append(faces.source)
    assert keys == list(range(60))


def test_a_video_given_to_map_is_told_of_video(tmp_path, analyzer, encode, astronaut):
    file = encode(tmp_path / "v.mp4", [astronaut] * 2)
    assert all(".video" in faces.error for faces in analyzer.map([file, file.read_bytes()]))


def test_the_ray_stage_keeps_other_columns(pictures):
    batch = {
        "bytes": np.array(list(pictures.values()), object),
        "id": np.arange(4),
        "age": np.array(list("wxyz"), object),
        "vector": np.eye(4),
    }
    table = AnalyzeBatch(device="cpu")(batch).to_pydict()
    assert table["id"] == [0, 1, 1, 2, 3]
    assert table["input_age"] == list("wxxyz")
    assert table["vector"][2] == [0, 1, 0, 0]
    assert "bytes" not in table
