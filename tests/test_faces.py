import pickle

import numpy as np
import pytest

from facekit.faces.ages import age_decade_of, age_group_of


@pytest.fixture
def aged(faces_with):
    def make(*ages):
        years = np.float32(ages)
        classes = {"age_group": age_group_of(years), "age_decade": age_decade_of(years)}
        return faces_with("a.jpg", age=years, **classes)

    return make


def test_groups_and_decades_follow_the_age(aged):
    faces = aged(0, 9.9, 10, 17.9, 18, 45, 45.1, 59.9, 60, 95)
    assert list(faces.age_group) == ["<18"] * 4 + ["18-45"] * 2 + [">45"] * 4
    assert " ".join(faces.age_decade) == "0s 0s 10s 10s 10s 40s 40s 50s 60+ 60+"


def test_indexing_gives_faces(aged):
    faces = aged(5, 30, 12)
    assert list(faces[faces.age < 18].age) == [5, 12]
    assert list(faces[1:].age) == [30, 12]
    assert faces[-1].boxes.shape == (1, 4)
    assert faces[[]].source == "a.jpg"
    assert [face.age.item() for face in pickle.loads(pickle.dumps(faces))] == [5, 30, 12]


def test_a_column_that_was_not_computed_says_so(aged):
    with pytest.raises(AttributeError, match="`yaw` was not computed: it needs the task `pose`"):
        _ = aged(5).yaw
    assert "yaw" not in aged(5).to_pandas()


def test_tables_hold_the_exact_values(aged):
    faces = aged(33.3, 7.77)
    np.testing.assert_array_equal(faces.to_pandas().age, faces.age)
    assert aged().to_arrow().select(["source", "age"]).to_pylist() == [
        {"source": "a.jpg", "age": None}
    ]
