import numpy as np
import pytest

from facekit.train.labels import read_labels

CLEAN = "file,split,age,male\ni/a.jpg,train,30,1\ni/a.jpg,train,,0\ni/b.jpg,dev,5,\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ", ").replace("file", "File") + "\n,,,\n",
        CLEAN.replace("/", "\\"),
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
        (CLEAN.replace("30", "30,5").encode(), "line 2 has more cells"),
        (CLEAN.replace(",0", ",-1").encode(), "line 3: `male` is -1"),
        (CLEAN.replace("dev", "val").encode(), "line 4: `split`"),
    ],
)
def test_names_the_fault(tmp_path, content, fault):
    (tmp_path / "labels.csv").write_bytes(content)
    with pytest.raises(ValueError, match=f"labels.csv: .*{fault}"):
        read_labels(tmp_path, "train")
