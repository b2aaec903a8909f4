"""A damaged text file is read or refused with a message, and never anything else.

`pytest --hypothesis-profile long` makes fuzzers of these.
"""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facekit import CascadeClassifier, ModelError, models
from facekit.classic.cascade.files import read_parts, write_parts
from facekit.head import GazeController, Head, Observation
from facekit.head.description import DEFAULT_FILE
from facekit.tables.labels import read_labels

WORDS = st.sampled_from(
    ["", "nan", "inf", "1e99", "true", "[]", "{}", '"', "<_>", "</_>", "\0", "\n"]
)
EDITS = st.lists(
    st.tuples(
        st.integers(0, 5000),
        WORDS | st.integers(-30, 30).map(str) | st.integers().map(str) | st.text(max_size=3),
    ),
    min_size=1,
    max_size=4,
)


def edited(text, edits):
    """Mostly its values, since a wrong name ends the reading at once."""
    for place, word in edits:
        tokens = list(re.finditer(r"-?\d[\d._e-]*" if place % 4 else r"\w+|\S", text))
        token = tokens[place // 4 % len(tokens)]
        text = text[: token.start()] + word + text[token.end() :]
    return text.encode()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("texts")


@pytest.fixture(scope="module")
def xml(folder):
    parts = read_parts(models.DETECTORS["cascade"])
    del parts.stages[2:]
    del parts.features[sum(len(stage.trees) for stage in parts.stages) :]
    write_parts(parts, folder / "whole.xml")
    return (folder / "whole.xml").read_text()


@given(EDITS)
@pytest.mark.filterwarnings("ignore:overflow")
def test_a_cascades_xml(folder, xml, astronaut, edits):
    (file := folder / "c.xml").write_bytes(edited(xml, edits))
    try:
        boxes = CascadeClassifier(file).detectMultiScale(astronaut[50:190:2, 160:290:2], 1.3, 0)
    except ModelError as error:
        assert "c.xml: " in str(error)
    else:
        assert all(x + w <= 65 and y + h <= 70 for x, y, w, h in boxes)


@given(EDITS)
def test_a_head_file(folder, edits):
    (file := folder / "h.toml").write_bytes(
        edited(re.sub("#.*", "", DEFAULT_FILE.read_text()), edits)
    )
    try:
        head = Head(file)
    except ValueError as error:
        assert "h.toml: " in str(error)
    else:
        start = head.look_at([1, 0.2, 0.3])
        assert np.isfinite(GazeController(head, start).step(Observation(start), 0.01).joints).all()


@given(EDITS)
def test_a_labels_file(folder, edits):
    (folder / "a").touch()
    text = "file,split,x,y,w,h,smile,age\na,train,1,2,30,40,1,25\na,dev,5,6,7,8,0,\n"
    (folder / "labels.csv").write_bytes(edited(text, edits))
    try:
        photos = read_labels(folder, None)
    except ValueError as error:
        assert "labels.csv: " in str(error)
    else:
        assert not any(np.isinf(photo.table("x", "w", "smile", "age")).any() for photo in photos)
