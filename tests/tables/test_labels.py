import numpy as np
import pytest

from facekit.tables.labels import read_labels

CLEAN = "file,split,age,male\ni/a.jpg,train,30,1\ni/a.jpg,train,,0\ni/b.jpg,dev,5,\n"


@pytest.fixture(autouse=True)
def pictures(tmp_path):
    (tmp_path / "i").mkdir()
    for name in "ab":
        (tmp_path / "i" / f"{name}.jpg").touch()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("30", "30,0"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ", ").replace("file", "File") + "\n,,,\n",
        CLEAN.replace("/", "\\"),
        CLEAN.replace(",1", ",TRUE").replace(",0", ",False").replace(",,", ",NA,"),
        CLEAN.replace("\n", ",,\n"),
    ],
)
def test_reads_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text, newline="")
    (photo,) = read_labels(tmp_path, "train")
    assert photo.path == tmp_path / "i" / "a.jpg"
    np.testing.assert_array_equal(photo.table("age", "male"), [[30, 1], [np.nan, 0]])


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (CLEAN.replace("file", "path").encode(), "`file` column"),
        (CLEAN.replace("age", "w").encode(), "line 2: a box needs"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("30", "old").encode(), "line 2: `age` is 'old'"),
        (CLEAN.replace("30", "30,5").encode(), "line 2: has more cells"),
        (CLEAN.replace(",0", ",-1").encode(), "line 3: `male` is -1"),
        (CLEAN.replace("dev", "val").encode(), "line 4: `split`"),
        (CLEAN.replace("30", "300").encode(), "line 2: `age` is 300, expected 0 to 125"),
        (CLEAN.replace("30", "inf").encode(), "line 2: `age` is inf"),
        (CLEAN.replace("30", '"30,5"').encode(), "decimals with a point"),
        (CLEAN.replace("male", "Age").encode(), "line 1: names the column `age` twice"),
        (CLEAN.replace("a.jpg", "c.jpg").encode(), "line 2: there is no file .*\n.*line 3: there"),
        (b"file,age_min,age_max\ni/a.jpg,9,3", "line 2: `age_min` is above"),
        (b"", "line 1: must name a `file`"),
    ],
)
def test_names_the_fault(tmp_path, content, fault):
    (tmp_path / "labels.csv").write_bytes(content)
    with pytest.raises(ValueError, match=f"labels.csv: .*{fault}"):
        read_labels(tmp_path, "train")
